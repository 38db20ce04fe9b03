/* Sizes at which offsets, or the workspaces of other libraries, pass 32 bits. They take 40 GB of the host's memory, and
 * as much of a GPU's. */
#include "large.h"
#include "promises.h"

#include <stdlib.h>
#include <unistd.h>

/* The least order whose square exceeds 2^31 is 46341. This one has whole columns beyond that. */
enum { LEAST_ORDER = 46341, LARGER_ORDER = 46500, HUGE_SECONDS = 600 };

static void assert_product_of_low_rank(int64_t n)
{
    assert_large_product(n, 300);
}

static const struct {
    const char *name;
    void (*check)(int64_t n);
    int64_t n;
} cases[] = {{"getrf", assert_large_lu, LEAST_ORDER},
             {"getrf", assert_large_lu, LARGER_ORDER},
             {"potrf", assert_large_cholesky, LARGER_ORDER},
             {"geqrf", assert_large_qr, LARGER_ORDER},
             {"gemm", assert_product_of_low_rank, LARGER_ORDER},
             {"syevd", assert_large_eigenproblem, 32767},
             {"gesvd", assert_large_svd, 19000}};

START_TEST(more_than_32_bits_count)
{
    if (!getenv("TEGULA_TEST_HUGE"))
        SKIP("TEGULA_TEST_HUGE is not set");
    describe("%s of order %d", cases[_i].name, (int)cases[_i].n);
    alarm(HUGE_SECONDS);
    cases[_i].check(cases[_i].n);
    assert_ran_as_placed(context);
}
END_TEST

Suite *huge_suite(void)
{
    Suite *suite = suite_create("huge");
    if (current_placement()->memory == DEVICE_MEMORY)
        add_loop_test(suite, more_than_32_bits_count, COUNT(cases));
    return suite;
}

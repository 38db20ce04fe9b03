/* The kernels that products get on a GPU. Entries of -1, 0 and 1 make every sum exact, in whatever order. */
#include "tests/support/model.h"

#include <string.h>
#include <tegula/heuristics.h>

enum { SAMPLES = 600 };

static struct {
    _Atomic int all, picked, picked_and_split;
} choices;

static void count_choice(tg_log_kind kind, const char *message, void *arg)
{
    (void)kind, (void)arg;
    const bool is_picked = strstr(message, "by the model, with blocks");
    choices.all += strstr(message, "products of") != NULL;
    choices.picked += is_picked;
    choices.picked_and_split += is_picked && strcmp(strrchr(message, ' '), " 1") != 0;
}

static void count_choices(void)
{
    choices.all = choices.picked = choices.picked_and_split = 0;
    listen_to_log("decisions", count_choice, NULL);
}

typedef struct {
    tg_type input, result;
    int64_t m, n, k;
    orientation of_A, of_B;
    int64_t offset; /* and padding of the columns, in elements */
    double beta;
} product_case;

static view device_matrix(const product_case *c, tg_type type, int64_t rows, int64_t cols, orientation how)
{
    const int64_t stored_rows = transposes(how) ? cols : rows, stored_cols = transposes(how) ? rows : cols;
    return oriented(new_padded(type, stored_rows, stored_cols, DEVICE_MEMORY, c->offset, stored_rows + c->offset), how);
}

static dense fill_with_signs(view A)
{
    const dense values = constant(A.rows, A.cols, 0);
    FOR_EACH_ELEMENT (values, i, j)
        AT(values, i, j) = scalar_for(A.of->type, CMPLX(random_below(3) - 1, random_below(3) - 1));
    fill(A, values);
    return values;
}

static void assert_product_is_exact(product_case c)
{
    describe("%s to %s, %ld x %ld x %ld, turned %d and %d, offset %ld", name_of(c.input), name_of(c.result), (long)c.m,
             (long)c.n, (long)c.k, c.of_A, c.of_B, (long)c.offset);
    const view A = device_matrix(&c, c.input, c.m, c.k, c.of_A), B = device_matrix(&c, c.input, c.k, c.n, c.of_B);
    const view C = device_matrix(&c, c.result, c.m, c.n, PLAIN);
    const dense a = fill_with_signs(A), b = fill_with_signs(B), old = c.beta ? fill_with_signs(C) : (dense){0};
    assert_ok(tg_gemm(context, -2, use(A), use(B), c.beta, use(C)));
    const dense result = result_of(C), sampled = constant(SAMPLES, 1, 0), expected = constant(SAMPLES, 1, 0);
    for (int s = 0; s < SAMPLES; s++) {
        const int64_t i = s % 4 == 0 ? c.m - 1 : random_below(c.m), j = s % 3 == 0 ? c.n - 1 : random_below(c.n);
        sampled.values[s] = AT(result, i, j);
        expected.values[s] = old.values ? c.beta * AT(old, i, j) : 0;
        for (int64_t l = 0; l < c.k; l++)
            expected.values[s] -= 2 * AT(a, i, l) * AT(b, l, j);
    }
    assert_equal(sampled, rounded_to(c.result, expected));
}

static bool model_was_checked_here(void)
{
    tg_hardware gpu;
    assert_ok(tg_hardware_of_gpu(TG_CURRENT_GPU, &gpu));
    return gpu.is_checked;
}

static const tg_type pairs[][2] = {{TG_DOUBLE, TG_DOUBLE},
                                   {TG_FLOAT, TG_FLOAT},
                                   {TG_BFLOAT16, TG_BFLOAT16},
                                   {TG_BFLOAT16, TG_FLOAT},
                                   {TG_HALF, TG_HALF},
                                   {TG_COMPLEX_FLOAT, TG_COMPLEX_FLOAT},
                                   {TG_COMPLEX_DOUBLE, TG_COMPLEX_DOUBLE}};

static int64_t size_up_to(int64_t most, int64_t multiple)
{
    return (1 + random_below((most >> random_below(4)) / multiple)) * multiple;
}

START_TEST(picked_kernels_give_exact_sums)
{
    SKIP_WITHOUT_GPU();
    count_choices();
    use_tile(65535);
    assert_ok(tg_set(context, "split_k", "1"));
    const int rounds = _i < 3 ? 40 : 12;
    for (int round = 0; round < rounds; round++) {
        const int64_t multiple = round % 5 == 4 ? 1 : 8,
                      most[][3] = {{128, 128, 12000}, {4000, 64, 400}, {1200, 700, 200}, {400, 400, 2000}};
        const int64_t *limits = most[round % 4];
        assert_product_is_exact(
            (product_case){pairs[_i][0], pairs[_i][1], size_up_to(limits[0], multiple), size_up_to(limits[1], multiple),
                           size_up_to(limits[2], multiple), (orientation)random_below(CONJUGATED),
                           (orientation)random_below(CONJUGATED),
                           round % 7 == 6 ? 1 + random_below(7) : 8 * random_below(3), (double)random_below(3)});
    }
    ck_assert_int_eq(choices.all, rounds);
    ck_assert(_i >= 3 || !model_was_checked_here() || choices.picked > 0);
}
END_TEST

/* The same sizes and leading dimensions must not get a kernel that needs the first one's addresses. */
START_TEST(addresses_count_in_the_choice)
{
    SKIP_WITHOUT_GPU();
    use_tile(65535);
    const tg_type type = pairs[_i][0];
    const view A = new_padded(type, 264, 1024, DEVICE_MEMORY, 0, 264),
               B = new_padded(type, 1024, 256, DEVICE_MEMORY, 0, 1024);
    const view C = new_padded(type, 264, 256, DEVICE_MEMORY, 0, 264);
    fill_with_signs(A);
    const dense b = fill_with_signs(B);
    for (int64_t first = 0; first <= 4; first++) {
        const view left = block_of(A, first, 0, 256, 1024), result = block_of(C, first % 2 ? 0 : first, 0, 256, 256);
        assert_ok(tg_gemm(context, 1, use(left), use(B), 0, use(result)));
        assert_equal(result_of(result), rounded_to(type, product(seen(left), b)));
    }
}
END_TEST

START_TEST(a_shape_is_planned_once_and_always_gives_the_same_bits)
{
    SKIP_WITHOUT_GPU();
    count_choices();
    use_tile(65535);
    assert_ok(tg_set(context, "split_k", "1"));
    const int64_t shapes[][3] = {{56, 72, 30008}, {120, 32, 32768}, {664, 520, 1576}, {3208, 64, 840}};
    for (int i = 0; i < COUNT(shapes); i++) {
        const product_case c = {pairs[_i][0], pairs[_i][1], shapes[i][0], shapes[i][1], shapes[i][2]};
        const view A = device_matrix(&c, c.input, c.m, c.k, PLAIN), B = device_matrix(&c, c.input, c.k, c.n, PLAIN);
        const view C = device_matrix(&c, c.result, c.m, c.n, PLAIN);
        fill_randomly(A);
        fill_randomly(B);
        dense first = {0};
        for (int run = 0; run < 6; run++) {
            assert_ok(tg_gemm(context, 1, use(A), use(B), 0, use(C)));
            if (run == 0)
                first = result_of(C);
            else
                assert_equal(result_of(C), first);
        }
    }
    ck_assert_int_eq(choices.all, COUNT(shapes));
    ck_assert(pairs[_i][0] != TG_FLOAT || !model_was_checked_here() || choices.picked_and_split > 0);
}
END_TEST

Suite *kernels_suite(void)
{
    Suite *suite = suite_create("kernels");
    add_loop_test(suite, picked_kernels_give_exact_sums, COUNT(pairs));
    add_loop_test(suite, addresses_count_in_the_choice, 3);
    add_loop_test(suite, a_shape_is_planned_once_and_always_gives_the_same_bits, 3);
    return suite;
}

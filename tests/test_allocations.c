/* Fails each of the library's calls of calloc in turn, which is where its tasks and tables come from. */
#include "problems.h"
#include "singular.h"
#include "suite_parts.h"

#include <dlfcn.h>
#include <stdlib.h>

_Thread_local int64_t allocations_left = -1;

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void *__libc_calloc(size_t count, size_t size); /* NOLINT(bugprone-reserved-identifier) */

static bool is_in_library(const void *address)
{
    Dl_info found, library;
    return dladdr(address, &found) && dladdr(tg_status_string(TG_OK), &library) && found.dli_fbase == library.dli_fbase;
}

void *calloc(size_t count, size_t size) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    const bool fails = allocations_left >= 0 && is_in_library(__builtin_return_address(0)) && allocations_left-- == 0;
    return fails ? NULL : __libc_calloc(count, size);
}
#endif

enum { ORDER = 10 };

/* T has tiles that no task has used yet, and of which only a part is written. */
static tg_status solve_in_stages(tg_matrix A, tg_matrix T, tg_matrix Z, tg_reflectors **Q)
{
    const tg_matrix d = tg_block(T, 0, 0, ORDER, 1), e = tg_block(T, 0, 1, ORDER - 1, 1);
    tg_status status = tg_sytrd(context, tg_lower(A), d, e, Q);
    status = status ? status : tg_stedc(context, d, e, 0, d, Z);
    return status ? status : tg_ormtr(context, TG_LEFT, TG_PLAIN, *Q, Z);
}

START_TEST(any_allocation_may_fail)
{
    use_tile(SMALL_TILE);
    const dense a = random_hermitian(TG_DOUBLE, ORDER, 1);
    for (int64_t spared = 0;; spared++) {
        describe("allocation %d", (int)spared);
        const view A = new_in(HOST_MEMORY, TG_DOUBLE, ORDER, ORDER), T = new_in(CREATED_MEMORY, TG_DOUBLE, ORDER, 2);
        const view Z = new_in(HOST_MEMORY, TG_DOUBLE, ORDER, ORDER);
        const dense given = fill(A, a);
        use(A), use(Z);
        tg_reflectors *Q = NULL;
        allocations_left = spared;
        const tg_status submitted = solve_in_stages(A.handle, T.handle, Z.handle, &Q);
        const bool has_failed = allocations_left < 0;
        allocations_left = -1;
        tg_reflectors_free(Q);
        const tg_status status = submitted ? submitted : tg_check(Z.handle);
        while (tg_wait(context) != TG_OK)
            continue;
        if (!has_failed && spared == 0)
            SKIP("calloc cannot be replaced in this build");
        assert_status(status, has_failed ? TG_OUT_OF_MEMORY : TG_OK);
        assert_untouched(A);
        if (!has_failed) {
            const view w = new_in(HOST_MEMORY, TG_DOUBLE, ORDER, 1);
            assert_ok(tg_copy(context, tg_block(T.handle, 0, 0, ORDER, 1), use(w)));
            assert_eigenpairs(TG_DOUBLE, given, 0, result_of(w), result_of(Z));
            return;
        }
    }
}
END_TEST

START_TEST(any_allocation_of_a_reduction_in_place_may_fail)
{
    use_tile(SMALL_TILE);
    const dense a = random_hermitian(TG_DOUBLE, ORDER, 1);
    for (int64_t spared = 0;; spared++) {
        describe("allocation %d", (int)spared);
        const view A = new_holding(TG_DOUBLE, a), T = new_in(HOST_MEMORY, TG_DOUBLE, ORDER, 3);
        const tg_matrix triangle = tg_lower(use(A)), d = tg_block(use(T), 0, 0, ORDER, 1);
        allocations_left = spared;
        const tg_status submitted = tg_sytrd_in_place(context, triangle, d, tg_block(T.handle, 0, 1, ORDER - 1, 1),
                                                      tg_block(T.handle, 0, 2, ORDER - 1, 1));
        const bool has_failed = allocations_left < 0;
        allocations_left = -1;
        const tg_status status = submitted ? submitted : tg_check(d);
        while (tg_wait(context) != TG_OK)
            continue;
        if (!has_failed && spared == 0)
            SKIP("calloc cannot be replaced in this build");
        assert_status(status, has_failed ? TG_OUT_OF_MEMORY : TG_OK);
        if (submitted)
            assert_untouched(A);
        if (!has_failed)
            return;
    }
}
END_TEST

/* The call waits in the middle, so a failure finds it at any stage. */
START_TEST(any_allocation_of_an_svd_may_fail)
{
    enum { STRIDE = 7 };
    use_tile(SMALL_TILE);
    const dense a = shaped(EQUAL_COLUMNS, TG_DOUBLE, ORDER, ORDER - 3);
    for (int64_t spared = 0;; spared += STRIDE) {
        describe("allocation %d", (int)spared);
        const view A = new_holding(TG_DOUBLE, a), U = new_in(HOST_MEMORY, TG_DOUBLE, a.rows, a.cols);
        const view s = new_in(HOST_MEMORY, TG_DOUBLE, a.cols, 1);
        use(A), use(U), use(s);
        allocations_left = spared;
        const tg_status submitted = tg_gesvd(context, A.handle, s.handle, U.handle, TG_NONE, TG_NONE);
        const bool has_failed = allocations_left < 0;
        allocations_left = -1;
        const tg_status status = submitted ? submitted : tg_check(U.handle);
        while (tg_wait(context) != TG_OK)
            continue;
        if (!has_failed && spared == 0)
            SKIP("calloc cannot be replaced in this build");
        assert_status(status, has_failed ? TG_OUT_OF_MEMORY : TG_OK);
        if (!has_failed) {
            assert_svd(TG_DOUBLE, a, (dense_svd){result_of(U), .s = result_of(s)});
            return;
        }
    }
}
END_TEST

void add_allocation_tests(Suite *limits)
{
    add_test(limits, any_allocation_may_fail);
    add_test(limits, any_allocation_of_a_reduction_in_place_may_fail);
    add_test(limits, any_allocation_of_an_svd_may_fail);
}

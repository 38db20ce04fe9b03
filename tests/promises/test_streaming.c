/* Data that exceeds the GPU's memory. The option gpu_memory orders the tasks also where there is no GPU. */
#include "large.h"
#include "promises.h"
#include "tests/eigen/spectra.h"
#include "tests/polar/singular.h"
#include "tests/qr/reflectors.h"
#include "tests/sparse/sparse_trials.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"

#include <string.h>

/* In complex double. The other types get as many bytes. */
enum { TILE = 32, ORDER = 390, MORE = 70 };

static tg_type type;
static int calls_in_parts;

static void count_parts(tg_log_kind kind, const char *message, void *unused)
{
    (void)kind, (void)unused;
    calls_in_parts += strstr(message, "in parts of") != NULL;
}

static void limit_memory(const char *limit)
{
    stop_workers();
    assert_ok(tg_set(NULL, "gpu_memory", limit));
}

/* Returns by how much the sides of a matrix must grow. */
static double take_type(int index)
{
    type = (tg_type)(TG_COMPLEX_DOUBLE - index);
    return sqrt((double)size_of(TG_COMPLEX_DOUBLE) / (double)size_of(type));
}

static view turned_at_random(int64_t rows, int64_t cols)
{
    const orientation how = (orientation)random_below(ORIENTATION_COUNT);
    return oriented(new_matrix(type, transposes(how) ? cols : rows, transposes(how) ? rows : cols), how);
}

static view random_triangle(int64_t n)
{
    return part_of(turned_at_random(n, n), (part)random_below(TRIANGLE_COUNT));
}

static void assert_is_product(dense actual, dense A, dense B, tg_scalar beta, dense C)
{
    assert_close(actual, product_plus(1, A, B, beta, C), one_norm(A) * one_norm(B), A.cols, type);
}

static void assert_is_inverse(dense X, dense A)
{
    assert_is_product(identity(A.rows), X, A, 0, A);
}

static void check_gemm(int64_t n)
{
    const view A = turned_at_random(n, 100), B = turned_at_random(100, n + MORE), C = turned_at_random(n, n + MORE);
    const dense a = fill_randomly(A), b = fill_randomly(B), c = fill_randomly(C);
    assert_ok(tg_gemm(context, 1, use(A), use(B), 0.5, use(C)));
    assert_is_product(result_of(C), a, b, 0.5, c);
}

static void check_her2k(int64_t n)
{
    const view A = turned_at_random(n, 100), B = turned_at_random(n, 100), C = random_triangle(n);
    const dense a = fill_randomly(A), b = fill_randomly(B), c = hermitian_from(fill(C, random_hermitian(type, n, 1)));
    assert_ok(tg_her2k(context, 1, use(A), use(B), 0.5, use(C)));
    assert_is_product(hermitian_from(result_of(C)), a, adjoint_of(b), 1, product_plus(1, b, adjoint_of(a), 0.5, c));
}

static void check_hemm(int64_t n)
{
    const view A = random_triangle(n), B = turned_at_random(n, n), C = turned_at_random(n, n);
    const dense a = hermitian_from(fill(A, random_hermitian(type, n, 1))), b = fill_randomly(B), c = fill_randomly(C);
    assert_ok(tg_hemm(context, TG_LEFT, 1, use(A), use(B), 0.5, use(C)));
    assert_is_product(result_of(C), a, b, 0.5, c);
}

static void check_trmm_and_trsm(int64_t n)
{
    const view A = random_triangle(n), B = turned_at_random(n, n + MORE);
    const dense a = fill(A, well_conditioned(type, n)), b = fill_randomly(B);
    assert_ok(tg_trmm(context, TG_LEFT, 1, use(A), use(B)));
    const dense ab = result_of(B);
    assert_is_product(ab, a, b, 0, b);
    assert_ok(tg_trsm(context, TG_LEFT, 1, use(A), use(B)));
    assert_solution(type, a, result_of(B), ab);
}

static void check_cholesky(int64_t n)
{
    const view A = random_triangle(n);
    const dense a = hermitian_from(fill(A, well_conditioned(type, n)));
    assert_ok(tg_potrf(context, use(A)));
    const dense factor = result_of(A), L = is_lower(A) ? factor : adjoint_of(factor);
    assert_is_product(a, L, adjoint_of(L), 0, a);
    assert_ok(tg_potri(context, use(A)));
    assert_is_inverse(hermitian_from(result_of(A)), a);
}

static void check_lu(int64_t n)
{
    const view A = turned_at_random(n, n), B = turned_at_random(n, n), pivots = new_matrix(TG_INT32, n, 1);
    const dense a = fill_randomly(A), b = fill_randomly(B);
    assert_ok(tg_getrf(context, use(A), use(pivots)));
    assert_ok(tg_getrs(context, TG_PLAIN, use(A), use(pivots), use(B)));
    assert_ok(tg_getri(context, use(A), use(pivots)));
    assert_solution(type, a, result_of(B), b);
    assert_is_inverse(result_of(A), a);
}

static void check_oblong_lu(int64_t m, int64_t n)
{
    const int64_t k = m < n ? m : n;
    const view A = turned_at_random(m, n), pivots = new_matrix(TG_INT32, k, 1);
    const dense a = fill_randomly(A);
    assert_ok(tg_getrf(context, use(A), use(pivots)));
    result_of(A);
    const dense rows = result_of(pivots);
    FOR_EACH_ELEMENT (((dense){k, n}), i, j) {
        const tg_scalar displaced = AT(a, i, j);
        AT(a, i, j) = AT(a, (int64_t)creal(rows.values[i]) - 1, j);
        AT(a, (int64_t)creal(rows.values[i]) - 1, j) = displaced;
    }
    assert_is_product(a, seen(part_of(block_of(A, 0, 0, m, k), UNIT_LOWER)),
                      seen(part_of(block_of(A, 0, 0, k, n), UPPER)), 0, a);
}

static void check_tall_and_wide_lu(int64_t n)
{
    check_oblong_lu(n + MORE, n - MORE);
    check_oblong_lu(n / 2, 2 * n);
}

static void check_qr(int64_t n)
{
    const int64_t m = n + MORE, k = n - MORE;
    const view A = turned_at_random(m, k), tau = new_matrix(type, k, 1), C = turned_at_random(m, k);
    const view Q = turned_at_random(m, n);
    const dense a = fill_randomly(A), c = fill_randomly(C);
    assert_ok(tg_geqrf(context, use(A), use(tau)));
    assert_ok(tg_ormqr(context, TG_LEFT, TG_ADJOINT, use(A), use(tau), use(C)));
    assert_ok(tg_orgqr(context, use(A), use(tau), use(Q)));
    const reflectors H = {result_of(A), result_of(tau)};
    assert_qr_of(type, H, a);
    const dense q = lapack_q(H, m);
    assert_is_product(result_of(C), adjoint_of(q), c, 0, c);
    assert_close(result_of(Q), part_of_dense(q, m, n), 1, m, type);
}

static void check_pencil(int64_t n, tg_pencil pencil)
{
    dense a, b;
    const view A = fill_hermitian(turned_at_random(n, n), random_hermitian(type, n, 1), &a);
    const view B = fill_hermitian(turned_at_random(n, n), well_conditioned(type, n), &b);
    const view w = new_matrix(real_type_of(type), n, 1), Z = turned_at_random(n, n);
    assert_ok(tg_sygvd(context, pencil, 0, use(A), use(B), 0, use(w), use(Z)));
    assert_pencil_solved(type, pencil, a, b, 10, 0, result_of(w), result_of(Z));
}

static void check_pencils(int64_t n)
{
    check_pencil(n, TG_AX_BX);
    check_pencil(n, TG_ABX);
}

static void check_svd(int64_t n)
{
    n -= (int64_t)2 * MORE;
    const view A = turned_at_random(n + MORE, n), U = turned_at_random(n + MORE, n), VH = turned_at_random(n, n);
    const view s = new_matrix(real_type_of(type), n, 1);
    const dense a = fill_randomly(A);
    assert_ok(tg_gesvd(context, use(A), use(s), use(U), use(VH), TG_NONE));
    assert_svd(type, a, (dense_svd){result_of(U), result_of(s), result_of(VH)});
}

typedef struct {
    const char *name;
    void (*check)(int64_t n);
} named_check;

static void run_in_parts(const named_check *checks, int count, int64_t n, int least_ranks)
{
    for (int i = 0; i < count; i++) {
        describe("%s in %s", checks[i].name, name_of(type));
        calls_in_parts = 0;
        listen_to_log("decisions", count_parts, NULL);
        checks[i].check(n);
        ck_assert_int_ge(sum_over_ranks(calls_in_parts > 0), least_ranks);
        clean_up();
    }
}

/* A GPU keeps 64 MiB of its limit for StarPU's allocator. A launch has set the limit. */
START_TEST(results_in_parts_are_right)
{
    static const named_check checks[] = {{"gemm", check_gemm},
                                         {"her2k", check_her2k},
                                         {"hemm", check_hemm},
                                         {"trmm and trsm", check_trmm_and_trsm},
                                         {"potrf and potri", check_cholesky},
                                         {"getrf, getrs and getri", check_lu},
                                         {"oblong getrf", check_tall_and_wide_lu},
                                         {"geqrf, ormqr and orgqr", check_qr},
                                         {"sygvd", check_pencils},
                                         {"gesvd", check_svd}};
    if (!this_launch)
        limit_memory(may_use_gpu() ? "65M" : "1M");
    const double growth = take_type(_i);
    use_tile(llround(TILE * growth));
    run_in_parts(checks, COUNT(checks) - (this_launch != NULL), llround(ORDER * growth * sqrt(rank_count)), rank_count);
}
END_TEST

static void check_sparse_product(int64_t n, int64_t width, bool is_in_place, operand_style style)
{
    const sparse_view S = new_sparse(type, new_pattern(scattered(n, n, 12), encoding_of(TG_CSR, 0, 0)));
    const view X = new_operand(type, n, width, style), Y = new_operand(type, n, width, style);
    const view Z = is_in_place ? X : new_operand(type, n, width, ANY_WAY);
    const tg_scalar beta = style == BY_ROWS ? 0 : 0.5;
    fill_entries_randomly(S);
    const dense x = fill_randomly(X), y = fill_if_read(Y, beta);
    const int64_t before = tg_count(context, TG_TASKS_ON_GPU);
    assert_ok(tg_spmm(context, -2, use_sparse(S), use(X), beta, use(Y), use(Z)));
    assert_within(result_of(Z), product_estimate(-2, S, 0, x, beta, y));
    ck_assert(!may_use_gpu() || sum_over_ranks(tg_count(context, TG_TASKS_ON_GPU) - before) > 1);
}

static void check_by_rows(int64_t n)
{
    check_sparse_product(n, 67, false, BY_ROWS);
}

static void check_by_columns(int64_t n)
{
    check_sparse_product(n, 70, false, BY_COLUMNS);
}

static void check_in_place(int64_t n)
{
    check_sparse_product(n, 64, true, ANY_WAY);
}

START_TEST(sparse_products_go_in_slabs)
{
    static const named_check checks[] = {
        {"by rows", check_by_rows}, {"by columns", check_by_columns}, {"in place", check_in_place}};
    take_type(_i);
    if (!this_launch)
        limit_memory(may_use_gpu() ? "96M" : "1M");
    /* A rank may own no rows. */
    run_in_parts(checks, COUNT(checks), may_use_gpu() ? 60000 : 5000, 1);
}
END_TEST

/* Not even one of its columns fits, and tiles that suit the limit would be more than a task can list. */
START_TEST(a_sparse_product_that_cannot_be_streamed_runs_on_the_host)
{
    enum { ROWS = 64, WIDTH = 100, LENGTH = 1 << 20, STEP = LENGTH / ROWS };
    limit_memory(may_use_gpu() ? "65M" : "1M");
    int32_t offsets[ROWS + 1] = {0}, *cols = scratch(LENGTH * sizeof *cols);
    float *ones = scratch(LENGTH * sizeof *ones), *x = scratch((size_t)LENGTH * WIDTH * sizeof *x);
    for (int e = 0; e < LENGTH; e++) {
        offsets[e / STEP + 1] = e + 1;
        cols[e] = e % STEP * ROWS + e / STEP;
        ones[e] = 1;
    }
    for (int64_t j = 0; j < WIDTH; j++)
        x[j * LENGTH + LENGTH - 1] = (float)j;
    const tg_pattern pattern = {TG_CSR, TG_INT32, TG_INT32, .entries = LENGTH, .offsets = offsets, .col_indices = cols};
    tg_matrix *S = scratch_matrix(), *X = scratch_matrix();
    const view Z = new_matrix(TG_FLOAT, ROWS, WIDTH);
    assert_ok(tg_wrap_sparse(context, S, TG_FLOAT, ROWS, LENGTH, &pattern, ones));
    assert_ok(tg_wrap(context, X, TG_FLOAT, LENGTH, WIDTH, x, LENGTH));
    assert_ok(tg_spmm(context, 1, *S, *X, 0, TG_NONE, use(Z)));
    const dense expected = constant(ROWS, WIDTH, 0);
    for (int64_t j = 0; j < WIDTH; j++)
        AT(expected, ROWS - 1, j) = (double)j;
    assert_equal(result_of(Z), expected);
}
END_TEST

static void check_square_product(int64_t n)
{
    assert_large_product(n, n);
}

static void check_smaller_svd(int64_t n)
{
    assert_large_svd(n / 2);
}

static const named_check large_checks[] = {{"gemm", check_square_product},       {"potrf", assert_large_cholesky},
                                           {"getrf", assert_large_lu},           {"geqrf", assert_large_qr},
                                           {"syevd", assert_large_eigenproblem}, {"gesvd", check_smaller_svd}};

/* The placement has no cores, so the count shows any task that did not fit. */
START_TEST(all_tasks_stay_on_the_gpu)
{
    type = TG_DOUBLE;
    limit_memory("512M");
    run_in_parts(large_checks, COUNT(large_checks), 11001, rank_count);
    assert_ran_as_placed(context);
}
END_TEST

Suite *streaming_suite(void)
{
    Suite *suite = suite_create("streaming");
    if (current_placement()->memory == DEVICE_MEMORY)
        return suite;
    add_loop_test(suite, results_in_parts_are_right, this_launch && may_use_gpu() ? 1 : TYPE_COUNT);
    if (!this_launch && current_placement()->workers == GPUS_ONLY)
        add_test(suite, all_tasks_stay_on_the_gpu);
    return suite;
}

/* On a GPU it needs a higher limit than the dense routines, and so another launch. */
Suite *sparse_streaming_suite(void)
{
    Suite *suite = suite_create("sparse_streaming");
    if (current_placement()->memory == DEVICE_MEMORY)
        return suite;
    add_loop_test(suite, sparse_products_go_in_slabs, TYPE_COUNT);
    if (!this_launch && current_placement()->memory != CREATED_MEMORY)
        add_test(suite, a_sparse_product_that_cannot_be_streamed_runs_on_the_host);
    return suite;
}

#ifdef HAVE_CUDA
enum { LEFT_FREE = 1536 << 20 };

/* The workers start first, since their contexts and libraries take what they need. */
START_TEST(what_another_program_leaves_of_the_card_is_used)
{
    stop_workers();
    assert_solver_works();
    use_tile(0);
    size_t free_bytes = 0, total = 0;
    assert_cuda(cudaMemGetInfo(&free_bytes, &total));
    device_scratch(free_bytes - LEFT_FREE);
    listen_to_log("decisions", count_parts, NULL);
    calls_in_parts = 0;
    describe("getrf");
    assert_large_lu(12000);
    describe("geqrf");
    assert_large_qr(12000);
    ck_assert_int_ge(calls_in_parts, 2);
    assert_ran_as_placed(context);
}
END_TEST
#endif

/* Nothing else may use the card meanwhile. */
Suite *crowded_suite(void)
{
    Suite *suite = suite_create("crowded");
#ifdef HAVE_CUDA
    if (current_placement()->memory == HOST_MEMORY)
        add_test(suite, what_another_program_leaves_of_the_card_is_used);
#endif
    return suite;
}

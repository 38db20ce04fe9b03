/* The manual's blocks of C, each between the making of its inputs and the check of its results. scripts/check-manual
 * holds the pages against this text. */
#include "manual.h"
#include "tests/polar/singular.h"
#include "tests/support/problems.h"
#include "tests/support/shell.h"

#include <tegula/dry_run.h>
#include <tegula/heuristics.h>

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { TILE = 48, ORDER = 130, TALLER = 170 };

static FILE *printed;
#define printf(...) fprintf(printed, __VA_ARGS__)

static tg_context *tiled_context(void)
{
    use_tile(TILE);
    return context;
}

static dense values_of(tg_matrix A)
{
    return (dense){A.rows, A.cols, values_as(TG_COMPLEX_DOUBLE, A)};
}

static tg_matrix holding(dense values)
{
    return use(new_holding(TG_DOUBLE, values));
}

static tg_matrix output(int64_t rows, int64_t cols)
{
    return holding(constant(rows, cols, NAN));
}

static void free_at_test_end(tg_matrix A)
{
    *scratch_matrix() = A;
}

static dense sum_of(dense A, tg_scalar beta, dense B)
{
    return product_plus(1, identity(A.rows), A, beta, B);
}

START_TEST(concepts_diagonals)
{
    tg_context *ctx = tiled_context();
    const int64_t n = ORDER;
    const dense k = random_dense(TG_DOUBLE, n, n), t = random_dense(TG_DOUBLE, n, n), d = random_dense(TG_DOUBLE, n, 1);
    const tg_matrix K = holding(k), T = holding(t), noise = holding(d), e = output(n - 1, 1);

    tg_add(ctx, 1, noise, 1, tg_diagonal(K));
    tg_copy(ctx, tg_diagonal(tg_block(T, 1, 0, n - 1, n - 1)), e);

    const dense below = constant(n - 1, 1, 0);
    for (int64_t i = 0; i < n; i++)
        AT(k, i, i) += d.values[i];
    for (int64_t i = 0; i < n - 1; i++)
        below.values[i] = AT(t, i + 1, i);
    assert_equal(values_of(K), k);
    assert_equal(values_of(e), below);
}
END_TEST

START_TEST(routines_lu)
{
    tg_context *ctx = tiled_context();
    const dense a = random_dense(TG_DOUBLE, ORDER, ORDER), b = random_dense(TG_DOUBLE, ORDER, 3);
    const tg_matrix A = holding(a), B = holding(b);

    tg_matrix pivots;
    tg_create_like(ctx, &pivots, A, TG_INT32, A.rows, 1);
    tg_getrf(ctx, A, pivots);
    tg_getrs(ctx, TG_PLAIN, A, pivots, B);

    free_at_test_end(pivots);
    assert_solution(TG_DOUBLE, a, values_of(B), b);
}
END_TEST

/* Then A gets its values back, for the next line. */
static void assert_least_squares(tg_matrix A, dense a, tg_matrix b, tg_matrix x)
{
    assert_solution(TG_DOUBLE, product(adjoint_of(a), a), values_of(x), product(adjoint_of(a), values_of(b)));
    assert_ok(tg_copy(context, holding(a), A));
}

START_TEST(routines_least_squares)
{
    tg_context *ctx = tiled_context();
    const dense a = random_dense(TG_DOUBLE, TALLER, ORDER);
    const tg_matrix A = holding(a), b = holding(random_dense(TG_DOUBLE, TALLER, 1)), x = output(ORDER, 1);
    const tg_matrix c = holding(random_dense(TG_DOUBLE, ORDER, 1)), y = output(TALLER, 1);

    tg_gels(ctx, A, b, x);
    assert_least_squares(A, a, b, x);
    tg_gels(ctx, tg_adjoint(A), c, y);
    assert_solution(TG_DOUBLE, adjoint_of(a), values_of(y), values_of(c));
}
END_TEST

static void gaussian(const tg_tile *t, const void *arg)
{
    const double *x = t->by_row, *y = t->by_col, width = *(const double *)arg;
    double *k = t->data;
    for (int64_t j = 0; j < t->cols; j++)
        for (int64_t i = 0; i < t->rows; i++)
            k[j * t->ld + i] = exp(-pow((x[i] - y[j]) / width, 2));
}

START_TEST(routines_generator)
{
    const double width = 0.3;
    const dense x = random_dense(TG_DOUBLE, ORDER, 1), expected = constant(ORDER, ORDER, 7);
    const tg_matrix points = holding(x), K = holding(expected);

    tg_generator g = {.cpu = gaussian, .arg = &width, .arg_size = sizeof width, .by_row = &points, .by_col = &points};
    tg_generate(NULL, &g, tg_lower(K));

    for (int64_t j = 0; j < ORDER; j++)
        for (int64_t i = j; i < ORDER; i++)
            AT(expected, i, j) = exp(-pow(creal(x.values[i] - x.values[j]) / width, 2));
    assert_close(values_of(K), expected, 1, ORDER, TG_DOUBLE);
}
END_TEST

START_TEST(factors_cholesky)
{
    const dense k = well_conditioned(TG_DOUBLE, ORDER), b = random_dense(TG_DOUBLE, ORDER, 1);
    const tg_matrix K = holding(k), y = holding(b), weights = output(ORDER, 1), log_det = output(1, 1);

    tg_factor *F = NULL;
    if (tg_factorize(NULL, TG_CHOLESKY, 0, tg_lower(K), &F) || tg_solve(NULL, F, TG_PLAIN, y, weights) ||
        tg_logdet(NULL, F, log_det, TG_NONE) || tg_factor_check(F))
        fprintf(stderr, "%s\n", tg_last_error()->message);
    tg_factor_free(F);

    assert_solution(TG_DOUBLE, k, values_of(weights), b);
    const dense eigenvalues = lapack_eigenvalues(k);
    double logs = 0;
    for (int i = 0; i < ORDER; i++)
        logs += log(creal(eigenvalues.values[i]));
    assert_close(values_of(log_det), constant(1, 1, logs), logs, ORDER, TG_DOUBLE);
}
END_TEST

/* Of `count` eigenpairs. Then A gets its values back, and w loses its own, for the next line. */
static void assert_range(tg_matrix A, dense a, int64_t first, int64_t count, tg_matrix w, const tg_matrix *Z)
{
    const dense vectors = Z ? values_of(tg_block(*Z, 0, 0, a.rows, count)) : (dense){0};
    assert_eigenpairs(TG_DOUBLE, a, first, values_of(tg_block(w, 0, 0, count, 1)), vectors);
    assert_ok(tg_copy(context, holding(a), A));
    assert_ok(tg_laset(context, NAN, NAN, w));
}

START_TEST(eigenproblems_ranges)
{
    tg_context *ctx = tiled_context();
    const int64_t n = ORDER;
    const dense a = random_hermitian(TG_DOUBLE, n, 1);
    const tg_matrix A = holding(a), w = output(n, 1), Z = output(n, n);

    tg_syevd(ctx, tg_lower(A), 0, w, A);
    assert_range(A, a, 0, n, w, &A);
    tg_syevd(ctx, tg_upper(A), 0, w, TG_NONE);
    assert_range(A, a, 0, n, w, NULL);
    tg_syevd(ctx, tg_lower(A), 100, tg_block(w, 0, 0, 20, 1), tg_block(Z, 0, 0, n, 20));
    assert_range(A, a, 100, 20, w, &Z);
}
END_TEST

START_TEST(eigenproblems_stages)
{
    tg_context *ctx = tiled_context();
    const int64_t first = 10, count = 30;
    const dense a = random_hermitian(TG_DOUBLE, ORDER, 1);
    const tg_matrix A = holding(a), d = output(ORDER, 1), e = output(ORDER - 1, 1);
    const tg_matrix w = output(count, 1), Z = output(ORDER, count);

    tg_reflectors *Q = NULL;
    tg_sytrd(ctx, tg_lower(A), d, e, &Q);
    tg_stedc(ctx, d, e, first, w, Z);
    tg_ormtr(ctx, TG_LEFT, TG_PLAIN, Q, Z);
    tg_reflectors_free(Q);

    assert_eigenpairs(TG_DOUBLE, a, first, values_of(w), values_of(Z));
}
END_TEST

START_TEST(eigenproblems_in_place)
{
    tg_context *ctx = tiled_context();
    const int64_t n = ORDER, k = 60;
    const dense a = random_hermitian(TG_DOUBLE, n, 1);
    const tg_matrix A = holding(a), d = output(n, 1), e = output(n - 1, 1), tau = output(n - 1, 1);
    const tg_matrix Z = holding(part_of_dense(identity(n), n, k));

    tg_sytrd_in_place(ctx, tg_lower(A), d, e, tau);
    tg_ormqr(ctx, TG_LEFT, TG_PLAIN, tg_block(A, 1, 0, n - 1, n - 1), tau, tg_block(Z, 1, 0, n - 1, k));

    const dense Q = values_of(Z), diagonal = values_of(d), beside = values_of(e), T = constant(k, k, 0);
    for (int64_t i = 0; i < k; i++)
        AT(T, i, i) = diagonal.values[i];
    for (int64_t i = 1; i < k; i++)
        AT(T, i, i - 1) = AT(T, i - 1, i) = beside.values[i - 1];
    assert_orthonormal(TG_DOUBLE, Q);
    assert_close(product(adjoint_of(Q), product(a, Q)), T, one_norm(a), n, TG_DOUBLE);
}
END_TEST

/* Then A gets its values back, and s loses its own, for the next line. */
static void assert_singular_values(tg_matrix A, dense a, tg_matrix s, const tg_matrix *U, const tg_matrix *VH)
{
    assert_svd(TG_DOUBLE, a,
               (dense_svd){U ? values_of(*U) : (dense){0}, values_of(s), VH ? values_of(*VH) : (dense){0}});
    assert_ok(tg_copy(context, holding(a), A));
    assert_ok(tg_laset(context, NAN, NAN, s));
}

START_TEST(svd_and_polar)
{
    tg_context *ctx = tiled_context();
    const dense a = random_dense(TG_DOUBLE, TALLER, ORDER);
    const tg_matrix A = holding(a), s = output(ORDER, 1), U = output(TALLER, ORDER);
    const tg_matrix VH = output(ORDER, ORDER), H = output(ORDER, ORDER);

    tg_gesvd(ctx, A, s, U, VH, TG_NONE);
    assert_singular_values(A, a, s, &U, &VH);
    tg_gesvd(ctx, A, s, TG_NONE, TG_NONE, TG_NONE);
    assert_singular_values(A, a, s, NULL, NULL);
    tg_polar(ctx, 0, A, U, H, TG_NONE);
    assert_polar(TG_DOUBLE, a, values_of(U), values_of(H));
    tg_polar(ctx, 0, A, A, TG_NONE, TG_NONE);
    assert_polar(TG_DOUBLE, a, values_of(A), (dense){0});
}
END_TEST

/* Host memory and the default stream let it run without a GPU. examples/muon.c has its tensors on one. */
START_TEST(newton_schulz_of_a_tensor)
{
    tg_context *ctx = tiled_context();
    const int64_t rows = TALLER, cols = 60;
    const dense gradient = random_dense(TG_BFLOAT16, rows, cols);
    void *tensor = scratch(rows * cols * size_of(TG_BFLOAT16)), *stream = NULL;
    for (int64_t i = 0; i < rows * cols; i++)
        store(TG_BFLOAT16, tensor, i, AT(gradient, i / cols, i % cols));

    tg_matrix stored;
    tg_wrap(ctx, &stored, TG_BFLOAT16, cols, rows, tensor, cols);
    tg_matrix G = tg_transpose(stored);
    tg_after_stream(ctx, stream);
    tg_newton_schulz(ctx, 0, 5, NULL, G, G);
    tg_sync_stream(G, stream);

    free_at_test_end(stored);
    const dense result = constant(rows, cols, 0);
    for (int64_t i = 0; i < rows * cols; i++)
        AT(result, i / cols, i % cols) = load(TG_BFLOAT16, tensor, i);
    const dense_svd exact = lapack_svd(gradient);
    const dense apart = sum_of(result, -1, product(exact.U, exact.VH));
    ck_assert_double_lt(creal(lapack_svd(apart).s.values[0]), 0.17);
}
END_TEST

START_TEST(math_option)
{
    tg_context *ctx = context;

    tg_set(ctx, "math", "emulated");

    ck_assert_str_eq(tg_get(ctx, "math"), "emulated");
}
END_TEST

typedef struct {
    int32_t offsets[ORDER + 1], columns[3 * ORDER];
    double values[3 * ORDER];
    dense whole;
} tridiagonal;

static tridiagonal *new_tridiagonal(void)
{
    tridiagonal *t = scratch(sizeof *t);
    t->whole = constant(ORDER, ORDER, 0);
    for (int i = 0, entry = 0; i < ORDER; t->offsets[++i] = entry) {
        for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < ORDER; j++, entry++) {
            t->columns[entry] = j;
            AT(t->whole, i, j) = t->values[entry] = creal(random_scalar(TG_DOUBLE)) + 4 * (i == j);
        }
    }
    return t;
}

START_TEST(sparse_gauss_seidel)
{
    tridiagonal *t = new_tridiagonal();
    const int64_t n = ORDER, entries = t->offsets[n];
    const int32_t *offsets = t->offsets, *columns = t->columns;
    double *values = t->values;
    const dense right = random_dense(TG_DOUBLE, n, 1), expected = random_dense(TG_DOUBLE, n, 1);
    const tg_matrix x = holding(expected), b = holding(right), r = output(n, 1);

    const tg_pattern pattern = {
        .format = TG_CSR, .index_type = TG_INT32, .entries = entries, .offsets = offsets, .col_indices = columns};
    tg_matrix S;
    if (tg_wrap_sparse(NULL, &S, TG_DOUBLE, n, n, &pattern, values) || tg_spmv(NULL, -1, S, x, 1, b, r) ||
        tg_spsm(NULL, 1, tg_lower(S), r, r) || tg_add(NULL, 1, r, 1, x) || tg_sync(x))
        fprintf(stderr, "%s\n", tg_last_error()->message);

    free_at_test_end(S);
    for (int64_t i = 0; i < n; i++) {
        tg_scalar rest = right.values[i];
        for (int64_t j = 0; j < n; j++)
            rest -= AT(t->whole, i, j) * expected.values[j];
        expected.values[i] += rest / AT(t->whole, i, i);
    }
    assert_close(values_of(x), expected, 1, n, TG_DOUBLE);
}
END_TEST

static dense softmax_on(const tridiagonal *t, dense scores)
{
    const dense weights = constant(t->offsets[ORDER], 1, 0);
    for (int i = 0; i < ORDER; i++) {
        tg_scalar sum = 0;
        for (int entry = t->offsets[i]; entry < t->offsets[i + 1]; entry++)
            sum += weights.values[entry] = cexp(AT(scores, i, t->columns[entry]));
        for (int entry = t->offsets[i]; entry < t->offsets[i + 1]; entry++)
            weights.values[entry] /= sum;
    }
    return weights;
}

START_TEST(sparse_batch)
{
    tg_context *ctx = context;
    tridiagonal *t = new_tridiagonal();
    const int64_t n = ORDER, k = 8, heads = 3, entries = t->offsets[n];
    const tg_pattern csr = {TG_CSR, TG_INT32, .entries = entries, .offsets = t->offsets, .col_indices = t->columns};
    const dense queries = random_dense(TG_FLOAT, n, heads * k), keys = random_dense(TG_FLOAT, n, k);
    const view unpadded = new_padded(TG_FLOAT, n, heads * k, HOST_MEMORY, 0, n);
    fill(unpadded, queries);
    const tg_matrix Q = use(unpadded), K = use(new_holding(TG_FLOAT, keys));
    tg_matrix S, T;
    assert_ok(tg_wrap_sparse(ctx, &S, TG_DOUBLE, n, n, &csr, t->values));
    free_at_test_end(S);

    tg_create_sparse_like(ctx, &T, S, TG_FLOAT, heads * tg_entries(S));
    tg_matrix scores = tg_batch(T, heads, tg_entries(S));
    tg_sddmm(ctx, 1, tg_batch(tg_block(Q, 0, 0, n, k), heads, n * k), tg_transpose(K), 0, scores);
    tg_softmax(ctx, scores);

    free_at_test_end(T);
    const dense weights = values_of(tg_values(scores));
    for (int64_t head = 0; head < heads; head++) {
        const dense own = {entries, 1, weights.values + head * entries}, q = {n, k, queries.values + head * n * k};
        assert_close(own, softmax_on(t, product(q, adjoint_of(keys))), 1, entries, TG_FLOAT);
    }
}
END_TEST

static void return_to(void *folder)
{
    if (chdir(folder) != 0)
        abort();
    free(folder);
}

START_TEST(files_read_and_write)
{
    const char *folder = scratch_folder();
    save_in(folder, "stiffness.mtx", text_bytes(TIDY));
    at_test_end(return_to, realpath(".", NULL));
    ck_assert_int_eq(chdir(folder), 0);

    tg_matrix A = {0};
    if (tg_read(NULL, &A, TG_DENSE, "stiffness.mtx") || tg_write(NULL, tg_lower(A), "lower.npy"))
        fprintf(stderr, "%s\n", tg_last_error()->message);
    tg_free(&A);

    assert_reads_as("lower.npy", &(small_matrix){TG_DOUBLE, 2, 2, {2, -1.5, 0, 30}});
}
END_TEST

START_TEST(dry_runs_of_a_large_machine)
{
    printed = scratch_file();

    tg_hardware gpu;
    tg_matrix A = {0};
    tg_plan plan;
    if (tg_hardware_named("H100_SXM", &gpu) ||
        tg_dry_run_begin(NULL, &(tg_machine){.gpu = &gpu, .grid_rows = 8, .grid_cols = 8}) ||
        tg_create(NULL, &A, TG_DOUBLE, 200000, 200000) || tg_potrf(NULL, tg_lower(A)) || tg_dry_run_end(NULL, &plan))
        fprintf(stderr, "%s\n", tg_last_error()->message);
    else
        printf("%.1f s, and %.1f GB of workspace on a GPU\n", plan.seconds, plan.gpu_workspace / 1e9);
    tg_free(&A);

    const char *report = contents_of(printed);
    const double seconds_at_peak = pow(200000, 3) / 3 / (64 * gpu.peak.fp64), seconds = number_after(report, "");
    ck_assert(seconds > seconds_at_peak && seconds < 10 * seconds_at_peak);
    ck_assert(number_after(report, "and") > 0 && number_after(report, "and") < gpu.memory / 1e9);
}
END_TEST

START_TEST(heuristics_best_kernels)
{
    tg_hardware gpu;
    tg_backend backend;
    tg_heuristics *engine = NULL;
    tg_matmul_problem problem = {.m = 4096, .n = 512, .k = 8192, .precision = "TST", .layout = TG_TN_COL_MAJOR};
    tg_matmul_config best[8];
    tg_matmul_estimates estimates = {0};
    int count = 8;
    if (tg_hardware_named("H100_SXM", &gpu) || tg_backend_of(TG_TARGET_CUTLASS3, &backend) ||
        tg_heuristics_create(&engine, &gpu, &backend) || tg_matmul_best(engine, &problem, 0, best, &count) ||
        tg_matmul_estimate(engine, &problem, &best[0], &estimates))
        fprintf(stderr, "%s\n", tg_last_error()->message);
    tg_heuristics_free(engine);

    const double seconds_at_peak = 2.0 * 4096 * 512 * 8192 / gpu.peak.fp16;
    ck_assert_int_eq(count, 8);
    ck_assert(estimates.seconds > seconds_at_peak && estimates.seconds < 3 * seconds_at_peak);
}
END_TEST

static void *open_gate_once_printed(void *unused)
{
    while (ftell(printed) == 0)
        usleep(1000);
    open_gate();
    return unused;
}

START_TEST(tracing_progress)
{
    tg_context *ctx = tiled_context();
    printed = scratch_file();
    const tg_matrix A = output(ORDER, ORDER);
    fill_behind_gate(ctx, A, 0);
    assert_ok(tg_shift(ctx, 4, A));
    pthread_t opener;
    ck_assert_int_eq(pthread_create(&opener, NULL, open_gate_once_printed, NULL), 0);

    tg_potrf(ctx, tg_lower(A));
    while (tg_progress(ctx) < 1) {
        printf("\r%3.0f%%", 100 * tg_progress(ctx));
        usleep(100000);
    }

    pthread_join(opener, NULL);
    ck_assert_double_lt(number_after(contents_of(printed), "\r"), 100);
    assert_close(values_of(A), scaled(2, identity(ORDER)), 2, 1, TG_DOUBLE);
}
END_TEST

void add_block_tests(Suite *examples)
{
    add_test(examples, concepts_diagonals);
    add_test(examples, routines_lu);
    add_test(examples, routines_least_squares);
    add_test(examples, routines_generator);
    add_test(examples, factors_cholesky);
    add_test(examples, eigenproblems_ranges);
    add_test(examples, eigenproblems_stages);
    add_test(examples, eigenproblems_in_place);
    add_test(examples, svd_and_polar);
    add_test(examples, newton_schulz_of_a_tensor);
    add_test(examples, math_option);
    add_test(examples, sparse_gauss_seidel);
    add_test(examples, sparse_batch);
    add_test(examples, files_read_and_write);
    add_test(examples, dry_runs_of_a_large_machine);
    add_test(examples, heuristics_best_kernels);
    add_test(examples, tracing_progress);
}

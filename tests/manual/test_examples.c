/* The programs of examples/, which are built beside the tests. */
#include "tests/manual/manual.h"
#include "tests/support/ranks.h"
#include "tests/support/shell.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <libgen.h>
#include <math.h>
#include <string.h>

enum { SAMPLES = 1000, QUERIES = 3 };

static const double lengths[] = {0.01, 0.1, 0.5, 1}, queries[QUERIES] = {2.505, 7.775, 10.25};

static double sample_point(int i)
{
    return 0.01 * i;
}

static double covariance(double length, double a, double b)
{
    return exp(-(a - b) * (a - b) / (2 * length * length));
}

/* NULL if LAPACK finds the matrix indefinite. */
static double *kernel_factor(double length, double jitter)
{
    double *K = scratch(sizeof *K * SAMPLES * SAMPLES);
    for (int j = 0; j < SAMPLES; j++)
        for (int i = j; i < SAMPLES; i++)
            K[i + j * SAMPLES] = covariance(length, sample_point(i), sample_point(j)) + (i == j) * jitter;
    return LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', SAMPLES, K, SAMPLES) == 0 ? K : NULL;
}

static double *solved(const double *L, const double *b)
{
    double *x = memcpy(scratch(sizeof *x * SAMPLES), b, sizeof *x * SAMPLES);
    ck_assert_int_eq(LAPACKE_dpotrs(LAPACK_COL_MAJOR, 'L', SAMPLES, 1, L, SAMPLES, x, SAMPLES), 0);
    return x;
}

/* A change E of K moves a^T K^-1 b by u^T E v, for u = K^-1 a and v = K^-1 b, and |K| is below its order. */
static double rounding_between(const double *u, const double *v)
{
    return SAMPLES * DBL_EPSILON * cblas_dnrm2(SAMPLES, u, 1) * cblas_dnrm2(SAMPLES, v, 1);
}

/* Each figure may also be off by a unit of the last digit that is printed. */
static void assert_fit(const char *text, double length, const double *L)
{
    double y[SAMPLES], k[SAMPLES], log_det = 0;
    for (int i = 0; i < SAMPLES; i++) {
        y[i] = sin(sample_point(i)) + 0.5 * cos(5 * sample_point(i));
        log_det += 2 * log(L[i + i * SAMPLES]);
    }
    const double *weights = solved(L, y), misfit = cblas_ddot(SAMPLES, y, 1, weights, 1);
    ck_assert_double_eq_tol(number_after(text, "log-likelihood"), -(misfit + log_det + SAMPLES * log(2 * M_PI)) / 2,
                            1e-4 + rounding_between(weights, weights));
    for (int q = 0; q < QUERIES; q++) {
        for (int i = 0; i < SAMPLES; i++)
            k[i] = covariance(length, sample_point(i), queries[q]);
        const double *influence = solved(L, k), variance = 1 - cblas_ddot(SAMPLES, k, 1, influence, 1);
        const char *line = strstr(text, scratch_text("at %6.3f:", queries[q]));
        ck_assert_ptr_nonnull(line);
        ck_assert_double_eq_tol(number_after(line, "mean"), cblas_ddot(SAMPLES, k, 1, weights, 1),
                                1e-7 + rounding_between(influence, weights));
        ck_assert_double_eq_tol(number_after(line, "variance"), variance,
                                1e-6 * variance + rounding_between(influence, influence));
    }
}

static const char *example_named(const char *name)
{
    return scratch_text("%s/%s", dirname(scratch_text("%s", test_program())), name);
}

static program_result run_example_on(const char *name, const char *path, const char *const environment[])
{
    const program_result result = run_program(STRINGS(example_named(name), path), environment);
    ck_assert_msg(result.status == 0 && !*result.err, "exit status %d: %.900s", result.status, result.err);
    return result;
}

static program_result run_example(const char *name, const char *const environment[])
{
    return run_example_on(name, NULL, environment);
}

static void assert_gaussian_process(const char *const environment[])
{
    const program_result result = run_example("gaussian-process", environment);
    int retries = 0;
    for (int m = 0; m < COUNT(lengths); m++) {
        describe("length %g", lengths[m]);
        const char *heading = scratch_text("length %g, jitter ", lengths[m]);
        const double jitter = number_after(result.out, heading);
        const bool was_retried = strstr(result.out, scratch_text("length %g: tg_factorize: ", lengths[m]));
        const double *plain = kernel_factor(lengths[m], 0), *L = plain ? plain : kernel_factor(lengths[m], jitter);
        ck_assert(L && was_retried == !plain && was_retried == (jitter > 0));
        assert_fit(strstr(result.out, heading), lengths[m], L);
        retries += was_retried;
    }
    ck_assert(retries > 0 && retries < COUNT(lengths));
}

START_TEST(a_gaussian_process_agrees_with_lapack)
{
    assert_gaussian_process(STRINGS("TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES=", _i ? "TEGULA_TILE=192" : "TEGULA_TILE"));
}
END_TEST

START_TEST(a_gaussian_process_agrees_with_lapack_on_a_gpu)
{
    SKIP_WITHOUT_GPU();
    assert_gaussian_process(_i ? STRINGS("TEGULA_CORES=0", "TEGULA_TILE=192") : NULL);
}
END_TEST

enum { POINTS = 400, STATES = POINTS / 10 };

/* The example's problem by LAPACK's band solver, with a mixing of its own. */
static void find_ground_state(double energies[POINTS], double density[POINTS])
{
    const double h = 0.06;
    double H[POINTS][2], S[POINTS][2], *Z = scratch(sizeof *Z * POINTS * POINTS), change = 1;
    for (int step = 0; change > 1e-10; step++) {
        ck_assert_int_lt(step, 100);
        for (int i = 0; i < POINTS; i++) {
            H[i][0] = 1 / h + h * (pow(h * (i - 199.5), 2) / 2 + 2 * density[i]);
            H[i][1] = -0.5 / h;
            S[i][0] = 2 * h / 3;
            S[i][1] = h / 6;
        }
        ck_assert_int_eq(LAPACKE_dsbgvd(LAPACK_COL_MAJOR, 'V', 'L', POINTS, 1, 1, *H, 2, *S, 2, energies, Z, POINTS),
                         0);
        change = 0;
        for (int i = 0; i < POINTS; i++) {
            const double apart = cblas_ddot(STATES, Z + i, POINTS, Z + i, POINTS) - density[i];
            density[i] += 0.7 * apart;
            change = fmax(change, fabs(apart));
        }
    }
}

static void assert_ground_state(const char *const environment[])
{
    double energies[POINTS] = {0}, density[POINTS] = {0};
    find_ground_state(energies, density);
    const char *report = run_example("self-consistent-field", environment).out;
    ck_assert_double_eq_tol(number_after(report, "lowest energy"), energies[0], 2e-8);
    ck_assert_double_eq_tol(number_after(report, "highest occupied"), energies[STATES - 1], 2e-8);
    ck_assert_double_eq_tol(number_after(report, "at the centre"), density[POINTS / 2], 2e-8);
}

START_TEST(a_self_consistent_field_agrees_with_lapack)
{
    assert_ground_state(STRINGS("TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES=", _i ? "TEGULA_TILE=128" : "TEGULA_TILE"));
}
END_TEST

START_TEST(a_self_consistent_field_agrees_with_lapack_on_a_gpu)
{
    SKIP_WITHOUT_GPU();
    assert_ground_state(_i ? STRINGS("TEGULA_CORES=0", "TEGULA_TILE=128") : NULL);
}
END_TEST

/* Each layer moves by its rate times a matrix whose singular values five steps have brought near 1. */
static void assert_muon_step(const char *const environment[])
{
    static const double aspects[] = {3, 1, 4, 1};
    const char *line = run_example("muon", environment).out;
    for (int layer = 0; layer < 3 * COUNT(aspects); layer++, line = strchr(line, '\n') + 1) {
        const double rate = 0.02 * sqrt(aspects[layer % COUNT(aspects)]);
        ck_assert_double_eq_tol(number_after(line, "at most") / rate, 1, 0.2);
        ck_assert_double_eq_tol(number_after(line, "median is") / rate, 1, 0.2);
    }
    ck_assert_str_eq(line, "");
}

START_TEST(a_muon_step_is_nearly_orthogonal)
{
    assert_muon_step(STRINGS("TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES=", _i ? "TEGULA_TILE=96" : "TEGULA_TILE"));
}
END_TEST

START_TEST(a_muon_step_is_nearly_orthogonal_on_a_gpu)
{
    SKIP_WITHOUT_GPU();
    assert_muon_step(_i ? STRINGS("TEGULA_CORES=0", "TEGULA_TILE=96") : NULL);
}
END_TEST

#define ON_CORES(tile) STRINGS("TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES=", tile)

enum { SIDE = 24, UNKNOWNS = SIDE * SIDE };

/* Five points on a square, with a diagonal that varies so that the preconditioner's scaling matters. */
static const char *save_stencil(double *A)
{
    char *text = scratch((size_t)UNKNOWNS * 80), *end = text;
    end += sprintf(end, "%scoordinate real symmetric\n%d %d %d\n", BANNER, UNKNOWNS, UNKNOWNS, 3 * UNKNOWNS - 2 * SIDE);
    for (int j = 0; j < UNKNOWNS; j++) {
        for (int i = j; i < UNKNOWNS; i++) {
            if (i == j || i == j + SIDE || (i == j + 1 && i % SIDE != 0)) {
                A[i + j * UNKNOWNS] = A[j + i * UNKNOWNS] = i != j ? -1 : i % 97 == 0 ? 40 : 4;
                end += sprintf(end, "%d %d %g\n", i + 1, j + 1, A[i + j * UNKNOWNS]);
            }
        }
    }
    return save(text_bytes(text));
}

static double residual_after(const double *A, int iterations)
{
    enum { N = UNKNOWNS };
    double r[N] = {0}, z[N], p[N] = {0}, q[N], last_rho = 1;
    for (int i = 0; i < N * N; i++)
        r[i % N] += A[i];
    const double size = cblas_dnrm2(N, r, 1);
    for (int k = 0; k < iterations; k++) {
        cblas_dcopy(N, r, 1, z, 1);
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, N, A, N, z, 1);
        for (int i = 0; i < N; i++)
            z[i] *= A[i + i * N];
        cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, N, A, N, z, 1);
        const double rho = cblas_ddot(N, r, 1, z, 1);
        for (int i = 0; i < N; i++)
            p[i] = z[i] + rho / last_rho * p[i];
        cblas_dsymv(CblasColMajor, CblasLower, N, 1, A, N, p, 1, 0, q, 1);
        cblas_daxpy(N, -rho / cblas_ddot(N, p, 1, q, 1), q, 1, r, 1);
        last_rho = rho;
    }
    return cblas_dnrm2(N, r, 1) / size;
}

static void assert_conjugate_gradients(const char *const environment[])
{
    double *A = scratch(sizeof *A * UNKNOWNS * UNKNOWNS);
    const char *report = run_example_on("conjugate-gradients", save_stencil(A), environment).out;
    ck_assert_double_eq_tol(number_after(report, "  10: residual") / residual_after(A, 10), 1, 2e-3);
    ck_assert_double_eq_tol(number_after(report, "  20: residual") / residual_after(A, 20), 1, 2e-3);
    ck_assert_double_lt(number_after(report, "true residual"), 2e-10);
    ck_assert_double_lt(number_after(report, "largest error"), 1e-8);
}

START_TEST(conjugate_gradients_agree_with_blas)
{
    assert_conjugate_gradients(ON_CORES(_i ? "TEGULA_TILE=128" : "TEGULA_TILE"));
}
END_TEST

START_TEST(conjugate_gradients_agree_with_blas_on_a_gpu)
{
    SKIP_WITHOUT_GPU();
    assert_conjugate_gradients(_i ? STRINGS("TEGULA_CORES=0", "TEGULA_TILE=128") : NULL);
}
END_TEST

START_TEST(conjugate_gradients_survive_an_exact_solution)
{
    const char *text =
        _i ? BANNER "coordinate complex hermitian\n2 2 2\n1 1 2 0\n2 2 4 0\n" : COORDINATE "2 2 2\n1 1 2\n2 2 4\n";
    const char *report = run_example_on("conjugate-gradients", save(text_bytes(text)), ON_CORES(NULL)).out;
    ck_assert_double_eq(number_after(report, "largest error"), 0);
}
END_TEST

START_TEST(conjugate_gradients_tell_of_a_missing_pivot)
{
    const char *path = save(text_bytes(BANNER "coordinate real symmetric\n2 2 2\n1 1 2\n2 1 1\n"));
    const program_result result = run_program(STRINGS(example_named("conjugate-gradients"), path), ON_CORES(NULL));
    assert_contains(result.err, "tg_spsm: ");
    ck_assert_int_eq(result.status, 1);
}
END_TEST

static const char *const definite[] = {"494_bus", "lund_a", "mhd1280b"};

START_TEST(conjugate_gradients_solve_collected_matrices)
{
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    const char *path = scratch_text("%s/%s.mtx", path_in_variable("TEGULA_TEST_MATRICES"), definite[_i]);
    const char *report = run_example_on("conjugate-gradients", path, ON_CORES(NULL)).out;
    ck_assert_double_lt(number_after(report, "true residual"), 2e-10);
}
END_TEST

static void assert_graph_attention(const char *const environment[])
{
    const double error = number_after(run_example("graph-attention", environment).out, "by at most");
    ck_assert(error > 0 && error < 1e-5);
}

START_TEST(graph_attention_agrees_with_plain_loops)
{
    assert_graph_attention(ON_CORES(_i ? "TEGULA_TILE=512" : "TEGULA_TILE"));
}
END_TEST

START_TEST(graph_attention_agrees_with_plain_loops_on_a_gpu)
{
    SKIP_WITHOUT_GPU();
    assert_graph_attention(_i ? STRINGS("TEGULA_CORES=0", "TEGULA_TILE=512") : NULL);
}
END_TEST

START_TEST(the_first_program_finds_its_solution)
{
    const char *report = run_example("solve", ON_CORES(_i ? "TEGULA_TILE=400" : "TEGULA_TILE")).out;
    ck_assert_double_lt(number_after(report, "off by"), 1e-11);
}
END_TEST

START_TEST(the_first_program_finds_its_solution_on_a_gpu)
{
    SKIP_WITHOUT_GPU();
    const char *report = run_example("solve", STRINGS("TEGULA_CORES=0", "TEGULA_TILE=400")).out;
    ck_assert_double_lt(number_after(report, "off by"), 1e-11);
}
END_TEST

START_TEST(four_ranks_find_their_solution)
{
#ifdef HAVE_MPI
    const program_result result = run_program(under_mpirun(4, STRINGS(example_named("solve-on-grid"))),
                                              mpirun_environment("CUDA_VISIBLE_DEVICES="));
    ck_assert_msg(result.status == 0 && !*result.err, "exit status %d: %.900s", result.status, result.err);
    ck_assert_double_lt(number_after(result.out, "off by"), 1e-11);
#else
    SKIP("this build has no MPI");
#endif
}
END_TEST

Suite *examples_suite(void)
{
    Suite *suite = suite_create("examples");
    add_loop_test(suite, a_gaussian_process_agrees_with_lapack, 2);
    add_loop_test(suite, a_gaussian_process_agrees_with_lapack_on_a_gpu, 2);
    add_loop_test(suite, a_self_consistent_field_agrees_with_lapack, 2);
    add_loop_test(suite, a_self_consistent_field_agrees_with_lapack_on_a_gpu, 2);
    add_loop_test(suite, a_muon_step_is_nearly_orthogonal, 2);
    add_loop_test(suite, a_muon_step_is_nearly_orthogonal_on_a_gpu, 2);
    add_loop_test(suite, conjugate_gradients_agree_with_blas, 2);
    add_loop_test(suite, conjugate_gradients_agree_with_blas_on_a_gpu, 2);
    add_loop_test(suite, conjugate_gradients_survive_an_exact_solution, 2);
    add_test(suite, conjugate_gradients_tell_of_a_missing_pivot);
    add_loop_test(suite, conjugate_gradients_solve_collected_matrices, COUNT(definite));
    add_loop_test(suite, graph_attention_agrees_with_plain_loops, 2);
    add_loop_test(suite, graph_attention_agrees_with_plain_loops_on_a_gpu, 2);
    add_loop_test(suite, the_first_program_finds_its_solution, 2);
    add_test(suite, the_first_program_finds_its_solution_on_a_gpu);
    add_test(suite, four_ranks_find_their_solution);
    add_block_tests(suite);
    add_page_tests(suite);
    return suite;
}

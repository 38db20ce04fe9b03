/* The programs of examples/, which are built beside the tests. */
#include "shell.h"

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

static program_result run_example(const char *name, const char *const environment[])
{
    const char *program = scratch_text("%s/%s", dirname(scratch_text("%s", test_program())), name);
    const program_result result = run_program(STRINGS(program), environment);
    ck_assert_msg(result.status == 0 && !*result.err, "exit status %d: %.900s", result.status, result.err);
    return result;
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

Suite *examples_suite(void)
{
    Suite *suite = suite_create("examples");
    add_loop_test(suite, a_gaussian_process_agrees_with_lapack, 2);
    add_loop_test(suite, a_gaussian_process_agrees_with_lapack_on_a_gpu, 2);
    add_loop_test(suite, a_self_consistent_field_agrees_with_lapack, 2);
    add_loop_test(suite, a_self_consistent_field_agrees_with_lapack_on_a_gpu, 2);
    add_loop_test(suite, a_muon_step_is_nearly_orthogonal, 2);
    add_loop_test(suite, a_muon_step_is_nearly_orthogonal_on_a_gpu, 2);
    return suite;
}

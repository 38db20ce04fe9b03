/* Fits a Gaussian process to samples of a function, with several length scales at once. For each it prints the
 * log-likelihood of the samples and a few predictions. */
#include <tegula.h>

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 1000, QUERIES = 3, MODELS = 4 };

typedef struct {
    tg_matrix x, y, queries;
} dataset;

typedef struct {
    double length, jitter;
    tg_matrix log_det, misfit; /* log det K and y^T K^-1 y */
    tg_matrix mean, explained; /* at each query, whose variance is 1 - explained */
} model;

static void must(tg_status status)
{
    if (status != TG_OK) {
        fprintf(stderr, "%s\n", tg_last_error()->message);
        exit(EXIT_FAILURE);
    }
}

static tg_matrix zeros(int64_t rows, int64_t cols)
{
    tg_matrix A;
    must(tg_create(NULL, &A, TG_DOUBLE, rows, cols));
    return A;
}

static tg_matrix column_of(double *values, int64_t count)
{
    tg_matrix A;
    must(tg_wrap(NULL, &A, TG_DOUBLE, count, 1, values, count));
    return A;
}

static double element(tg_matrix column, int64_t row)
{
    tg_scalar value;
    must(tg_element(column, row, 0, &value));
    return creal(value);
}

static void squared_exponential(const tg_tile *tile, const void *arg)
{
    const double *a = tile->by_row, *b = tile->by_col, length = *(const double *)arg;
    double *k = tile->data;
    for (int64_t j = 0; j < tile->cols; j++)
        for (int64_t i = 0; i < tile->rows; i++)
            k[i + j * tile->ld] = exp(-0.5 * pow((a[i] - b[j]) / length, 2));
}

/* K(i, j) is the covariance of the points a(i) and b(j). */
static void covariances(double length, tg_matrix a, tg_matrix b, tg_matrix K)
{
    const tg_generator kernel = {
        .cpu = squared_exponential, .arg = &length, .arg_size = sizeof length, .by_row = &a, .by_col = &b};
    must(tg_generate(NULL, &kernel, K));
}

/* Nothing here waits, not even to free what is still in use. If K proves indefinite, the results carry that failure. */
static void start_fit(const model *m, const dataset *data)
{
    tg_matrix K = zeros(SAMPLES, SAMPLES), cross = zeros(SAMPLES, QUERIES), weights = zeros(SAMPLES, 1), L;
    tg_factor *F;
    covariances(m->length, data->x, data->x, tg_lower(K));
    must(tg_shift(NULL, m->jitter, tg_lower(K)));
    must(tg_factorize(NULL, TG_CHOLESKY, TG_IN_PLACE, tg_lower(K), &F));

    must(tg_logdet(NULL, F, m->log_det, TG_NONE));
    must(tg_solve(NULL, F, TG_PLAIN, data->y, weights));
    must(tg_dot(NULL, data->y, weights, m->misfit));

    /* For a column k of cross, the mean is k^T K^-1 y and the variance 1 - |L^-1 k|^2. */
    covariances(m->length, data->x, data->queries, cross);
    must(tg_gemm(NULL, 1, tg_transpose(cross), weights, 0, m->mean));
    must(tg_factor_part(F, TG_PART_L, &L));
    must(tg_trsm(NULL, TG_LEFT, 1, L, cross));
    must(tg_dot(NULL, cross, cross, m->explained));

    tg_factor_free(F);
    tg_free(&K);
    tg_free(&cross);
    tg_free(&weights);
}

/* Gives whether it had to. The new fit overwrites the results, and with them their failure. */
static bool retry_if_indefinite(model *m, const dataset *data)
{
    if (tg_check(m->log_det) != TG_NOT_POSITIVE_DEFINITE)
        return false;
    m->jitter = fmax(10 * m->jitter, 1e-6);
    printf("length %g: %s; trying a jitter of %g\n", m->length, tg_last_error()->message, m->jitter);
    start_fit(m, data);
    return true;
}

static void print_fit(const model *m, const double *queries)
{
    const double log_likelihood = -0.5 * (element(m->misfit, 0) + element(m->log_det, 0) + SAMPLES * log(2 * M_PI));
    printf("\nlength %g, jitter %g: log-likelihood %.4f\n", m->length, m->jitter, log_likelihood);
    for (int q = 0; q < QUERIES; q++)
        printf("  at %6.3f: mean %10.7f, variance %.6e\n", queries[q], element(m->mean, q),
               1 - element(m->explained, q));
}

int main(void)
{
    double x[SAMPLES], y[SAMPLES], queries[QUERIES] = {2.505, 7.775, 10.25};
    for (int i = 0; i < SAMPLES; i++) {
        x[i] = 0.01 * i;
        y[i] = sin(x[i]) + 0.5 * cos(5 * x[i]);
    }
    dataset data = {column_of(x, SAMPLES), column_of(y, SAMPLES), column_of(queries, QUERIES)};

    const double lengths[MODELS] = {0.01, 0.1, 0.5, 1};
    model models[MODELS];
    for (int i = 0; i < MODELS; i++) {
        models[i] = (model){lengths[i], 0, zeros(1, 1), zeros(1, 1), zeros(QUERIES, 1), zeros(QUERIES, 1)};
        start_fit(&models[i], &data);
    }
    for (bool retried = true; retried;) {
        retried = false;
        for (int i = 0; i < MODELS; i++)
            retried |= retry_if_indefinite(&models[i], &data);
    }

    /* Freeing wrapped memory waits for its readers, and hands it back. */
    must(tg_free(&data.x));
    must(tg_free(&data.y));
    must(tg_free(&data.queries));
    for (model *m = models; m < models + MODELS; m++) {
        print_fit(m, queries);
        tg_free(&m->log_det);
        tg_free(&m->misfit);
        tg_free(&m->mean);
        tg_free(&m->explained);
    }
    must(tg_finalize());
    return EXIT_SUCCESS;
}

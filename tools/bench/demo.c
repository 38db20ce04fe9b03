/* Solves a generated positive definite system whose solution is all ones. */
#include "tools/bench/bench.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static void decay_with_distance(const tg_tile *tile, const void *arg)
{
    (void)arg;
    double *data = tile->data;
    for (int64_t j = 0; j < tile->cols; j++)
        for (int64_t i = 0; i < tile->rows; i++)
            data[j * tile->ld + i] = 1 / (1 + 0.1 * fabs((double)(tile->row + i - tile->col - j)));
}

static double norm_of(tg_matrix A)
{
    double value = 0;
    tg_matrix norm;
    must(tg_wrap(NULL, &norm, TG_DOUBLE, 1, 1, &value, 1));
    must(tg_norm(NULL, TG_NORM_INF, A, norm));
    must(tg_free(&norm));
    return value;
}

static tg_matrix zeros(int64_t rows, int64_t cols)
{
    tg_matrix A;
    must(tg_create(NULL, &A, TG_DOUBLE, rows, cols));
    return A;
}

static double time_solve(tg_context *ctx, tg_matrix A, tg_matrix b, tg_matrix L, tg_matrix x)
{
    must(tg_copy(NULL, tg_lower(A), tg_lower(L)));
    must(tg_copy(NULL, b, x));
    must(tg_wait(NULL));
    const double start = seconds();
    must(tg_potrf(ctx, tg_lower(L)));
    must(tg_potrs(ctx, tg_lower(L), x));
    must(tg_check(x));
    return seconds() - start;
}

int run_demo(void)
{
    const int64_t n = uses_gpu() ? 16384 : 4096;
    tg_matrix A = zeros(n, n), L = zeros(n, n), b = zeros(n, 1), x = zeros(n, 1);
    must(tg_generate(NULL, &(tg_generator){.cpu = decay_with_distance}, A));
    must(tg_laset(NULL, 1, 1, x));
    must(tg_gemm(NULL, 1, A, x, 0, b));

    tg_context *timed = NULL;
    must(tg_context_create(&timed));
    time_solve(NULL, A, b, L, x);
    const double time = time_solve(timed, A, b, L, x), size = norm_of(A) * norm_of(x) + norm_of(b);
    must(tg_gemm(NULL, -1, A, x, 1, b));
    const double error = norm_of(b) / size;

    printf("Solved a positive definite system of order %" PRId64 " by Cholesky, in double precision.\n", n);
    printf("backward error  %.1e\n", error);
    printf("rate            %.1f GFLOP/s (%.1f ms)\n", pow((double)n, 3) / 3 / time / 1e9, 1e3 * time);
    printf("tasks           %" PRId64 " on CPU cores, %" PRId64 " on GPUs\n", tg_count(timed, TG_TASKS_ON_CPU),
           tg_count(timed, TG_TASKS_ON_GPU));

    tg_context_free(timed);
    must(tg_free(&A));
    must(tg_free(&L));
    must(tg_free(&b));
    must(tg_free(&x));
    return error < 30 * (double)n * DBL_EPSILON ? 0 : 1;
}

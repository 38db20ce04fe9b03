/* The loops that a user would write, which sources.am compiles at -O3. SpMV is set against a triad over as many bytes
 * as plain CSR and the two vectors have, counted as STREAM does. */
#include "tools/bench/sparse/sparse.h"

#include <stdlib.h>

static problem held;
static double *triad_arrays;
static int64_t triad_length;

static void triad(int64_t length, double *restrict a, const double *restrict b, const double *restrict c)
{
#pragma omp parallel for
    for (int64_t i = 0; i < length; i++)
        a[i] = b[i] + 3 * c[i];
}

static void spmm(structure S, int64_t width, const float *values, const float *X, float *Z)
{
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t row = 0; row < S.order; row++) {
        float *restrict z = Z + row * width;
        for (int64_t k = 0; k < width; k++)
            z[k] = 0;
        for (int64_t e = S.offsets[row]; e < S.offsets[row + 1]; e++) {
            const float value = values[e], *restrict x = X + S.columns[e] * width;
            for (int64_t k = 0; k < width; k++)
                z[k] += value * x[k];
        }
    }
}

static void sddmm(structure S, int64_t width, const float *A, const float *B, float *values)
{
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t row = 0; row < S.order; row++) {
        for (int64_t e = S.offsets[row]; e < S.offsets[row + 1]; e++) {
            const float *a = A + row * width, *b = B + S.columns[e] * width;
            float sum = 0;
            for (int64_t k = 0; k < width; k++)
                sum += a[k] * b[k];
            values[e] = sum;
        }
    }
}

static int variants(const problem *p)
{
    return p->use == TG_FOR_SPMV || (p->type == TG_FLOAT && !p->by_columns);
}

static bool open_peer(const problem *p, int index, variant *opened)
{
    (void)index;
    held = *p;
    if (p->use != TG_FOR_SPMV) {
        *opened = (variant){.name = "OpenMP"};
        return true;
    }
    const int64_t bytes = 12 * p->S.entries + 4 * (p->S.order + 1) + 16 * p->S.order;
    triad_length = bytes / 24;
    triad_arrays = on_host.allocate((size_t)bytes);
    for (int i = 0; i < 3; i++)
        on_host.randomize(TG_DOUBLE, triad_arrays + i * triad_length, triad_length, 0);
    *opened = (variant){"triad", .is_yardstick = true};
    return true;
}

static bool run(int calls)
{
    for (int i = 0; i < calls; i++) {
        if (held.use == TG_FOR_SPMV)
            triad(triad_length, triad_arrays, triad_arrays + triad_length, triad_arrays + 2 * triad_length);
        else if (held.use == TG_FOR_SPMM)
            spmm(held.S, held.width, held.values, held.X, held.Z);
        else
            sddmm(held.S, held.width, held.Z, held.X, held.values);
    }
    return true;
}

static void close_peer(void)
{
    free(triad_arrays);
    triad_arrays = NULL;
}

const sparse_peer openmp_peer = {variants, open_peer, run, close_peer};

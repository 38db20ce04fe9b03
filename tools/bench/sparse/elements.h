/* Making and checking a problem, one element at a time, so that the host and a GPU do it alike. */
#ifndef BENCH_SPARSE_ELEMENTS_H
#define BENCH_SPARSE_ELEMENTS_H

#include "tools/bench/sparse/problem.h"

#include <float.h>
#include <math.h>

#ifdef __CUDACC__
#define ANYWHERE static inline __host__ __device__
#else
#define ANYWHERE static inline
#endif

ANYWHERE uint64_t random_bits(uint64_t seed, int64_t index)
{
    uint64_t bits = ((uint64_t)index + (seed << 36) + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* Between -1 and 1. Halves have a random sign and fraction, and are at least 1/4 in size. */
ANYWHERE void randomize_element(tg_type type, void *data, uint64_t seed, int64_t i)
{
    const uint64_t bits = random_bits(seed, i);
    const double value = (double)(int64_t)(bits >> 11) * 0x1p-52 - 1;
    if (type == TG_DOUBLE)
        ((double *)data)[i] = value;
    else if (type == TG_FLOAT)
        ((float *)data)[i] = (float)value;
    else
        ((uint16_t *)data)[i] = (uint16_t)((bits & 0x87FF) + 0x3400);
}

ANYWHERE double element_of(tg_type type, const void *data, int64_t i)
{
    if (type == TG_DOUBLE)
        return ((const double *)data)[i];
    if (type == TG_FLOAT)
        return ((const float *)data)[i];
    const int bits = ((const uint16_t *)data)[i], exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent ? (double)((int64_t)(fraction + 1024) << exponent) * 0x1p-25 : fraction * 0x1p-24;
    return bits >> 15 ? -size : size;
}

/* Of random doubles. A solve gets a dominant diagonal, and a chain of products rows that keep a vector's size. */
ANYWHERE void condition_row(const problem *p, int64_t row)
{
    double *values = (double *)p->values;
    const int32_t first = p->S.offsets[row], end = p->S.offsets[row + 1];
    const double factor = sqrt(3.0 / (end - first));
    for (int32_t e = first; e < end; e++) {
        if (p->use == TG_FOR_SPMV)
            values[e] *= factor;
        else if (p->S.columns[e] == row)
            values[e] = end - first;
    }
}

ANYWHERE void *results_of(const problem *p)
{
    return p->use == TG_FOR_SDDMM ? p->values : p->Z;
}

/* One result from each of so many equal stretches, the first and the last result among them. */
ANYWHERE int64_t sampled_result(const problem *p, int64_t sample, int64_t samples)
{
    const int64_t results = p->use == TG_FOR_SDDMM ? p->S.entries : p->S.order * p->width;
    const int64_t first = sample * results / samples, length = (sample + 1) * results / samples - first;
    if (sample == samples - 1)
        return results - 1;
    return sample == 0 || length == 0 ? first : first + (int64_t)(random_bits(0, sample) % (uint64_t)length);
}

/* Or the last run's result would pass for the next one's. Not by a NaN, which a peer may multiply by a beta of 0. */
ANYWHERE void spoil_result(const problem *p, int64_t i)
{
    if (p->type == TG_DOUBLE)
        ((double *)results_of(p))[i] = 1e300;
    else if (p->type == TG_FLOAT)
        ((float *)results_of(p))[i] = 1e30F;
    else
        ((uint16_t *)results_of(p))[i] = 0x7000;
}

ANYWHERE double dense_element(const problem *p, const void *data, int64_t row, int64_t col)
{
    return element_of(p->type, data, p->by_columns ? col * p->S.order + row : row * p->width + col);
}

typedef struct {
    double sum, size;
} terms;

ANYWHERE void add_term(terms *t, double term)
{
    t->sum += term;
    t->size += fabs(term);
}

ANYWHERE int64_t row_holding(const structure *S, int64_t index)
{
    int64_t low = 0, high = S->order / S->block;
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        if (S->offsets[middle] <= index)
            low = middle;
        else
            high = middle;
    }
    return low;
}

ANYWHERE terms residual_of_entry(const problem *p, int64_t entry)
{
    const int64_t block = p->S.block, index = entry / (block * block);
    const int64_t row = row_holding(&p->S, index) * block + entry / block % block;
    const int64_t col = p->S.columns[index] * block + entry % block;
    terms t = {-element_of(p->type, p->values, entry), 0};
    for (int64_t k = 0; k < p->width; k++)
        add_term(&t, element_of(p->type, p->Z, row * p->width + k) * dense_element(p, p->X, col, k));
    return t;
}

ANYWHERE terms residual_of_element(const problem *p, int64_t i)
{
    const int64_t row = p->by_columns ? i % p->S.order : i / p->width;
    const int64_t col = p->by_columns ? i / p->S.order : i % p->width;
    const bool solves = p->use == TG_FOR_SPSM;
    terms t = {-element_of(p->type, solves ? p->X : p->Z, i), 0};
    for (int64_t e = p->S.offsets[row]; e < p->S.offsets[row + 1] && (!solves || p->S.columns[e] <= row); e++)
        add_term(&t, element_of(p->type, p->values, e) * dense_element(p, solves ? p->Z : p->X, p->S.columns[e], col));
    return t;
}

/* Over the sum of the sizes of its terms. Infinite for a NaN. */
ANYWHERE double error_of_result(const problem *p, int64_t i)
{
    const terms t = p->use == TG_FOR_SDDMM ? residual_of_entry(p, i) : residual_of_element(p, i);
    const double error = fabs(t.sum) / (t.size + DBL_MIN);
    return error >= 0 ? error : HUGE_VAL;
}

#endif

/* Checks on the host go by plain loops: BLAS's threads would go on spinning during the next run. */
#ifndef BENCH_LOOPS_H
#define BENCH_LOOPS_H

#include <stdint.h>

static inline void add_multiple(double factor, const double *column, int64_t first, int64_t end, double *y)
{
    for (int64_t i = first; i < end; i++)
        y[i] += factor * column[i];
}

static inline double dot(const double *x, const double *y, int64_t first, int64_t end)
{
    double sum = 0;
    for (int64_t i = first; i < end; i++)
        sum += x[i] * y[i];
    return sum;
}

#endif

/* The functions of elements.h over whole arrays, on the default stream. */
#ifndef BENCH_SPARSE_DEVICE_H
#define BENCH_SPARSE_DEVICE_H

#include "tools/bench/sparse/problem.h"

#ifdef __cplusplus
extern "C" {
#endif

void launch_randomize(tg_type type, void *data, int64_t count, uint64_t seed);
void launch_condition(const problem *p);
void launch_spoil(const problem *p);
/* Raises *largest to the largest error of a sample. */
void launch_check(const problem *p, double *largest);
/* The quotient and then its negative, since cuBLAS has no arithmetic on scalars. */
void launch_quotient(const double *dividend, const double *divisor, double *both);

#ifdef __cplusplus
}
#endif
#endif

/* The choices that these tasks and their kernels share. */
#ifndef CODELETS_FACTORS_KINDS_H
#define CODELETS_FACTORS_KINDS_H

#include <stdint.h>

/* What a column stands for: a triangle by its diagonal, a permutation by its pivots, or reflectors by their tau. */
typedef enum { OF_TRIANGLE, OF_SWAPS, OF_REFLECTORS } determinant_kind;

/* The steps of Hager's method. After each but the last, the columns of X are solved for: with the adjoint after
 * TAKE_SIGNS, and otherwise with the matrix. */
typedef enum { START_PROBES, TAKE_SIGNS, TAKE_PEAKS, END_PROBES } probing_step;

/* Of the first `count` singular values, it keeps those above both bounds, and damps them by Tikhonov's lambda. */
typedef struct {
    int64_t count;
    double threshold, share_of_largest, lambda;
} value_filter;

#endif

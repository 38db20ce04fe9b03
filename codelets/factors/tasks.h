/* What is read off a factorization. These run on the host, and take columns that lie in one tile. */
#ifndef CODELETS_FACTORS_TASKS_H
#define CODELETS_FACTORS_TASKS_H

#include "runtime/call.h"

/* Fails the call with TG_SINGULAR at the first zero. */
void task_check_nonzero(call *c, view x);

/* Both are 1 x 1. The sign is a double or a complex double, and the logarithm a double. */
typedef struct {
    view log_magnitude, sign;
} determinant;

/* What a column stands for: a triangle by its diagonal, a permutation by its pivots, or reflectors by their tau. */
typedef enum { OF_TRIANGLE, OF_SWAPS, OF_REFLECTORS } determinant_kind;

/* Multiplies the product by the determinant of that. */
void task_extend_determinant(call *c, determinant_kind kind, view x, determinant product);

/* The steps of Hager's method. After each but the last, the columns of X are solved for: with the adjoint after
 * TAKE_SIGNS, and otherwise with the matrix. */
typedef enum { START_PROBES, TAKE_SIGNS, TAKE_PEAKS, END_PROBES } probing_step;
enum { PROBES = 2 };

/* norm is the matrix's 1-norm, and rcond the least reciprocal condition found so far. Both are 1 x 1 doubles. */
void task_probe(call *c, probing_step step, view norm, view X, view rcond);

#endif

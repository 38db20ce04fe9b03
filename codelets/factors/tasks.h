/* What is read off a factorization. These take columns that lie in one tile. */
#ifndef CODELETS_FACTORS_TASKS_H
#define CODELETS_FACTORS_TASKS_H

#include "codelets/factors/kinds.h"
#include "runtime/call.h"

/* Fails the call with TG_SINGULAR at the first zero. */
void task_check_nonzero(call *c, view x);

/* Plain tiles of one column each: R's diagonal, the lengths of its columns in double, and R^-1 z for a z of length 1.
 * It fails if a column is within `least_sine` of the span of those before it, or if, with columns of length 1, that
 * solution shows a singular value below `least_value`. */
void task_check_rank(call *c, double least_sine, double least_value, view diagonal, view lengths, view solution);

/* Both are 1 x 1. The sign is a double or a complex double, and the logarithm a double. */
typedef struct {
    view log_magnitude, sign;
} determinant;

/* Multiplies the product by the determinant of that. */
void task_extend_determinant(call *c, determinant_kind kind, view x, determinant product);

/* `divisors` is a column of doubles, which gets infinities for the values that are left out. `count`, a double, gets
 * the number of the others. */
void task_filter_values(call *c, value_filter filter, view values, view divisors, view count);

enum { PROBES = 2 };

/* norm is the matrix's 1-norm, and rcond the least reciprocal condition found so far. Both are 1 x 1 doubles. */
void task_probe(call *c, probing_step step, view norm, view X, view rcond);

#endif

/* How close a matrix is to a singular one. */
#ifndef TOOLS_TEGULA_CONDITION_H
#define TOOLS_TEGULA_CONDITION_H

#include "tools/tegula/dense.h"
#include "tools/tegula/methods.h"

/* For all ranks; the leader gets a lower bound, and nearly always a close one, of the condition number in the 1-norm
 * that A has once its rows and columns are scaled. It may be infinite. Tells its own failure. */
bool estimate_condition(const dense *A, const factorization *f, double *condition);

#endif

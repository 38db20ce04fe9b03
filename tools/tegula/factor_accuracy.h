/* How good the factors of an SVD or a polar decomposition are, by plain BLAS in double precision. */
#ifndef TOOLS_TEGULA_FACTOR_ACCURACY_H
#define TOOLS_TEGULA_FACTOR_ACCURACY_H

#include "tools/tegula/dense.h"

/* Both raise *worst to what they find in the checked vectors, and tell their own failure. */

/* The distance of an element of F^H F, or for a wide F of F F^H, from 0 or 1. */
bool measure_orthogonality(const dense *F, double *worst);
/* The length of a column of A - U diag(s) R, over that of A's longest. With a NULL s it is A - U R. */
bool measure_product(const dense *A, const dense *U, const dense *s, const dense *R, double *worst);

#endif

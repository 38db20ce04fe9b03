/* Level-3 BLAS, for composing larger algorithms. */
#ifndef ALGORITHMS_BLAS_BLAS_H
#define ALGORITHMS_BLAS_BLAS_H

#include "runtime/call.h"

/* A has at least one column. */
void gemm(call *c, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C);
/* C is a lower triangle, and A has at least one column. */
void herk(call *c, double alpha, tiles A, double beta, tiles C);
/* B = alpha A^-1 B. */
void trsm(call *c, tg_scalar alpha, tiles A, tiles B);

/* What is left of a BLAS routine when its product is zero: C = beta C, on an argument in any tiling. */
void scale_output(call *c, tg_scalar beta, view C, bool is_hermitian);

#endif

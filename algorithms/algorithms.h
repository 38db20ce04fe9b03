/* The inner algorithms, for composing larger ones. They take tiles that line up, and check nothing. */
#ifndef ALGORITHMS_ALGORITHMS_H
#define ALGORITHMS_ALGORITHMS_H

#include "codelets/codelets.h"
#include "runtime/conform.h"
#include "runtime/plan.h"
#include "runtime/require.h"
#include "runtime/schedule.h"

/* A has at least one column. */
void gemm(call *c, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C);
/* C is a lower triangle, and A has at least one column. */
void herk(call *c, double alpha, tiles A, double beta, tiles C);
/* B = alpha A^-1 B. */
void trsm(call *c, tg_scalar alpha, tiles A, tiles B);
/* These take a lower triangle. */
void potrf(call *c, tiles A);
void potrs(call *c, tiles L, tiles B);

/* What is left of a BLAS routine when its product is zero: C = beta C, on an argument in any tiling. */
void scale_output(call *c, tg_scalar beta, view C, bool is_hermitian);

#endif

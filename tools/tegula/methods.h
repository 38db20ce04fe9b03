/* The ways to solve a square system. */
#ifndef TOOLS_TEGULA_METHODS_H
#define TOOLS_TEGULA_METHODS_H

#include "tegula.h"

typedef enum { CHOLESKY, LU } solve_method;

/* A, and then its factors. */
typedef struct {
    solve_method method;
    tg_matrix A, pivots;
} factorization;

/* NULL past the last. */
const char *method_name(int index);

/* Neither waits. The caller frees the pivots. */
tg_status factor(tg_context *ctx, factorization *f);
/* op is TG_PLAIN or TG_ADJOINT. */
tg_status apply_inverse(tg_context *ctx, const factorization *f, tg_op op, tg_matrix B);

#endif

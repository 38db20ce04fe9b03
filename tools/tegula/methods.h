/* The ways to solve a system. */
#ifndef TOOLS_TEGULA_METHODS_H
#define TOOLS_TEGULA_METHODS_H

#include "tegula.h"

/* Those that the command offers, and NULL past the last. */
const char *method_choice(int index);
tg_method method_at(int index);
const char *method_name(tg_method method);

/* Does not wait. A holds the factors, and the caller frees *F, after a failure too. */
tg_status factor_and_solve(tg_context *ctx, tg_method method, tg_matrix A, tg_matrix B, tg_matrix X, tg_factor **F);
/* For all ranks. It may be infinite. Tells its own failure. */
bool estimate_condition(const tg_factor *F, double *condition);
/* Likewise for an SVD, of the singular values that a solve keeps. */
bool find_rank_and_condition(const tg_factor *F, int64_t *rank, double *condition);

#endif

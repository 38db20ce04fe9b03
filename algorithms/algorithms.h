/* What every routine is written with. The inner algorithms take tiles that line up, and check nothing. */
#ifndef ALGORITHMS_ALGORITHMS_H
#define ALGORITHMS_ALGORITHMS_H

#include "algorithms/blas/blas.h"
#include "algorithms/blas/partial_sums.h"
#include "codelets/codelets.h"
#include "runtime/conform.h"
#include "runtime/plan.h"
#include "runtime/require.h"
#include "runtime/schedule.h"

/* In any tiling. */
void laset(call *c, tg_scalar off_diagonal, tg_scalar diagonal, view A);
/* Likewise. It returns a double. */
view norm_by_columns(call *c, column_measure of_columns, column_measure of_all, view A);
/* Of the lower triangle of a Hermitian matrix. */
void clear_imaginary_diagonal(call *c, tiles A);

#endif

/* The reduction of a Hermitian matrix to a tridiagonal one, and the way back for its eigenvectors. */
#ifndef CODELETS_EIGEN_TASKS_H
#define CODELETS_EIGEN_TASKS_H

#include "codelets/eigen/band.h"
#include "runtime/call.h"

/* `largest` is a double, the largest magnitude in the matrix that A is part of. If that is not finite, A is zeroed. */
void task_normalize(call *c, view largest, view A);
/* Singular values come negated, as eigenvalues, and those that rounding has given the wrong sign become zeros. */
typedef enum { EIGENVALUES, SINGULAR_VALUES, OTHER_RESULT } result_kind;
/* Undoes that. An element that the type cannot hold fails the call, with an index past the matrix's order. */
void task_restore_scale(call *c, result_kind kind, view largest, tg_type result_type, int64_t order, view A);

/* All of syevd for a lower triangle, which is only read. Z may overlap it, or be without storage. */
void task_syevd(call *c, view A, bool is_input, int64_t first, view w, view Z);

/* These take plain tiles, and T holds its zeros. */

/* M = -T^H S T / 2, where the terms add up to S = V^H A V. */
void task_weigh_reflectors(call *c, const view terms[], int count, view T, view M);
/* P starts with some rows of V, and becomes [V W V]. So one product of two parts of it is V W^H + W V^H. */
void task_pair_reflectors(call *c, view Y, view T, view M, view P);

/* A starts at (row, col) of a lower triangle, which has so many diagonals below the main one. */
void task_gather_band(call *c, view A, int64_t row, int64_t col, int64_t width, view band);
/* `reflectors` may be without storage. */
void task_chase(call *c, int64_t order, sweep_batch batch, view band, view reflectors);

/* A slab is a plain tile of whole columns, followed by zeros up to a multiple of BAND rows. */
void task_apply_sweeps(call *c, sweep_batch batch, bool adjoint_of_q, view reflectors, view slab);
/* Z = (I - V T V^H) Z, for a V that holds its ones and zeros. T may be an adjoint. */
void task_reflect_slab(call *c, view V, view T, view Z);

#endif

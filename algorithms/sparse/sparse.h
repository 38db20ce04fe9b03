/* What the sparse routines share. Each names its sparse matrix first, so that the call is on that matrix's grid. */
#ifndef ALGORITHMS_SPARSE_SPARSE_H
#define ALGORITHMS_SPARSE_SPARSE_H

#include "algorithms/algorithms.h"
#include "codelets/sparse/tasks.h"
#include "runtime/grid/row_sets.h"

/* ---- Arguments ---- */

/* A sparse matrix that is no tg_diagonal. With STORED_DIAGONAL it is an output. */
bool require_sparse(call *c, int position, tg_matrix S, unsigned needs);
/* An output whose members, if it is a batch, do not overlap. */
bool require_members_apart(call *c, int position, const char *name, tg_matrix A);
/* An input that is shared, or a batch as long as the output. */
bool require_batch_like(call *c, int position, const char *name, tg_matrix A, tg_matrix output);

/* call_use for a dense operand, which may get a stand-in. */
view_batch use_dense(call *c, view_batch A, access_mode mode);
/* One that is no batch is shared by all. */
view member_or_shared(view_batch A, int64_t index);

/* ---- On a grid. Without one, a rank has all rows and needs all. ---- */

/* The rows of a dense operand that go with the ranks' own rows of the stored matrix, or with the columns they need. */
row_sets own_rows_of(sparse_view S, const call *c);
row_sets needed_rows_of(sparse_view S, const call *c);
row_sets only_for(row_sets sets, int rank);
/* A local temporary for this rank's set, by rows, with the members one below another. */
view_batch room_for(call *c, sparse_view S, row_sets sets, tg_type type, int64_t cols, int64_t members);
/* The same, with those rows of A. */
view_batch fetched(call *c, sparse_view S, row_sets sets, view_batch A);

/* ---- Inner algorithms ---- */

/* Z = alpha S X + beta Y, on local matrices. */
void multiply_rows(call *c, tg_scalar alpha, sparse_rows S, int64_t member_of_S, view X, tg_scalar beta, view Y,
                   view Z);
/* The same for dense operands that are too large for a GPU, as the first tells. The second is their use_dense, and the
 * third cuts a temporary alike. */
bool needs_slabs(const call *c, sparse_rows S, view X, view Y, view Z);
view_batch use_dense_in_runs(call *c, view_batch A, access_mode mode);
void cut_in_runs(call *c, view unused);
void multiply_in_slabs(call *c, tg_scalar alpha, sparse_rows S, int64_t member_of_S, view X, tg_scalar beta, view Y,
                       view Z);
/* The forms that the routines use. On a grid a solve takes two: its own square by levels, and what lies beside that. */
selection selection_to_solve(const call *c, look seen);
selection selection_beside_solve(look seen);

/* tg_copy, where either is sparse. */
void copy_sparse(call *c, tg_matrix A, tg_matrix B);

#endif

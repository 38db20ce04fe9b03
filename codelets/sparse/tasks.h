/* Tasks on the row blocks of a sparse matrix. Their dense operands are local, and may lie in any number of tiles. They
 * have all the rows and columns that go with the form, of which a task takes those of its block. */
#ifndef CODELETS_SPARSE_TASKS_H
#define CODELETS_SPARSE_TASKS_H

#include "runtime/sparse/values.h"

/* Z = alpha S X + beta Y, with one member of S. Y may be Z. */
void task_sparse_product(call *c, tg_scalar alpha, sparse_rows S, int64_t block, int64_t member_of_S, view X,
                         tg_scalar beta, view Y, view Z);
/* S = alpha A B^T + beta S. */
void task_sample(call *c, tg_scalar alpha, view_batch A, view_batch B, tg_scalar beta, sparse_rows S, int64_t block);
void task_softmax(call *c, sparse_rows S, int64_t block);
/* Y = alpha S^-1 X, with all the blocks of a form by levels. X may be Y. A failure counts its row after first_row. */
void task_sparse_solve(call *c, tg_scalar alpha, sparse_rows S, int64_t first_row, view X, view Y);

typedef enum { ADD_TO_DENSE, ADD_TO_COLUMN, TAKE_FROM_COLUMN } entry_move;

/* A is one tile, which starts at (row, col) of the form and lies within the block's rows. A column stands for all
 * columns: it goes to the first entry of each row, and the others become zeros. */
void task_move_entries(call *c, entry_move how, sparse_rows S, int64_t block, int64_t row, int64_t col, view A);
/* Brings the block to where its tasks will run. */
void task_prefetch_block(call *c, sparse_rows S, int64_t block, bool for_vectors);

#endif

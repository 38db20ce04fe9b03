/* All of LU's swaps on a few columns, in one task. A pivot that LAPACK could not have made counts as no swap. */
#ifndef CODELETS_SOLVERS_THIN_SWAPS_H
#define CODELETS_SOLVERS_THIN_SWAPS_H

#include "codelets/solvers/move_rows.h"
#include "runtime/moves.h"

/* Its blocks lie one below another. */
typedef struct {
    int element_size;
    row_block blocks[BLOCKS_AT_ONCE];
} block_column;

typedef struct {
    block_column pivots, B;
    int rows, cols;
    direction way;
} swap_list;

HOST_AND_GPU char *element_of(const block_column *A, int row, int col)
{
    const row_block *b = A->blocks;
    while (row - b->first_row >= b->rows)
        b++;
    return b->data + (row - b->first_row) * b->row_step + col * b->col_step;
}

enum { UNSOUND = -1 };

HOST_AND_GPU int partner_of(const swap_list *l, int row)
{
    const void *stored = element_of(&l->pivots, row, 0);
    const int64_t pivot =
        l->pivots.element_size == sizeof(int32_t) ? *(const int32_t *)stored : *(const int64_t *)stored;
    return pivot > row && pivot <= l->rows ? (int)(pivot - 1) : UNSOUND;
}

C_LINKAGE void launch_thin_swaps(job *j, const swap_list *l);

#endif

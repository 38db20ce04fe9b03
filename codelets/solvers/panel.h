/* LU of a column of tiles. A recursion leaves most of the work to GEMM, and a few columns at a time to the leaves. */
#ifndef CODELETS_SOLVERS_PANEL_H
#define CODELETS_SOLVERS_PANEL_H

#include "runtime/job.h"

/* The first block has a row for each pivot. None is transposed. */
typedef struct {
    job *j;
    const operand *blocks;
    int block_count, rows, cols;
    int32_t *pivots; /* NULL for no pivoting */
    int first_row;   /* of the panel, in the matrix that the pivots count in */
    void *mailbox;   /* on a GPU */
} panel;

/* A leaf factors `count` columns from `first`, and sets the job's info. On a core it swaps within those columns. */
enum { CPU_LEAF = 8 };
void factor_leaf_on_cpu(const panel *p, int first, int count);
/* Makes the swaps of a range of pivots in other columns. On a GPU the leaves have, so it does nothing. */
void swap_on_cpu(const panel *p, int first_pivot, int end_pivot, int first_col, int end_col);

/* Once for each GPU. False if CUDA has failed. */
C_LINKAGE bool prepare_panels(void);
/* On a GPU the panel is one block. A leaf also solves for its rows of U up to column `end`. */
C_LINKAGE bool open_mailbox(panel *p);
C_LINKAGE int widest_gpu_leaf(const panel *p, int first);
C_LINKAGE void launch_leaf(const panel *p, int first, int count, int end);

#endif

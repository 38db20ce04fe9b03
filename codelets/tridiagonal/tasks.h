/* Divide and conquer on a real tridiagonal matrix, T, whose norm is near 1 or 0. T is a tile of doubles, with the
 * diagonal in one column and what lies below it in the other. Tables are tiles of as many rows. */
#ifndef CODELETS_TRIDIAGONAL_TASKS_H
#define CODELETS_TRIDIAGONAL_TASKS_H

#include "codelets/tridiagonal/tree.h"
#include "runtime/call.h"

/* `vectors` has LARGEST_LEAF columns of doubles, and gets each leaf's in its rows. */
void task_solve_leaves(call *c, level leaves, view T, view vectors, view table_of_leaves);

typedef struct {
    level level;
    view T, children, own;
} merge_tables;

/* `result` gets the phase's fields from a row on, or for all rows unless it is done by rows. It may be part of `own`.
 */
void task_merge(call *c, merge_phase phase, merge_tables tables, int64_t first_row, view result);

/* X is a plain real tile with all the rows. It starts as the columns of the top node's U that `slots` lists. */
void task_start_vectors(call *c, view top_table, view slots, view X);
/* X = U X in the rows of each node. */
void task_apply_merges(call *c, level l, view table_of_level, view X);
void task_apply_leaves(call *c, level leaves, view vectors, view X);

/* A plain real tile with all the rows. In those of each node of a level it has that node's vectors from `first` on. */
typedef struct {
    view columns;
    int64_t first;
} stacked_vectors;

/* Adds to a level's vectors what they take from some of the level below. The first source overwrites. The top's are
 * those that `slots` lists, which elsewhere has no storage. */
void task_extend_vectors(call *c, level l, view table_of_level, view slots, stacked_vectors source,
                         stacked_vectors target);

#endif

/* Moves sets of rows between a dense matrix on a grid, in any layout, and the ranks that work on them. A rank keeps its
 * set side by side in a local matrix. It exchanges one message with each rank that holds some of them. Not for dry
 * runs.
 */
#ifndef RUNTIME_GRID_ROW_SETS_H
#define RUNTIME_GRID_ROW_SETS_H

#include "runtime/sparse/pattern.h"

/* Only the ranks from `first` to `end` have a set. */
typedef struct {
    const row_set *of_ranks;
    int first, end;
} row_sets;

void fetch_rows(call *c, row_sets sets, view A, view own);
/* A is not replicated. Sets that overlap are added in the order of the ranks. */
void return_rows(call *c, row_sets sets, bool adds, view own, view A);
/* Where it lies, whatever its tiles. */
void scale_in_place(call *c, tg_scalar factor, view A);
/* Between local matrices: the rows of `packed` become those of A that are in the set. */
void spread_rows(call *c, row_set set, view packed, view A);

#endif

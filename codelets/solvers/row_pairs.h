/* Moves elements between pairs of rows, on a core. */
#ifndef CODELETS_SOLVERS_ROW_PAIRS_H
#define CODELETS_SOLVERS_ROW_PAIRS_H

#include "codelets/solvers/move_rows.h"

enum { PAIRS_AT_ONCE = 512 };

typedef struct {
    traffic_kind kind;
    int element_size, count;
    int64_t tile_step;
    row_pair pairs[PAIRS_AT_ONCE];
} pair_list;

/* Within each column, the pairs go in order. */
void move_pairs(const pair_list *l, int first_col, int end_col);

#endif

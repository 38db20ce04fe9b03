/* Products that ranks compute for a tile of another. Each adds up its own, and their sum reaches the tile when that is
 * next needed. */
#ifndef RUNTIME_GRID_SUMS_H
#define RUNTIME_GRID_SUMS_H

#include "runtime/grid/placed.h"

/* Where that rank adds what is meant for the tile A. */
view partial_sum(call *c, view A, addition kind, int rank);
/* Adds up what is pending for the tile under A, unless it is meant for `spared`. */
void settle_sum(call *c, view A, bool is_spared);
void settle_all_sums(call *c);

#endif

/* Factorizations and their solves, for composing larger algorithms. */
#ifndef ALGORITHMS_SOLVERS_SOLVERS_H
#define ALGORITHMS_SOLVERS_SOLVERS_H

#include "algorithms/algorithms.h"
#include "runtime/rows.h"

/* These take a lower triangle. */
void potrf(call *c, tiles A);
void potrs(call *c, tiles L, tiles B);

/* pivots is in any tiling, as from as_it_lies, or has no storage for no pivoting. */
void getrf(call *c, tiles A, view pivots);
void getrs(call *c, tg_op op, tiles LU, view pivots, tiles B);

void apply_pivots(call *c, view pivots, direction way, tiles B);
/* Panels look for NaN and infinities in their own columns. In the other columns of a wide matrix, those reach the last
 * row. */
void check_last_row(call *c, view A);

/* For an argument that may be TG_NONE. */
bool require_pivots(call *c, int position, tg_matrix pivots, int64_t count, unsigned needs);
view pivots_as_they_lie(call *c, tg_matrix pivots, access_mode mode);
/* Room for those of a tile row, on the rank that has the tile. */
view tile_of_pivots(call *c, view beside, int64_t count);

#endif

/* Applies pivots to the rows of a matrix. Between ranks, only the rows that move travel. */
#ifndef RUNTIME_ROWS_H
#define RUNTIME_ROWS_H

#include "runtime/call.h"
#include "runtime/moves.h"

typedef struct {
    view table;
    row_layout layout;
} row_moves;

/* For the pivots of tile row k of A, which are one int32 tile. */
row_moves find_moves(call *c, view pivots, tiles A, int64_t k);
/* In tile column j of the same A. BACKWARD undoes FORWARD. Zeroed moves do nothing. */
void move_rows(call *c, row_moves moves, direction way, tiles A, int64_t j);

#endif

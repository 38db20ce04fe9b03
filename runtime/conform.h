/* Gives a call its operands in the tiling that it asks for: as they are, retiled, or through a temporary. */
#ifndef RUNTIME_CONFORM_H
#define RUNTIME_CONFORM_H

#include "runtime/call.h"

tiles conform(call *c, view A, access_mode mode, int64_t nb);
/* The same for a view that the call reads and leaves undefined, so a temporary is not copied back. */
tiles conform_to_destroy(call *c, view A, int64_t nb);
void copy_back_stand_ins(call *c);

/* For work by element, which takes a view in whatever tiling its storage has. It may get a stand-in. */
view as_tiled(call *c, view A, access_mode mode);
/* The same for costly work, which no storage is left whole for. */
view in_natural_tiles(call *c, view A, access_mode mode);
/* The same for a task that takes all of the view. It leaves a storage whole that no call has cut. */
view in_few_tiles(call *c, view A, access_mode mode);
/* The same for copy_pieces, which needs one only for a diagonal. */
view as_it_lies(call *c, view A, access_mode mode);

/* The rectangles into which the tiles of two such views of one shape cut them. Start from a zeroed piece. */
typedef struct {
    int64_t row, col, rows, cols;
} piece;

bool next_piece(call *c, piece *p, view A, view B);
view piece_of(view A, piece p);
/* How many of A's rows, from `row` on, lie in the same tiles. */
int64_t rows_to_next_cut(view A, int64_t row);

void copy_pieces(call *c, view A, view B);
/* A's elements as one plain tile, to be read. */
view gathered(call *c, view A);
/* The same in another type, and on a grid as a copy on every rank. */
view gathered_everywhere(call *c, view A, tg_type type);

#endif

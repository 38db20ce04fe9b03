/* Where a piece of a grid's matrix lies. Each rank keeps its part as an ordinary local storage, on which the tasks run.
 */
#ifndef RUNTIME_GRID_PLACED_H
#define RUNTIME_GRID_PLACED_H

#include "runtime/grid/members.h"

/* Known on all ranks, but for the storage of `here`, which is NULL on those that do not hold it. */
typedef struct {
    int rank; /* in the call's grid, or EVERY_RANK */
    view here;
    tile_slot *slot; /* of the grid's matrix, when the piece lies in one tile */
} placed;

/* NULL, with the call stopped, when memory runs out. */
storage *create_local_part(call *c, storage *s);

placed place_tile(call *c, view A);
/* The elements of A, which is as stored, that one process of A's grid holds, side by side. */
placed place_share(call *c, view A, int grid_row, int grid_col);

/* For a tile that is about to be used. */
void note_use(call *c, view A, access_mode mode);

static inline bool lies_on(placed p, int rank)
{
    return p.rank == rank || p.rank == EVERY_RANK;
}

#endif

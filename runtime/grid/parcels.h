/* The memory in which pieces travel between ranks. A parcel is a local matrix of one tile. */
#ifndef RUNTIME_GRID_PARCELS_H
#define RUNTIME_GRID_PARCELS_H

#include "runtime/grid/placed.h"

/* In the shape and look of A, on that rank, and yet to be filled. It lasts until the round ends. */
view new_parcel(call *c, view A, int rank);
/* The same, but it is the one that this round has already used in that role, if any. Roles count from 1. */
view parcel_in_role(call *c, int role, view A, int rank);
/* A new one of zeros for A, a tile of a matrix on the grid. It lasts until the end of the round in which it is
 * discarded. */
view new_kept_parcel(call *c, view A, int rank);
/* With all others that are kept for the same tile. */
void discard_parcel(call *c, view parcel);

/* One for A, on a rank that is played elsewhere. */
view absent_parcel(view A);

/* ---- For shipping.c ---- */

typedef struct depots depots;

/* NULL when memory runs out. */
depots *depots_create(int ranks);
void depots_free(depots *all);

/* The call's next tasks and transfers belong to this rank's open batch. */
void join_batch(call *c);
/* Counts cargo that the rank sends or receives. Returns whether its round is still small enough for NCCL. */
bool add_to_round(call *c, view cargo, int rank);
bool round_fills_a_batch(const call *c);
void end_round_of_parcels(call *c);
void destroy_spent_parcels(call *c);

#endif

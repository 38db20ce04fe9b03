/* Moves pieces of matrices between ranks, as parcels. Every rank takes every step, and acts only on those that concern
 * it. In a dry run, one process acts for all. */
#ifndef RUNTIME_GRID_SHIPPING_H
#define RUNTIME_GRID_SHIPPING_H

#include "runtime/grid/parcels.h"

typedef struct traffic traffic;

/* NULL when memory runs out. */
traffic *traffic_create(int ranks);
void traffic_free(traffic *t);
void shipping_begin(call *c);
void shipping_end(call *c);

/* The piece, to be read on that rank or on all. A tile that several ranks ask for in one round is broadcast: each
 * gets it once, from a rank that has it already, along a binomial tree. */
view bring(call *c, placed p, int rank);
/* A copy of the piece that rank `to` may change. */
view carry(call *c, view cargo, int from, int to);
/* Between plain parcels of one shape. The source starts with an int32, the number of its columns that are filled,
 * for which a dry run takes the number given. */
void carry_filled_part(call *c, view source, int from, view target, int to, int64_t expected_columns);
/* The sum of one parcel of every rank, which replaces that of `root`, or all for EVERY_RANK. False, with nothing done,
 * without NCCL. */
bool add_up_by_nccl(call *c, view parcel, int root);

/* In a binomial tree of the numbers from 0. */
int parent_in_tree(int child);

#endif

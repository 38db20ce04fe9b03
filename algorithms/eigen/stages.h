/* The stages of syevd. They take matrices whose norm is near 1, or 0. */
#ifndef ALGORITHMS_EIGEN_STAGES_H
#define ALGORITHMS_EIGEN_STAGES_H

#include "algorithms/eigen/eigen.h"

/* The steps go on from one stage into the next, or a slab that is ahead would keep those behind it waiting. */
static inline void schedule_next(call *c)
{
    schedule(c, c->step + 1, c->step + 1);
}

static inline void schedule_next_in_bulk(call *c)
{
    schedule_in_bulk(c, c->step + 1, c->step + 1 + LOOKAHEAD);
}

/* ---- Columns side by side, in tiles that each have all the rows. The ranks take them in turn. ---- */

typedef struct {
    int64_t rows, cols, width, count;
    view *padded; /* as task_apply_sweeps takes them */
} slabs;

/* Of zeros. There are none once the call has stopped. */
slabs begin_slabs(call *c, tg_type type, int64_t rows, int64_t cols, int64_t width);
/* Fewer columns in the same tiles, spread over as many of them as the least width allows. */
slabs begin_slabs_within(call *c, slabs room, int64_t cols, int64_t least_width);
int64_t slab_width(const call *c, view Z);
view slab(slabs S, int64_t index);
/* A is in any tiling. */
void copy_to_slabs(call *c, view A, slabs S);
void copy_from_slabs(call *c, slabs S, view A);
void end_slabs(slabs S);

/* ---- A = Q T Q^H, where Q is the first stage's reflectors times the second's. ---- */

typedef struct {
    view packed;         /* the first stage's, below the band */
    int64_t tile, width; /* that it worked in, and of the band */
    view tau;            /* without storage unless Q is kept */
    tiles sweeps;        /* a batch in each, down one column of tiles after another */
} reduction;

typedef struct {
    int64_t rows, cols, tile;
} sweep_storage;

sweep_storage storage_for_sweeps(const call *c, tg_type type, int64_t order);
/* Each has as many groups of sweeps as fill a tile. Start from a zeroed batch. */
bool next_batch(sweep_batch *b, int64_t order, int64_t sweep_tile);
view tile_of_batch(tiles sweeps, int64_t number);

static inline int64_t first_stage_reflectors(int64_t order, int64_t width)
{
    return max64(order - width, 0);
}

/* For one that works in A itself. */
reduction room_for_reduction(call *c, tiles A, bool keeps_q);
void reduce_to_band(call *c, tiles A, int64_t width, view tau);
/* Returns T as the tasks of divide and conquer take it. */
view sytrd(call *c, reduction Q);
/* The workspace of ormtr, on all ranks. */
int64_t columns_of_stacks(const call *c, view A, int64_t tile);
/* C = Q C or Q^H C. */
void ormtr(call *c, reduction Q, bool adjoint_of_q, slabs C);

/* ---- Divide and conquer ---- */

enum { DEEPEST_TREE = 26 };

typedef struct {
    level leaves;
    view leaf_vectors, tables[DEEPEST_TREE];
    view values, slots; /* ascending, and where the top node has each */
} spectrum;

spectrum stedc(call *c, view T);
/* The workspace of stedc and tridiagonal_vectors, on all ranks. */
double bytes_for_spectrum(const call *c, tg_type type, int64_t order, int64_t vectors);
/* For a Z of that type and shape. */
slabs tridiagonal_vectors(call *c, const spectrum *s, int64_t first, view Z);
/* `values` is one tile of doubles, whose range is scaled back in place. */
void deliver_values(call *c, view largest, view values, eigenpairs wanted);

#endif

/* Which rank holds each element of a matrix on a grid, and where in its own array. */
#ifndef RUNTIME_GRID_LAYOUT_H
#define RUNTIME_GRID_LAYOUT_H

#include "runtime/types.h"

typedef struct tg_grid tg_grid;

enum { EVERY_RANK = -1 };

/* Rows, or columns, dealt in blocks to `count` coordinates in turn. */
typedef struct {
    int64_t block;
    int first, count;
} dealing;

/* The same on every rank. */
typedef struct {
    tg_grid *grid;      /* NULL for a local matrix */
    dealing rows, cols; /* of a created matrix, the blocks are its tiles */
    bool replicated;
    bool on_gpus, pinned; /* all of the wrapped memory is */
    int64_t number;       /* counts the grid's matrices */
} distribution;

/* No matrix is larger. */
static const int64_t ONE_BLOCK = INT32_MAX;

HOST_AND_GPU int dealt_to(dealing d, int64_t index)
{
    return (int)((index / d.block + d.first) % d.count);
}

HOST_AND_GPU int64_t place_in_turn(dealing d, int coordinate)
{
    return ((int64_t)coordinate - d.first + d.count) % d.count;
}

/* How many indices below `end` the coordinate gets, which is also the local index of its next one. */
HOST_AND_GPU int64_t dealt_before(dealing d, int coordinate, int64_t end)
{
    const int64_t blocks = end / d.block, place = place_in_turn(d, coordinate), last = blocks % d.count;
    return blocks / d.count * d.block + (place < last ? d.block : place == last ? end % d.block : 0);
}

static inline int64_t global_index(dealing d, int coordinate, int64_t local)
{
    return (local / d.block * d.count + place_in_turn(d, coordinate)) * d.block + local % d.block;
}

/* The number that a tile's size must divide for each tile to lie with one coordinate, or 0 if any size does. */
static inline int64_t binding_block(dealing d, int64_t extent)
{
    return d.count <= 1 || d.block >= extent ? 0 : d.block;
}

#endif

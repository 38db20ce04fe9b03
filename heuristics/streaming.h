/* How work that exceeds a GPU's memory is cut. A part of its result stays there, while what updates that part passes
 * through, one step's tiles after another. Sizes count the tiles of one GPU. */
#ifndef HEURISTICS_STREAMING_H
#define HEURISTICS_STREAMING_H

#include "heuristics/model.h"

/* The bytes of one tile of each. */
typedef struct {
    double result, left, right;
} product_tiles;

typedef struct {
    int64_t down, across;
} block_shape;

/* The most bytes that fits_on_gpu allows. */
double largest_gpu_task(const machine *m);
/* Of a result of that shape. The blocks are about equal, and have a tile at least. */
block_shape block_of_product(const machine *m, block_shape all, product_tiles bytes);
/* How many columns stay, beside so many panels of their height. Those of a triangle are each a tile shorter. */
int64_t columns_that_stay(const machine *m, block_shape all, bool is_triangle, int panels, double tile_bytes);
/* What the busiest rank brings to its GPU more than once. */
double bytes_brought_again(const machine *m, work w, int64_t tile);

#endif

#include "heuristics/streaming.h"

#include "heuristics/sizing.h"

#include <math.h>

/* The rest is for small temporaries, and for tiles on their way back. */
static const double USABLE_SHARE = 0.88;
/* One is at work while the next arrives. */
enum { STEPS_AT_ONCE = 2 };

/* StarPU takes small tiles out of chunks. A large one cannot use the chunks that it keeps empty, nor the one that
 * another stream's small tiles hold, and would wait for them for ever. */
static const double LARGEST_IN_A_CHUNK = 4 << 20, CHUNK = 32 << 20, EMPTY_CHUNKS = 3;

double largest_gpu_task(const machine *m)
{
    const double memory = (double)m->gpu_memory, streams = m->streams;
    if (streams == 0)
        return memory;
    return fmax(fmin(memory / streams, LARGEST_IN_A_CHUNK), (memory - EMPTY_CHUNKS * CHUNK) / streams - CHUNK);
}

/* The bytes that a part and the tiles in passing may take. */
static double streaming_room(const machine *m)
{
    return USABLE_SHARE * (double)m->gpu_memory;
}

static int64_t even_share(int64_t all, double most)
{
    return pieces_in(all, pieces_in(all, (int64_t)fmax(1, fmin(most, (double)all))));
}

static double lines_beside(const machine *m, int64_t crossing, double result, double own_factor, double other_factor)
{
    return (streaming_room(m) - STEPS_AT_ONCE * (double)crossing * other_factor) /
           ((double)crossing * result + STEPS_AT_ONCE * own_factor);
}

block_shape block_of_product(const machine *m, block_shape all, product_tiles bytes)
{
    const double passing = STEPS_AT_ONCE * (bytes.left + bytes.right) / (2 * bytes.result);
    const double side = sqrt(passing * passing + streaming_room(m) / bytes.result) - passing;
    const int64_t across =
        even_share(all.across, lines_beside(m, even_share(all.down, side), bytes.result, bytes.right, bytes.left));
    return (block_shape){even_share(all.down, lines_beside(m, across, bytes.result, bytes.left, bytes.right)), across};
}

int64_t columns_that_stay(const machine *m, block_shape all, bool is_triangle, int panels, double tile_bytes)
{
    const double height = (double)all.down, room = streaming_room(m) / tile_bytes - STEPS_AT_ONCE * panels * height;
    if (!is_triangle)
        return even_share(all.across, room / fmax(height, 1));
    const double left_out = (height + 0.5) * (height + 0.5) - 2 * room;
    return left_out <= 0.25 ? all.across : lesser(all.across, (int64_t)fmax(1, height + 0.5 - sqrt(left_out)));
}

static double spans_of(const machine *m, double rows, double cols, int64_t tile, double element)
{
    const double side = (double)tile;
    const block_shape all = {(int64_t)ceil(rows / side), (int64_t)ceil(cols / side)};
    return (double)pieces_in(all.across,
                             columns_that_stay(m, all, false, 1, element * fmin(rows, side) * fmin(cols, side)));
}

static double factors_brought_again(const machine *m, double rows, double cols, work w, int64_t tile)
{
    const double side = (double)tile, element = element_bytes(w);
    const double height = fmin(rows, side), width = fmin(cols, side), depth = fmin((double)w.k, side);
    const block_shape all = {(int64_t)ceil(rows / side), (int64_t)ceil(cols / side)};
    const block_shape one = block_of_product(
        m, all, (product_tiles){element * height * width, element * height * depth, element * depth * width});
    return (double)w.k * (rows * (double)(pieces_in(all.across, one.across) - 1) +
                          cols * (double)(pieces_in(all.down, one.down) - 1));
}

/* Each span of a factorization reads what the spans before it have left below the diagonal. */
double bytes_brought_again(const machine *m, work w, int64_t tile)
{
    const double down = fmax(m->grid.rows, 1), across = fmax(m->grid.cols, 1);
    const double rows = (double)w.m / down, cols = (double)w.n / across, element = element_bytes(w);
    if (work_flops(w) == 0 || work_bytes(w) / grid_ranks(m) <= (double)m->gpu_memory)
        return 0;
    const double shorter = (double)lesser(w.m, w.n);
    switch (w.kind) {
    case GEMM:
        return element * factors_brought_again(m, rows, cols, w, tile);
    case HERK:
        return element * factors_brought_again(m, rows, cols, w, tile) / 2;
    case TRSM:
        return element * (spans_of(m, rows, cols, tile, element) - 1) * rows * (double)w.m / 2;
    case ORMQR:
        return element * (spans_of(m, rows, cols, tile, element) - 1) * rows * (double)w.k;
    case POTRF:
        return element * (spans_of(m, 0.7 * rows, cols, tile, element) - 1) * rows * shorter / 6;
    case GETRF:
    case GEQRF:
        return element * (spans_of(m, rows, cols, tile, element) - 1) * shorter * (rows / 2 - shorter / down / 6);
    default:
        return 0;
    }
}

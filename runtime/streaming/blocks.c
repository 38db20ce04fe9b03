#include "runtime/streaming/blocks.h"

#include "heuristics/streaming.h"
#include "runtime/log.h"
#include "runtime/plan_problem.h"
#include "runtime/row_groups.h"
#include "runtime/storage.h"
#include "runtime/streaming/rounds.h"

#include <inttypes.h>

static int64_t gpus_of_a_rank(const call *c)
{
    return max64(call_machine(c)->processors[ON_GPU].count, 1);
}

/* A stand-in is among the temporaries, and a product may have one matrix for both factors. */
static bool counts_by_itself(const call *c, int index)
{
    const use *u = &c->uses[index];
    for (const use *earlier = c->uses; earlier < u; earlier++)
        if (earlier->view.storage == u->view.storage && are_one_view(as_stored(earlier->view), as_stored(u->view)))
            return false;
    return !u->stand_in.storage && !lives_on_gpu(u->view.storage);
}

bool exceeds_gpu_memory(const call *c)
{
    const int64_t memory = call_machine(c)->gpu_memory;
    double bytes = c->temporary_bytes;
    for (int i = 0; i < c->use_count; i++) {
        const view A = c->uses[i].view;
        if (counts_by_itself(c, i))
            bytes += view_bytes(A) / (is_full(A) ? 1 : 2) / (double)storage_holders(A.storage);
    }
    return memory > 0 && bytes > (double)memory * (double)gpus_of_a_rank(c);
}

static double bytes_of_a_tile(tiles A)
{
    return view_bytes(tile(A, 0, 0));
}

/* Tiles that are too large for a GPU go to the cores, which are better off without parts. */
static bool comes_in_parts(const call *c, tiles A)
{
    return A.mt > 0 && A.nt > 0 && exceeds_gpu_memory(c) && !lives_on_gpu(A.whole.storage) &&
           fits_on_gpu(call_machine(c), 3 * bytes_of_a_tile(A));
}

static block_shape gpus_under(const call *c, tiles A)
{
    return (block_shape){dealing_down(A.whole).count, dealing_down(transposed(A.whole)).count * gpus_of_a_rank(c)};
}

static block_shape share_of_a_gpu(block_shape all, block_shape gpus)
{
    return (block_shape){divide_up(all.down, gpus.down), divide_up(all.across, gpus.across)};
}

static span following(span s, int64_t length, int64_t count)
{
    return (span){s.end, min64(s.end + length, count)};
}

/* Pivots and copies would seem cheaper on a core, but the tiles are on the GPU for the next task, or on their way. */
static void begin_part(call *c, bool is_first, int64_t down, int64_t across)
{
    c->stays_on_gpu = true;
    begin_streamed_part(c);
    if (is_first)
        log_line(TG_LOG_DECISIONS, "%s: the GPU's memory takes the result in parts of %" PRId64 " x %" PRId64 " tiles",
                 c->routine, down, across);
}

static bool advance(call *c, span *s, tiles A, bool is_triangle, int panels)
{
    if (c->stopped || s->end >= A.nt)
        return false;
    if (!comes_in_parts(c, A)) {
        *s = following(*s, A.nt, A.nt);
        return true;
    }
    const block_shape gpus = gpus_under(c, A), left = {A.mt - (is_triangle ? s->end : 0), A.nt - s->end};
    const int64_t each = columns_that_stay(call_machine(c), share_of_a_gpu(left, gpus),
                                           is_triangle && gpus.down == gpus.across, panels, bytes_of_a_tile(A));
    *s = following(*s, each * gpus.across, A.nt);
    if (!covers(*s, A))
        begin_part(c, s->first == 0, A.mt, s->end);
    return true;
}

bool next_span(call *c, span *s, tiles A)
{
    return advance(c, s, A, false, 1);
}

bool next_span_of_triangle(call *c, span *s, tiles A, int panels)
{
    return advance(c, s, A, true, panels);
}

static block_shape shape_of_blocks(const call *c, tiles C, tiles A, int terms)
{
    const block_shape all = {C.mt, C.nt};
    if (!comes_in_parts(c, C) || A.nt == 0)
        return all;
    const view first = tile(C, 0, 0);
    const double line = (double)(terms * min64(A.nb, A.whole.cols) * type_size(A.whole.type));
    const product_tiles bytes = {view_bytes(first), line * (double)first.rows, line * (double)first.cols};
    const block_shape gpus = gpus_under(c, C),
                      each = block_of_product(call_machine(c), share_of_a_gpu(all, gpus), bytes);
    return (block_shape){each.down * gpus.down, each.across * gpus.across};
}

bool next_block(call *c, tile_block *b, tiles C, tiles A, int terms)
{
    if (c->stopped || C.mt == 0 || C.nt == 0 || (b->rows.end == C.mt && b->cols.end == C.nt))
        return false;
    const bool is_first = b->rows.end == 0;
    const block_shape shape = shape_of_blocks(c, C, A, terms);
    if (is_first || b->rows.end == C.mt)
        *b = (tile_block){.cols = following(b->cols, shape.across, C.nt)};
    b->rows = following(b->rows, shape.down, C.mt);
    if (shape.down < C.mt || shape.across < C.nt)
        begin_part(c, is_first, b->rows.end, b->cols.end);
    return true;
}

int64_t operands_that_stay(call *c, int64_t count, double bytes, double passing_bytes)
{
    if (c->stopped || !exceeds_gpu_memory(c) || !fits_on_gpu(call_machine(c), bytes + passing_bytes))
        return count;
    const int64_t gpus = grid_ranks(call_machine(c)) * gpus_of_a_rank(c);
    const block_shape each = block_of_product(call_machine(c), (block_shape){1, divide_up(count, gpus)},
                                              (product_tiles){bytes, passing_bytes, 0});
    const int64_t staying = min64(each.across * gpus, count);
    if (staying < count)
        begin_part(c, true, 1, staying);
    return staying;
}

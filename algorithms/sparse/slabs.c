/* A product whose dense operands are too large for a GPU. They are cut into runs of rows, of which a task takes those
 * that its block needs. Where that is still too much, the cores copy a few columns at a time into slabs. */
#include "algorithms/sparse/sparse.h"

#include "heuristics/streaming.h"
#include "runtime/log.h"
#include "runtime/retile.h"
#include "runtime/storage.h"

#include <inttypes.h>
#include <math.h>

/* A task takes whole tiles, and so up to two more of each operand than its rows fill. */
enum { TILES_OF_A_TASK = 32, SPARE_TILES = 2 };
/* Of a matrix, but for ragged ones. Where not even a column fits, a task on the cores takes them all as its strip. */
enum { MOST_TILES = LONGEST_STRIP / 16 };
/* One is filled or emptied while the other is at work. */
enum { SLAB_PAIRS = 2 };

static double room_of_a_task(const call *c)
{
    return largest_gpu_task(call_machine(c));
}

static double bytes_beside_gpu(const storage *s)
{
    return takes_gpu_memory(s) ? (double)s->rows * (double)s->cols * (double)type_size(s->type) : 0;
}

static double bytes_of_block(sparse_rows S, int64_t index)
{
    const row_block *b = &S.form->blocks[index];
    const view values = values_of_block(S, index).span;
    const double touched = view_bytes(values) + (double)(SPARE_TILES * type_size(values.type)) * VALUE_TILE;
    return (double)(b->table.count + b->columns.count) * sizeof(int32_t) +
           fmin(bytes_beside_gpu(values.storage), touched);
}

/* What the tiles under so many of its rows take at most. */
static double bytes_under(view A, int64_t rows)
{
    const storage *s = A.storage;
    const int64_t nb = s->tiling.size, height = A.look.transposed ? s->cols : s->rows;
    const int64_t cols = min64(A.cols + SPARE_TILES * nb, A.look.transposed ? s->rows : s->cols);
    return takes_gpu_memory(s) ? (double)min64(rows + SPARE_TILES * nb, height) * (double)(cols * type_size(A.type))
                               : 0;
}

/* A large view leaves a storage whole that no call has cut. */
static double bytes_as_it_lies(view A)
{
    if (A.storage->tiling.size > 0)
        return bytes_under(A, A.rows);
    return fmin(bytes_beside_gpu(A.storage), 4 * view_bytes(A));
}

bool needs_slabs(const call *c, sparse_rows S, view X, view Y, view Z)
{
    if (c->stopped || !c->stays_on_gpu || call_machine(c)->gpu_memory <= 0)
        return false;
    const double dense = bytes_as_it_lies(Z) + (are_one_view(X, Z) ? 0 : bytes_as_it_lies(X)) +
                         (are_one_view(Y, Z) ? 0 : bytes_as_it_lies(Y));
    bool overflows = false;
    for (int64_t b = 0; b < S.block_count; b++)
        overflows |= dense > 0 && dense + bytes_of_block(S, b) > room_of_a_task(c);
    return overflows;
}

static double elements_of_a_tile(const call *c, tg_type type)
{
    return fmin(room_of_a_task(c) / TILES_OF_A_TASK / (double)type_size(type), INT32_MAX);
}

static int64_t tile_holding(double elements, int64_t shorter_side)
{
    return (int64_t)fmax(1, fmax(elements / (double)max64(shorter_side, 1), sqrt(elements)));
}

static int64_t tile_for_runs(const call *c, const storage *s)
{
    const double least = (double)s->rows * (double)s->cols / MOST_TILES;
    return min64(tile_holding(fmax(elements_of_a_tile(c, s->type), least), min64(s->rows, s->cols)),
                 largest_tile_of(s));
}

view_batch use_dense_in_runs(call *c, view_batch A, access_mode mode)
{
    if (!takes_gpu_memory(A.span.storage))
        return use_dense(c, A, mode);
    A.span = conform(c, A.span, mode_for_batch(A, mode), tile_for_runs(c, A.span.storage)).whole;
    return A;
}

void cut_in_runs(call *c, view unused)
{
    cut_unused(c, unused.storage, tile_for_runs(c, unused.storage));
}

static bool fits_as_it_lies(const call *c, sparse_rows S, view X, view Y, view Z)
{
    bool fits = true;
    for (int64_t i = 0; i < S.block_count; i++) {
        const row_block *b = &S.form->blocks[i];
        const double added = are_one_view(Y, Z) ? 0 : bytes_under(Y, b->sizes.rows);
        fits &=
            bytes_of_block(S, i) + bytes_under(X, b->cols) + added + bytes_under(Z, b->sizes.rows) <= room_of_a_task(c);
    }
    return fits;
}

/* 0 if not even one column fits. */
static int64_t width_of_slabs(const call *c, sparse_rows S, view X, view Z)
{
    const double room = room_of_a_task(c) * (1 - 2.0 * SPARE_TILES / TILES_OF_A_TASK);
    double most = (double)Z.cols;
    for (int64_t i = 0; i < S.block_count; i++) {
        const row_block *b = &S.form->blocks[i];
        const double column = (double)(b->cols * type_size(X.type) + b->sizes.rows * type_size(Z.type));
        most = fmin(most, (room - bytes_of_block(S, i)) / column);
    }
    return most < 1 ? 0 : divide_up(Z.cols, divide_up(Z.cols, (int64_t)most));
}

static view slab_for(call *c, view A, int64_t width)
{
    const int64_t nb = tile_holding(elements_of_a_tile(c, A.type), width);
    return A.look.transposed ? transposed(temporary_on(c, NULL, A.type, width, A.rows, nb))
                             : temporary_on(c, NULL, A.type, A.rows, width, nb);
}

static view columns_of(view A, int64_t first, int64_t count)
{
    return part(A, 0, first, A.rows, count);
}

/* A GPU would have to fetch the whole tiles, for a few of their columns. */
static void copy_on_cores(call *c, view from, view to)
{
    c->stays_on_cores = !c->stopped && takes_gpu_memory(from.storage) && takes_gpu_memory(to.storage);
    copy_pieces(c, from, to);
    c->stays_on_cores = false;
}

void multiply_in_slabs(call *c, tg_scalar alpha, sparse_rows S, int64_t member_of_S, view X, tg_scalar beta, view Y,
                       view Z)
{
    const int64_t width = fits_as_it_lies(c, S, X, Y, Z) ? 0 : width_of_slabs(c, S, X, Z);
    if (width == 0) {
        multiply_rows(c, alpha, S, member_of_S, X, beta, Y, Z);
        return;
    }
    log_line(TG_LOG_DECISIONS, "%s: the GPU's memory takes the result in parts of %" PRId64 " columns", c->routine,
             width);
    const int64_t count = divide_up(Z.cols, width);
    const storage *earlier = c->temporaries;
    view inputs[SLAB_PAIRS] = {0}, results[SLAB_PAIRS] = {0};
    for (int64_t i = 0; i < min64(count, SLAB_PAIRS); i++) {
        inputs[i] = slab_for(c, X, width);
        results[i] = slab_for(c, Z, width);
    }
    /* Neighbouring slabs share the tiles of X and Z, so a slab is filled before the last one is emptied. */
    for (int64_t i = 0; i <= count && !c->stopped; i++) {
        const int64_t first = i * width, cols = min64(width, Z.cols - first), before = first - width;
        if (i < count) {
            const view input = columns_of(inputs[i % SLAB_PAIRS], 0, cols);
            const view result = columns_of(results[i % SLAB_PAIRS], 0, cols);
            /* Each rank has slabs of its own, and steps must be the same on all. */
            if (!c->grid)
                schedule_in_bulk(c, i, i);
            copy_on_cores(c, columns_of(X, first, cols), input);
            if (beta != 0)
                copy_on_cores(c, columns_of(Y, first, cols), result);
            multiply_rows(c, alpha, S, member_of_S, input, beta, result, result);
        }
        if (i > 0) {
            const int64_t done = min64(width, Z.cols - before);
            copy_on_cores(c, columns_of(results[(i - 1) % SLAB_PAIRS], 0, done), columns_of(Z, before, done));
        }
    }
    drop_temporaries_after(c, earlier);
}

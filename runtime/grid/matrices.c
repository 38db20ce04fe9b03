/* Making matrices on a grid. Each rank checks its own arguments, and then all succeed or none. */
#include "runtime/grid/agreement.h"
#include "runtime/grid/placed.h"
#include "runtime/matrix.h"
#include "runtime/memory.h"
#include "runtime/require.h"
#include "runtime/storage.h"
#include "runtime/workers.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    distribution layout;
    tg_type type;
    int64_t rows, cols;
} blueprint;

static distribution dealt_on(tg_grid *grid, tg_block_cyclic given)
{
    return (distribution){.grid = grid,
                          .rows = {min64(given.block_rows, ONE_BLOCK), given.first_row, grid->info.rows},
                          .cols = {min64(given.block_cols, ONE_BLOCK), given.first_col, grid->info.cols}};
}

static storage *draft(call *c, blueprint b)
{
    call_note(c, "type", b.type);
    call_note(c, "rows", (double)b.rows);
    call_note(c, "cols", (double)b.cols);
    storage *s = c->stopped ? NULL : storage_create(b.type, b.rows, b.cols);
    if (s)
        s->layout = b.layout;
    else
        call_out_of_memory(c);
    return s;
}

bool grid_admit_matrix(call *c, storage *s)
{
    const storage *part = s ? s->local : NULL;
    const bool holds_nothing = part && part->rows * part->cols == 0;
    const double bytes = s ? (double)storage_bytes_here(s) : 0;
    least_facts all = {.memory_left = host_memory_left_for(bytes),
                       .on_gpus = holds_nothing || (part && storage_is_on_gpu(part)),
                       .pinned = holds_nothing || (part && part->place.pinned),
                       .is_unlimited = !host_memory_find_limits()};
    if (!agree(c, &all) || !s)
        return false;
    tg_grid *grid = c->grid;
    grid->terms.memory_left = all.memory_left;
    grid->terms.is_limited = !all.is_unlimited;
    grid->matrices_alive++;
    s->layout.number = ++grid->matrices_made;
    s->layout.on_gpus = all.on_gpus && s->rows * s->cols > 0;
    s->layout.pinned = all.pinned;
    return true;
}

static void publish(call *c, tg_matrix *A, storage *s)
{
    if (grid_admit_matrix(c, s))
        *A = matrix_of(whole(s));
    else if (s)
        storage_destroy(s);
}

void grid_forget_matrix(const storage *s)
{
    tg_grid *grid = s->layout.grid;
    grid->matrices_alive--;
    grid->terms.memory_left += s->is_wrapped ? 0 : storage_bytes_here(s);
}

void grid_create_matrix(call *c, tg_matrix *A, distribution like, tg_type type, int64_t rows, int64_t cols,
                        int64_t preferred_tile)
{
    if (!require_grid(c, 2, like.grid))
        return;
    call_note(c, "replicated", like.replicated);
    storage *s = draft(c, (blueprint){fresh_layout_like(like), type, rows, cols});
    if (s && require_room(c, s)) {
        s->tiling.size = preferred_tile;
        storage_claim_memory(s);
    }
    publish(c, A, s);
}

static bool require_matrix_arguments(call *c, tg_matrix *A, tg_type type, int64_t rows, int64_t cols)
{
    return require_that(c, 1, A, A, "is NULL") && require_type_and_size(c, 3, type, rows, cols);
}

static tg_status create(call *c, tg_matrix *A, distribution like, tg_type type, int64_t rows, int64_t cols)
{
    if (require_grid(c, 2, like.grid)) {
        require_matrix_arguments(c, A, type, rows, cols);
        create_matrix(c, A, like, type, rows, cols, 0);
    }
    return call_end(c);
}

tg_status tg_create_distributed(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols)
{
    return create(call_begin(ctx, __func__), A, (distribution){.grid = grid}, type, rows, cols);
}

tg_status tg_create_replicated(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols)
{
    return create(call_begin(ctx, __func__), A, replicated_on(grid), type, rows, cols);
}

static void wrap(call *c, tg_matrix *A, blueprint b, wrapped_memory memory)
{
    storage *s = draft(c, b);
    storage *part = s ? create_local_part(c, s) : NULL;
    /* ScaLAPACK programs often pass 0 where a rank has no rows. */
    if (part && part->rows * part->cols == 0)
        memory = (wrapped_memory){.ld = part->ld};
    if (part && require_wrappable(c, part, memory) && require_reachable(c, memory.data_position, "data", part)) {
        s->is_wrapped = true;
        s->place = part->place;
        s->arrays = calloc((size_t)c->grid->size, sizeof *s->arrays);
        if (!s->arrays)
            call_out_of_memory(c);
    }
    publish(c, A, s);
    if (part && !c->stopped)
        tell_all(c, &(array_facts){part->ld > part->rows, storage_is_on_gpu(part)}, s->arrays, sizeof *s->arrays);
}

static bool require_dealing(call *c, int position, const char *name, const char *line, int64_t block, int first,
                            int count)
{
    if (block < 1)
        return refuse(c, TG_INVALID_ARGUMENT, position, name, "has blocks of %" PRId64 " %ss", block, line);
    return (first >= 0 && first < count) || refuse(c, TG_INVALID_ARGUMENT, position, name,
                                                   "starts in %s %d of the grid, which has %d", line, first, count);
}

static void require_layout(call *c, int position, const char *name, tg_block_cyclic layout)
{
    call_note(c, "block_rows", (double)layout.block_rows);
    call_note(c, "block_cols", (double)layout.block_cols);
    call_note(c, "first_row", layout.first_row);
    call_note(c, "first_col", layout.first_col);
    if (require_dealing(c, position, name, "row", layout.block_rows, layout.first_row, c->grid->info.rows))
        require_dealing(c, position, name, "column", layout.block_cols, layout.first_col, c->grid->info.cols);
}

static wrapped_memory data_and_ld(void *data, int64_t ld)
{
    return (wrapped_memory){data, ld, 6, 7, "ld"};
}

tg_status tg_wrap_distributed(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols,
                              void *data, int64_t ld, tg_block_cyclic layout)
{
    call *c = call_begin_for_real(ctx, __func__);
    if (!require_grid(c, 2, grid))
        return call_end(c);
    if (require_matrix_arguments(c, A, type, rows, cols))
        require_layout(c, 8, "layout", layout);
    wrap(c, A, (blueprint){dealt_on(grid, layout), type, rows, cols}, data_and_ld(data, ld));
    return call_end(c);
}

tg_status tg_wrap_scalapack(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, void *data,
                            const int *descriptor)
{
    enum { KIND, BLACS_CONTEXT, M, N, MB, NB, RSRC, CSRC, LLD, LENGTH, DENSE_KIND = 1 };
    static const int missing[LENGTH];
    call *c = call_begin_for_real(ctx, __func__);
    if (!require_grid(c, 2, grid))
        return call_end(c);
    const int *d = descriptor ? descriptor : missing;
    const tg_block_cyclic layout = {d[MB], d[NB], d[RSRC], d[CSRC]};
    if (require_matrix_arguments(c, A, type, 0, 0) && require_that(c, 5, descriptor, descriptor, "is NULL") &&
        require_that(c, 5, descriptor, d[KIND] == DENSE_KIND, "is of kind %d, not 1, that of a dense matrix",
                     d[KIND]) &&
        require_that(c, 5, descriptor, d[M] >= 0 && d[N] >= 0, "describes a %d x %d matrix", d[M], d[N]) &&
        require_span(c, 5, "descriptor", type, d[M], d[N]))
        require_layout(c, 5, "descriptor", layout);
    wrap(c, A, (blueprint){dealt_on(grid, layout), type, d[M], d[N]},
         (wrapped_memory){data, d[LLD], 4, 5, "the descriptor's leading dimension"});
    return call_end(c);
}

tg_status tg_wrap_on_rank(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols,
                          void *data, int64_t ld, int rank)
{
    call *c = call_begin_for_real(ctx, __func__);
    if (!require_grid(c, 2, grid))
        return call_end(c);
    call_note(c, "rank", rank);
    if (require_matrix_arguments(c, A, type, rows, cols))
        require_that(c, 8, rank, rank >= 0 && rank < grid->size, "is %d, but the grid has %d", rank, grid->size);
    const tg_block_cyclic layout = {ONE_BLOCK, ONE_BLOCK, row_of_rank(&grid->info, rank),
                                    col_of_rank(&grid->info, rank)};
    wrap(c, A, (blueprint){dealt_on(grid, layout), type, rows, cols}, data_and_ld(data, ld));
    return call_end(c);
}

tg_status tg_wrap_replicated(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols,
                             void *data, int64_t ld)
{
    call *c = call_begin_for_real(ctx, __func__);
    if (!require_grid(c, 2, grid))
        return call_end(c);
    require_matrix_arguments(c, A, type, rows, cols);
    wrap(c, A, (blueprint){replicated_on(grid), type, rows, cols}, data_and_ld(data, ld));
    return call_end(c);
}

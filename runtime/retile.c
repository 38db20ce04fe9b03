#include "runtime/retile.h"

#include "runtime/conform.h"
#include "runtime/grid/grid.h"
#include "runtime/log.h"
#include "runtime/memory.h"
#include "runtime/storage.h"

#include <inttypes.h>

enum { MOST_TILES_IN_A_DRY_RUN = 1 << 23 };

/* Storage without a home has to be copied into the new tiles. Those never touched are zeros, and stay unmade. */
static void retile_by_copying(call *c, storage *s, int64_t nb)
{
    const view copy = temporary_on(c, s->layout.grid, s->type, s->rows, s->cols, nb);
    storage *made = copy.storage;
    if (!made)
        return;
    made->rank = s->rank;
    for (int64_t j = 0; j < s->tiling.nt; j++) {
        for (int64_t i = 0; i < s->tiling.mt; i++) {
            const view old = stored_tile(s, i, j);
            if (slot_at(&s->tiling, i, j)->is_used)
                copy_pieces(c, old, part(copy, old.row, old.col, old.rows, old.cols));
        }
    }
    if (c->stopped)
        return;
    if (s->layout.grid)
        grid_end_round(c);
    const tiling old = s->tiling;
    storage *old_part = s->local, **old_parts = s->parts;
    s->tiling = made->tiling;
    s->local = made->local;
    s->parts = made->parts;
    s->layout.rows = made->layout.rows;
    s->layout.cols = made->layout.cols;
    made->tiling = old;
    made->local = old_part;
    made->parts = old_parts;
}

/* Of any other matrix on a grid, each rank holds the same elements however it is cut. */
static bool is_dealt_in_tiles(const storage *s)
{
    return s->layout.grid && !s->is_wrapped && !s->layout.replicated;
}

void cut_unused(call *c, storage *s, int64_t nb)
{
    if (is_dealt_in_tiles(s)) {
        storage_destroy_parts(s);
        s->layout.rows.block = s->layout.cols.block = nb;
    }
    tiling_retire(&s->tiling);
    tiling_create(c, &s->tiling, s->rows, s->cols, nb);
}

/* On a grid, the whole matrix answers for each rank's part, which must not be refused by that rank alone. */
static bool can_keep_track(const call *c, const storage *s, int64_t tile_count)
{
    if (c->dry)
        return tile_count <= MOST_TILES_IN_A_DRY_RUN;
    if (!c->grid)
        return tile_count <= host_memory_capacity() / BYTES_OF_A_HANDLE &&
               host_memory_covers_books(tile_count * BYTES_OF_A_HANDLE, c->temporary_bytes);
    const int64_t bytes_a_tile = (int64_t)sizeof(tile_slot) + BYTES_OF_A_HANDLE / storage_holders(s);
    return !s->layout.grid || tile_count <= call_memory_left(c) / bytes_a_tile;
}

void retile(call *c, storage *s, int64_t nb)
{
    const int64_t count = divide_up(s->rows, nb) * divide_up(s->cols, nb);
    if (!can_keep_track(c, s, count)) {
        call_stop(c, TG_OUT_OF_MEMORY, 0, "%" PRId64 " tiles of size %" PRId64 " are too many to keep track of", count,
                  nb);
        return;
    }
    if (s->layout.grid && s->tiling.registered > 0)
        grid_end_round(c);
    if (s->tiling.registered == 0 || (s->layout.grid && !is_dealt_in_tiles(s))) {
        cut_unused(c, s, nb);
        return;
    }
    log_line(TG_LOG_HINTS, "%s: a matrix is cut anew, from tiles of %" PRId64 " to tiles of %" PRId64, c->routine,
             s->tiling.size, nb);
    if (!s->data)
        retile_by_copying(c, s, nb);
    else if (c->dry)
        cut_unused(c, s, nb);
    else
        retile_in_place(c, s, nb);
}

#include "runtime/conform.h"

#include "runtime/codelet_hooks.h"
#include "runtime/grid/grid.h"
#include "runtime/log.h"
#include "runtime/memory.h"
#include "runtime/plan.h"
#include "runtime/storage.h"

#include <inttypes.h>

/* What StarPU keeps for each tile. */
enum { BYTES_OF_A_HANDLE = 7000 };

int64_t rows_to_next_cut(view A, int64_t row)
{
    const int64_t size = A.storage->tiling.size, start = A.look.transposed ? A.col : A.row;
    return min64(size - (start + row) % size, A.rows - row);
}

bool next_piece(call *c, piece *p, view A, view B)
{
    if (!c->stopped && c->is_routed && A.storage->layout.grid)
        grid_end_round_if_large(c);
    p->row += p->rows;
    if (p->row >= A.rows) {
        p->row = 0;
        p->col += p->cols;
    }
    if (c->stopped || A.rows == 0 || p->col >= A.cols)
        return false;
    p->rows = min64(rows_to_next_cut(A, p->row), rows_to_next_cut(B, p->row));
    p->cols = min64(rows_to_next_cut(transposed(A), p->col), rows_to_next_cut(transposed(B), p->col));
    return true;
}

view piece_of(view A, piece p)
{
    return part(A, p.row, p.col, p.rows, p.cols);
}

void copy_pieces(call *c, view A, view B)
{
    if (c->stopped)
        return;
    if (is_scattered(A.storage) && is_scattered(B.storage)) {
        const view between = within_band_of(temporary(c, B.type, B.rows, B.cols, B.storage->tiling.size), B);
        copy_pieces(c, A, between);
        copy_pieces(c, between, B);
    } else if (is_scattered(A.storage) || is_scattered(B.storage)) {
        grid_regroup(c, A, B);
    } else {
        for (piece p = {0}; next_piece(c, &p, A, B);)
            task_copy(c, piece_of(A, p), piece_of(B, p));
    }
}

/* Whether cutting a range every nb from its start gives parts that each lie within one stored tile. */
static bool range_lines_up(int64_t start, int64_t length, int64_t stored_size, int64_t nb)
{
    return (stored_size == nb && start % nb == 0) || (length <= nb && start % stored_size + length <= stored_size);
}

static bool lines_up(view A, int64_t stored_size, int64_t nb)
{
    A = as_stored(A);
    return storage_suits_tiles(A.storage, stored_size) && range_lines_up(A.row, A.rows, stored_size, nb) &&
           range_lines_up(A.col, A.cols, stored_size, nb);
}

/* Storage without a home has to be copied into the new tiles. Those never touched are zeros, and stay unmade. */
static void retile_by_copying(call *c, storage *s, int64_t nb)
{
    const view copy = temporary_on(c, s->layout.grid, s->type, s->rows, s->cols, nb);
    for (int64_t j = 0; j < s->tiling.nt; j++) {
        for (int64_t i = 0; i < s->tiling.mt; i++) {
            const view old = stored_tile(s, i, j);
            if (slot_at(&s->tiling, i, j)->is_used)
                copy_pieces(c, old, part(copy, old.row, old.col, old.rows, old.cols));
        }
    }
    if (c->stopped)
        return;
    storage *made = copy.storage;
    if (s->layout.grid)
        grid_end_round(c);
    const tiling old = s->tiling;
    storage *old_part = s->local;
    s->tiling = made->tiling;
    s->local = made->local;
    s->layout.rows = made->layout.rows;
    s->layout.cols = made->layout.cols;
    made->tiling = old;
    made->local = old_part;
}

/* Of any other matrix on a grid, each rank holds the same elements however it is cut. */
static bool is_dealt_in_tiles(const storage *s)
{
    return s->layout.grid && !s->is_wrapped && !s->layout.replicated;
}

void cut_unused(call *c, storage *s, int64_t nb)
{
    if (is_dealt_in_tiles(s)) {
        if (s->local)
            storage_destroy(s->local);
        s->local = NULL;
        s->layout.rows.block = s->layout.cols.block = nb;
    }
    tiling_retire(&s->tiling);
    if (!tiling_create(&s->tiling, s->rows, s->cols, nb))
        call_out_of_memory(c);
}

/* On a grid, the whole matrix answers for each rank's part, which must not be refused by that rank alone. */
static bool can_keep_track(const call *c, const storage *s, int64_t tile_count)
{
    if (!c->grid)
        return tile_count <= host_memory_capacity() / BYTES_OF_A_HANDLE;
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
    else if (!retile_in_place(c, s, nb))
        call_out_of_memory(c);
}

static void ensure_tiled(call *c, storage *s)
{
    if (!s->tiling.slots && !c->stopped)
        retile(c, s, s->tiling.size ? s->tiling.size : natural_tile(c, s));
}

view as_it_lies(call *c, view A, access_mode mode)
{
    call_use(c, A, mode);
    if (!c->stopped) {
        ensure_tiled(c, A.storage);
        A.storage->tiled_for = c->record->serial;
    }
    return A;
}

/* Blocks that do not suit the tiles are regrouped anyway, which takes fewer tasks from large pieces than from small. */
static bool worth_retiling(const call *c, view A, int64_t nb)
{
    storage *s = A.storage;
    const bool is_regrouped = !storage_suits_tiles(s, nb);
    const bool already_fits =
        s->tiling.slots && (is_regrouped ? s->tiling.size == nb : lines_up(A, s->tiling.size, nb));
    return !already_fits && !s->is_temporary && s->tiled_for != c->record->serial &&
           (is_regrouped || lines_up(A, nb, nb)) && 4 * view_bytes(A) >= view_bytes(whole(s));
}

/* So that one rank computes each element, and all get the same bits. */
static bool writes_replicas(view A, access_mode mode)
{
    return A.storage->layout.replicated && (mode & OVERWRITES);
}

/* For the view that the call has used last. */
static view stand_in_for(call *c, view A, access_mode mode, int64_t nb)
{
    if (!storage_suits_tiles(A.storage, nb))
        log_line(TG_LOG_HINTS, "%s: blocks of %" PRId64 " x %" PRId64 " are regrouped into tiles of %" PRId64,
                 c->routine, A.storage->layout.rows.block, A.storage->layout.cols.block, nb);
    else if (!writes_replicas(A, mode))
        log_line(TG_LOG_HINTS,
                 "%s: a block at (%" PRId64 ", %" PRId64 ") does not line up with tiles of %" PRId64
                 ", so it is copied",
                 c->routine, A.row, A.col, nb);
    const view stored = as_stored(A), stand_in = seen_like(temporary(c, A.type, stored.rows, stored.cols, nb), A);
    if (mode & READS)
        copy_pieces(c, A, stand_in);
    if (mode & OVERWRITES)
        c->uses[c->use_count - 1].stand_in = stand_in;
    return stand_in;
}

view as_tiled(call *c, view A, access_mode mode)
{
    as_it_lies(c, A, mode);
    const bool needs_stand_in = !c->stopped && (is_scattered(A.storage) || writes_replicas(A, mode));
    return needs_stand_in ? stand_in_for(c, A, mode, A.storage->tiling.size) : A;
}

tiles conform(call *c, view A, access_mode mode, int64_t nb)
{
    call_use(c, A, mode);
    if (c->stopped || is_empty(A))
        return cut(A, nb);
    storage *s = A.storage;
    if (worth_retiling(c, A, nb))
        retile(c, s, nb);
    ensure_tiled(c, s);
    s->tiled_for = c->record->serial;
    if (c->stopped || (lines_up(A, s->tiling.size, nb) && !writes_replicas(A, mode)))
        return cut(A, nb);
    return cut(stand_in_for(c, A, mode, nb), nb);
}

void copy_back_stand_ins(call *c)
{
    for (int i = 0; i < c->use_count; i++)
        if (c->uses[i].stand_in.storage)
            copy_pieces(c, c->uses[i].stand_in, c->uses[i].view);
}

view gathered(call *c, view A)
{
    const int64_t size = max64(A.rows, A.cols);
    if (!A.look.transposed && !A.look.conjugated && lines_up(A, A.storage->tiling.size, size))
        return A;
    if (A.rows * A.cols > UINT32_MAX)
        call_stop(c, TG_UNSUPPORTED, 0, "it needs 2^32 elements or more in one tile");
    const view copy = temporary(c, A.type, A.rows, A.cols, size);
    copy_pieces(c, A, copy);
    return copy;
}

#include "runtime/conform.h"

#include "runtime/codelet_hooks.h"
#include "runtime/diagonal.h"
#include "runtime/grid/grid.h"
#include "runtime/log.h"
#include "runtime/plan_problem.h"
#include "runtime/retile.h"
#include "runtime/storage.h"

#include <inttypes.h>

/* So that the operands of a task fit in a strip. */
enum { FEW_TILES = LONGEST_STRIP / 8 };

int64_t rows_to_next_cut(view A, int64_t row)
{
    const int64_t size = A.storage->tiling.size, start = A.look.transposed ? A.col : A.row;
    const int64_t to_cut = min64(size - (start + row) % size, A.rows - row);
    return is_diagonal(A) ? min64(to_cut, size - (A.col + row) % size) : to_cut;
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
    if (is_diagonal(A) || is_diagonal(B)) {
        copy_diagonal(c, A, B);
    } else if (is_scattered(A.storage) && is_scattered(B.storage)) {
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

static void ensure_tiled(call *c, storage *s)
{
    if (!s->tiling.slots && !c->stopped)
        retile(c, s, s->tiling.size ? min64(s->tiling.size, largest_tile_of(s)) : natural_tile(c, s));
}

static void cut_if_uncut(call *c, storage *s)
{
    if (s->tiling.size == UNCUT && s->tiled_for != c->record->serial)
        retile(c, s, natural_tile(c, s));
}

static void take_own_tiling(call *c, view A, access_mode mode, bool may_stay_uncut)
{
    call_use(c, A, mode);
    if (c->stopped)
        return;
    storage *s = A.storage;
    const bool is_open = !s->tiling.slots || s->tiling.size == UNCUT;
    const bool stays_uncut = is_open && may_stay_uncut && is_best_uncut(c, A);
    if (stays_uncut && !s->tiling.slots)
        retile(c, s, UNCUT);
    else if (!stays_uncut && (mode & OVERWRITES))
        cut_if_uncut(c, s);
    ensure_tiled(c, s);
    s->tiled_for = c->record->serial;
    plan_elements(c);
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

static void explain_stand_in(const call *c, view A, access_mode mode, int64_t nb)
{
    if (!storage_suits_tiles(A.storage, nb))
        log_line(TG_LOG_HINTS, "%s: blocks of %" PRId64 " x %" PRId64 " are regrouped into tiles of %" PRId64,
                 c->routine, A.storage->layout.rows.block, A.storage->layout.cols.block, nb);
    else if (!writes_replicas(A, mode))
        log_line(TG_LOG_HINTS,
                 "%s: a block at (%" PRId64 ", %" PRId64 ") does not line up with tiles of %" PRId64
                 ", so it is copied",
                 c->routine, A.row, A.col, nb);
}

/* For the view that the call has used last. */
static view stand_in_for(call *c, view A, access_mode mode, int64_t nb)
{
    if (!is_diagonal(A))
        explain_stand_in(c, A, mode, nb);
    const view stand_in = temporary_like(c, A, A.type, nb);
    if (mode & READS)
        copy_pieces(c, A, stand_in);
    if (mode & OVERWRITES)
        c->uses[c->use_count - 1].stand_in = stand_in;
    return stand_in;
}

/* Of a square and its copy, one is as a rule about to be factored, and cutting it then costs more than was saved. */
view as_it_lies(call *c, view A, access_mode mode)
{
    take_own_tiling(c, A, mode, A.rows != A.cols);
    return !c->stopped && is_diagonal(A) ? stand_in_for(c, A, mode, A.storage->tiling.size) : A;
}

static view in_own_tiles(call *c, view A, access_mode mode, bool may_stay_uncut)
{
    take_own_tiling(c, A, mode, may_stay_uncut);
    const bool needs_stand_in = !c->stopped && (is_diagonal(A) || is_scattered(A.storage) || writes_replicas(A, mode));
    return needs_stand_in ? stand_in_for(c, A, mode, A.storage->tiling.size) : A;
}

view as_tiled(call *c, view A, access_mode mode)
{
    return in_own_tiles(c, A, mode, true);
}

view in_natural_tiles(call *c, view A, access_mode mode)
{
    return in_own_tiles(c, A, mode, false);
}

view in_few_tiles(call *c, view A, access_mode mode)
{
    storage *s = A.storage;
    if (c->stopped)
        return A;
    if (s->tiling.size == 0 && !tile_option(c) && s->rows * s->cols <= UINT32_MAX &&
        4 * view_bytes(rectangle_around(A)) >= view_bytes(whole(s)))
        retile(c, s, UNCUT);
    s->tiled_for = c->record->serial;
    const view tiled = as_tiled(c, A, mode);
    if (c->stopped || tiled.storage != s)
        return tiled;
    const tile_range under = tiles_under(&s->tiling, A);
    const int64_t count = (under.last_i - under.first_i + 1) * (under.last_j - under.first_j + 1);
    return count > FEW_TILES ? stand_in_for(c, A, mode, largest_tile_of(s)) : A;
}

tiles conform(call *c, view A, access_mode mode, int64_t nb)
{
    call_use(c, A, mode);
    if (c->stopped || is_empty(A))
        return cut(A, nb);
    storage *s = A.storage;
    if (is_diagonal(A)) {
        ensure_tiled(c, s);
        return cut(c->stopped ? A : stand_in_for(c, A, mode, nb), nb);
    }
    if (worth_retiling(c, A, nb))
        retile(c, s, nb);
    else if (4 * view_bytes(A) < view_bytes(whole(s)))
        cut_if_uncut(c, s);
    ensure_tiled(c, s);
    s->tiled_for = c->record->serial;
    if (c->stopped || (lines_up(A, s->tiling.size, nb) && !writes_replicas(A, mode)))
        return cut(A, nb);
    return cut(stand_in_for(c, A, mode, nb), nb);
}

tiles conform_to_destroy(call *c, view A, int64_t nb)
{
    const tiles conformed = conform(c, A, UPDATES, nb);
    if (!c->stopped)
        c->uses[c->use_count - 1].stand_in = (view){0};
    return conformed;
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

view gathered_everywhere(call *c, view A, tg_type type)
{
    const view copy = temporary_everywhere(c, type, A.rows, A.cols, max64(A.rows, A.cols));
    copy_pieces(c, A, copy);
    return copy;
}

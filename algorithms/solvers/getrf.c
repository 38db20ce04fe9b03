/* P A = L U, right-looking within a span of columns, and left-looking from one span to the next. */
#include "algorithms/solvers/solvers.h"

#include <stdlib.h>

static view below(tiles A, int64_t i, int64_t j)
{
    const int64_t first = min64(i * A.nb, A.whole.rows);
    return part(A.whole, first, j * A.nb, A.whole.rows - first, tile(A, 0, j).cols);
}

static void update_column(call *c, tiles A, row_moves moves, int64_t k, int64_t j)
{
    const view U = tile(A, k, j);
    schedule_ahead(c, k, j);
    move_rows(c, moves, FORWARD, A, j);
    task_trsm(c, TG_LEFT, 1, unit_lower(part(tile(A, k, k), 0, 0, U.rows, U.rows)), U);
    schedule(c, k, j);
    task_gemm_down(c, -1, below(A, k + 1, k), U, below(A, k + 1, j));
}

void check_last_row(call *c, view A)
{
    if (A.rows == 0 || A.cols <= A.rows)
        return;
    const view rest = transposed(part(A, A.rows - 1, A.rows, 1, A.cols - A.rows));
    for (piece p = {0}; next_piece(c, &p, rest, rest);)
        task_check_finite(c, piece_of(rest, p));
}

/* Returns the panel's pivots, which are without storage if the call's are. */
static view factor_column(call *c, tiles A, int64_t k, view pivots)
{
    const view panel = below(A, k, k);
    const view chosen = pivots.storage ? tile_of_pivots(c, panel, min64(panel.rows, panel.cols)) : pivots;
    task_getrf(c, panel, k * A.nb, chosen);
    return chosen;
}

static void factor_span(call *c, tiles A, span s, view pivots, row_moves moves[])
{
    for (int64_t k = 0; k < min64(A.mt, s.end); k++) {
        schedule(c, k, k);
        const view chosen = is_within(s, k) ? factor_column(c, A, k, pivots) : (view){0};
        if (chosen.storage && A.nt > 1)
            moves[k] = find_moves(c, chosen, A, k);
        for (int64_t j = max64(k + 1, s.first); j < s.end; j++)
            update_column(c, A, moves[k], k, j);
        schedule_in_bulk(c, k, A.nt);
        for (int64_t j = 0; covers(s, A) && j < k; j++)
            move_rows(c, moves[k], FORWARD, A, j);
        if (chosen.storage)
            copy_pieces(c, chosen, part(pivots, k * A.nb, 0, chosen.rows, 1));
    }
}

/* Later spans need each column of L as its own step has left it, so it gets the later swaps last. */
static void swap_in_earlier_columns(call *c, tiles A, const row_moves moves[])
{
    for (int64_t j = 0, steps = min64(A.mt, A.nt); j < steps; j++) {
        schedule_in_bulk(c, j, j);
        for (int64_t k = j + 1; k < steps; k++)
            move_rows(c, moves[k], FORWARD, A, j);
    }
}

void getrf(call *c, tiles A, view pivots)
{
    row_moves *moves = call_allocate(c, min64(A.mt, A.nt), sizeof *moves);
    if (!moves)
        return;
    span s = {0};
    while (next_span(c, &s, A))
        factor_span(c, A, s, pivots, moves);
    if (s.first > 0)
        swap_in_earlier_columns(c, A, moves);
    check_last_row(c, A.whole);
    free(moves);
}

tg_status tg_getrf(tg_context *ctx, tg_matrix A, tg_matrix pivots)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, OUTPUT | FULL) && require_pivots(c, 2, pivots, min64(A.rows, A.cols), OUTPUT)) {
        const int64_t nb = plan(c, work_on(GETRF, tg_type_of(A), A.rows, A.cols, 0));
        const tiles factors = conform(c, view_of(A), UPDATES, nb);
        getrf(c, factors, pivots_as_they_lie(c, pivots, OVERWRITES));
    }
    return call_end(c);
}

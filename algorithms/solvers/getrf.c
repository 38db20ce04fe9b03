/* P A = L U, right-looking. */
#include "algorithms/solvers/solvers.h"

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

void getrf(call *c, tiles A, view pivots)
{
    const bool has_pivots = pivots.storage, swaps_elsewhere = has_pivots && A.nt > 1;
    for (int64_t k = 0; k < min64(A.mt, A.nt); k++) {
        const int64_t first = k * A.nb;
        const view panel = below(A, k, k);
        const view chosen = has_pivots ? tile_of_pivots(c, panel, min64(panel.rows, panel.cols)) : pivots;
        schedule(c, k, k);
        task_getrf(c, panel, first, chosen);
        const row_moves moves = swaps_elsewhere ? find_moves(c, chosen, A, k) : (row_moves){0};
        for (int64_t j = k + 1; j < A.nt; j++)
            update_column(c, A, moves, k, j);
        schedule_in_bulk(c, k, A.nt);
        for (int64_t j = 0; j < k; j++)
            move_rows(c, moves, FORWARD, A, j);
        if (has_pivots)
            copy_pieces(c, chosen, part(pivots, first, 0, chosen.rows, 1));
    }
    check_last_row(c, A.whole);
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

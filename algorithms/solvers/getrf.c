/* P A = L U, right-looking. */
#include "algorithms/solvers/solvers.h"

static void update_column(call *c, tiles A, int64_t k, int64_t j)
{
    const view U = tile(A, k, j);
    task_trsm(c, TG_LEFT, 1, unit_lower(part(tile(A, k, k), 0, 0, U.rows, U.rows)), U);
    for (int64_t i = k + 1; i < A.mt; i++)
        task_gemm(c, -1, tile(A, i, k), U, 1, tile(A, i, j));
}

/* The panels look at the columns that have a pivot. In the others, a NaN or an infinity reaches the last row. */
static void check_last_row(call *c, view A)
{
    const view rest = transposed(part(A, A.rows - 1, A.rows, 1, A.cols - A.rows));
    for (piece p = {0}; next_piece(c, &p, rest, rest);)
        task_check_finite(c, piece_of(rest, p));
}

void getrf(call *c, tiles A, view pivots)
{
    const bool has_pivots = pivots.storage, swaps_elsewhere = has_pivots && A.nt > 1;
    for (int64_t k = 0; k < min64(A.mt, A.nt); k++) {
        const int64_t first = k * A.nb;
        const view panel = part(A.whole, first, first, A.whole.rows - first, tile(A, k, k).cols);
        const view chosen = has_pivots ? tile_of_pivots(c, panel, min64(panel.rows, panel.cols)) : pivots;
        schedule(c, k, k);
        task_getrf(c, panel, first, chosen);
        const row_moves moves = swaps_elsewhere ? find_moves(c, chosen, A, k) : (row_moves){0};
        for (int64_t j = k + 1; j < A.nt; j++) {
            schedule(c, k, j);
            if (has_pivots)
                move_rows(c, moves, FORWARD, A, j);
            update_column(c, A, k, j);
        }
        schedule_in_bulk(c, k, A.nt);
        for (int64_t j = 0; has_pivots && j < k; j++)
            move_rows(c, moves, FORWARD, A, j);
        if (has_pivots)
            copy_pieces(c, chosen, part(pivots, first, 0, chosen.rows, 1));
    }
    if (A.whole.cols > A.whole.rows && A.mt > 0)
        check_last_row(c, A.whole);
}

tg_status tg_getrf(tg_context *ctx, tg_matrix A, tg_matrix pivots)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, OUTPUT | FULL) && require_pivots(c, 2, pivots, min64(A.rows, A.cols), OUTPUT)) {
        const int64_t nb =
            max64(plan(c, work_on(GETRF, tg_type_of(A), A.rows, A.cols, 0)), divide_up(A.rows, LONGEST_STRIP));
        const tiles factors = conform(c, view_of(A), UPDATES, nb);
        getrf(c, factors, pivots_as_they_lie(c, pivots, OVERWRITES));
    }
    return call_end(c);
}

#include "algorithms/solvers/solvers.h"

static void swap_in_columns(call *c, view pivots, direction way, tiles B, span s)
{
    for (int64_t step = 0; step < B.mt; step++) {
        const int64_t k = way == FORWARD ? step : B.mt - 1 - step;
        const view top = tile(B, k, 0), chosen = tile_of_pivots(c, top, top.rows);
        schedule(c, step, step);
        copy_pieces(c, part(pivots, k * B.nb, 0, top.rows, 1), chosen);
        const row_moves moves = find_moves(c, chosen, B, k);
        for (int64_t j = s.first; j < s.end; j++)
            move_rows(c, moves, way, B, j);
    }
}

void apply_pivots(call *c, view pivots, direction way, tiles B)
{
    if (pivots.storage && suits_thin_swaps(c, pivots, B))
        task_thin_swaps(c, pivots, way, B);
    else if (pivots.storage)
        for (span s = {0}; next_span(c, &s, B);)
            swap_in_columns(c, pivots, way, B, s);
}

void getrs(call *c, tg_op op, tiles LU, view pivots, tiles B)
{
    const view L = unit_lower(LU.whole), U = upper(LU.whole);
    if (op == TG_PLAIN) {
        apply_pivots(c, pivots, FORWARD, B);
        trsm(c, 1, cut(L, LU.nb), B);
        trsm(c, 1, cut(U, LU.nb), B);
    } else {
        view (*turned)(view) = op == TG_ADJOINT ? adjoint : transposed;
        trsm(c, 1, cut(turned(U), LU.nb), B);
        trsm(c, 1, cut(turned(L), LU.nb), B);
        apply_pivots(c, pivots, BACKWARD, B);
    }
}

tg_status tg_getrs(tg_context *ctx, tg_op op, tg_matrix A, tg_matrix pivots, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    if (require_choice(c, 1, op, TG_ADJOINT, "tg_op") && require(c, 2, A, SQUARE | FULL) &&
        require_pivots(c, 3, pivots, A.rows, 0) && require(c, 4, B, OUTPUT | FULL) &&
        require_shape(c, 4, B, A.rows, B.cols)) {
        const int64_t nb = plan_solves(c, work_on(TRSM, tg_type_of(B), B.rows, B.cols, 0), true);
        const tiles factors = conform(c, view_of(A), READS, nb), solution = conform(c, view_of(B), UPDATES, nb);
        getrs(c, op, factors, pivots_as_they_lie(c, pivots, READS), solution);
    }
    return call_end(c);
}

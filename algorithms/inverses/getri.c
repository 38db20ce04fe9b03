/* A^-1 = U^-1 L^-1 P. A solve with L would take as much arithmetic, but in place it could only look left, which keeps
 * one column of a grid busy at a time. */
#include "algorithms/inverses/inverses.h"

/* The last first. */
static void swap_columns(call *c, view pivots, tiles A)
{
    const tiles turned = cut(transposed(A.whole), A.nb);
    for (int64_t k = turned.mt - 1; pivots.storage && k >= 0; k--) {
        const view top = tile(turned, k, 0), chosen = tile_of_pivots(c, top, top.rows);
        schedule_in_bulk(c, 2 * A.nt - k, 2 * A.nt);
        copy_pieces(c, part(pivots, k * A.nb, 0, top.rows, 1), chosen);
        const row_moves moves = find_moves(c, chosen, turned, k);
        for (int64_t j = 0; j < turned.nt; j++)
            move_rows(c, moves, BACKWARD, turned, j);
    }
}

void getri(call *c, tiles LU, view pivots)
{
    trtri(c, cut(upper(LU.whole), LU.nb));
    trtri(c, cut(unit_lower(LU.whole), LU.nb));
    multiply_triangles(c, LU);
    swap_columns(c, pivots, LU);
}

tg_status tg_getri(tg_context *ctx, tg_matrix A, tg_matrix pivots)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, OUTPUT | SQUARE | FULL) && require_pivots(c, 2, pivots, A.rows, 0)) {
        const tiles factors = conform(c, view_of(A), UPDATES, plan_inverse(c, GETRF, 2, view_of(A)));
        getri(c, factors, pivots_as_they_lie(c, pivots, READS));
    }
    return call_end(c);
}

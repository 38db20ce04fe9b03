/* A^-1 = U^-1 L^-1 P. A solve with L would take as much arithmetic, but in place it could only look left, which keeps
 * one column of a grid busy at a time. */
#include "algorithms/inverses/inverses.h"

void getri(call *c, tiles LU, view pivots)
{
    trtri(c, cut(upper(LU.whole), LU.nb));
    trtri(c, cut(unit_lower(LU.whole), LU.nb));
    multiply_triangles(c, LU);
    apply_pivots(c, pivots, BACKWARD, cut(transposed(LU.whole), LU.nb));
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

/* A^-1 = L^-H L^-1. */
#include "algorithms/inverses/inverses.h"

void potri(call *c, tiles L)
{
    trtri(c, L);
    multiply_triangles(c, L);
}

tg_status tg_potri(tg_context *ctx, tg_matrix A)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, OUTPUT | SQUARE | TRIANGLE))
        potri(c, conform(c, as_lower(view_of(A)), UPDATES, plan_inverse(c, POTRF, 2, view_of(A))));
    return call_end(c);
}

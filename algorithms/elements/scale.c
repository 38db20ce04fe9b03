/* Products and quotients by element. */
#include "algorithms/elements/combine.h"

tg_status tg_scale(tg_context *ctx, tg_scalar alpha, tg_matrix D, tg_matrix A, tg_scalar beta, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 2, D, FLOATING) && require(c, 3, A, FLOATING) && require_result_for(c, 5, B, A) &&
        require_weights_for(c, 2, D, 5, B) && require_scalar(c, 1, alpha, B) && require_scalar(c, 4, beta, B))
        combine(c, (combination){alpha, beta, false}, view_of(D), view_of(A), view_of(B));
    return call_end(c);
}

tg_status tg_divide(tg_context *ctx, tg_matrix A, tg_matrix D, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, FLOATING) && require(c, 2, D, FLOATING) && require_result_for(c, 3, B, A) &&
        require_weights_for(c, 2, D, 3, B))
        combine(c, (combination){.alpha = 1, .divides = true}, view_of(D), view_of(A), view_of(B));
    return call_end(c);
}

#include "algorithms/factors/factor.h"

tg_status tg_inverse(tg_context *ctx, const tg_factor *F, tg_matrix X)
{
    call *c = call_begin(ctx, __func__);
    if (require_factor(c, F) && require(c, 2, X, OUTPUT | FULL) && require_shape(c, 2, X, F->cols, F->rows))
        F->method->invert(c, F, view_of(X));
    return call_end(c);
}

#include "algorithms/elements/combine.h"

tg_status tg_fill(tg_context *ctx, tg_matrix D, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, D, EVERY_TYPE) && require(c, 2, B, STORED_DIAGONAL | EVERY_TYPE) &&
        require_weights_for(c, 1, D, 2, B) && !is_empty(view_of(B)))
        fill(c, view_of(D), view_of(B));
    return call_end(c);
}

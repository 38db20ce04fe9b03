#include "algorithms/elements/combine.h"

void add(call *c, tg_scalar alpha, view A, tg_scalar beta, view B)
{
    for (piece p = {0}; next_piece(c, &p, A, B);)
        task_combine(c, (combination){alpha, beta, false}, (view){0}, piece_of(A, p), piece_of(B, p));
}

tg_status tg_add(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_scalar beta, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 2, A, FLOATING) && require_result_for(c, 4, B, A) && require_scalar(c, 1, alpha, B) &&
        require_scalar(c, 3, beta, B))
        combine(c, (combination){alpha, beta, false}, (view){0}, view_of(A), view_of(B));
    return call_end(c);
}

#include "algorithms/factors/factor.h"
#include "algorithms/qr/qr.h"

tiles starting_as(call *c, view B, view X, int64_t nb)
{
    if (are_one_view(B, X))
        return conform(c, X, UPDATES, nb);
    const tiles result = conform(c, X, OVERWRITES, nb);
    copy_pieces(c, as_it_lies(c, B, READS), result.whole);
    return result;
}

bool require_system(call *c, const tg_factor *F, tg_op op, int position, tg_matrix B, tg_matrix X)
{
    return require_choice(c, 2, op, TG_ADJOINT, "tg_op") && require(c, position, B, FULL) &&
           require_shape(c, position, B, op == TG_PLAIN ? F->rows : F->cols, B.cols) &&
           require(c, position + 1, X, FULL | STORED_DIAGONAL) &&
           require_shape(c, position + 1, X, op == TG_PLAIN ? F->cols : F->rows, B.cols) &&
           require_apart_from_factor(c, position + 1, "X", X) && require_solution_for(c, position + 1, X, B);
}

tg_status tg_solve(tg_context *ctx, const tg_factor *F, tg_op op, tg_matrix B, tg_matrix X)
{
    call *c = call_begin(ctx, __func__);
    if (require_factor(c, F) && require_system(c, F, op, 3, B, X))
        F->method->solve(c, F, op, view_of(B), view_of(X));
    return call_end(c);
}

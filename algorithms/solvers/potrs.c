#include "algorithms/solvers/solvers.h"

void potrs(call *c, tiles L, tiles B)
{
    if (suits_thin_solve(c, L, B)) {
        task_thin_potrs(c, L, B);
        return;
    }
    trsm(c, 1, L, B);
    trsm(c, 1, adjoint_tiles(L), B);
}

tg_status tg_potrs(tg_context *ctx, tg_matrix A, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, SQUARE | TRIANGLE | STORED_DIAGONAL) && require(c, 2, B, OUTPUT | FULL) &&
        require_shape(c, 2, B, A.rows, B.cols)) {
        const int64_t nb = plan_solves(c, work_on(TRSM, tg_type_of(B), B.rows, B.cols, 0), false);
        const tiles L = conform(c, as_lower(view_of(A)), READS, nb);
        potrs(c, L, conform(c, view_of(B), UPDATES, nb));
    }
    return call_end(c);
}

#include "algorithms/algorithms.h"

void trsm(call *c, tg_scalar alpha, tiles A, tiles B)
{
    const bool downward = look_is_lower(A.whole.look);
    for (int64_t step = 0; step < B.mt; step++) {
        const int64_t k = downward ? step : B.mt - 1 - step;
        const tg_scalar factor = step == 0 ? alpha : 1;
        schedule(c, step, step);
        for (int64_t j = 0; j < B.nt; j++)
            task_trsm(c, TG_LEFT, factor, tile(A, k, k), tile(B, k, j));
        for (int64_t due = step + 1; due < B.mt; due++) {
            const int64_t i = downward ? due : B.mt - 1 - due;
            schedule(c, step, due);
            for (int64_t j = 0; j < B.nt; j++)
                task_gemm(c, -1, tile(A, i, k), tile(B, k, j), factor, tile(B, i, j));
        }
    }
}

static void conform_and_solve(call *c, tg_scalar alpha, view A, view B)
{
    if (alpha == 0 || is_empty(B)) {
        scale_output(c, 0, B, false);
        return;
    }
    const int64_t nb = plan(c, work_on(TRSM, B.type, B.rows, B.cols, 0));
    const tiles triangle = conform(c, A, READS, nb);
    trsm(c, alpha, triangle, conform(c, B, UPDATES, nb));
}

tg_status tg_trsm(tg_context *ctx, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    const bool left = side == TG_LEFT;
    if (require_choice(c, 1, side, TG_RIGHT, "tg_side") && require(c, 3, A, SQUARE | TRIANGLE) &&
        require(c, 4, B, OUTPUT | FULL) && require_shape(c, 4, B, left ? A.rows : B.rows, left ? B.cols : A.rows) &&
        require_scalar(c, 2, alpha, B))
        conform_and_solve(c, alpha, view_of(left ? A : tg_transpose(A)), view_of(left ? B : tg_transpose(B)));
    return call_end(c);
}

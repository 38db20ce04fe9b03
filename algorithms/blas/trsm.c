#include "algorithms/algorithms.h"

static void solve_columns(call *c, tg_scalar alpha, tiles A, tiles B, span s)
{
    const bool downward = look_is_lower(A.whole.look);
    for (int64_t step = 0; step < B.mt; step++) {
        const int64_t k = downward ? step : B.mt - 1 - step;
        const tg_scalar factor = step == 0 ? alpha : 1;
        schedule(c, step, step);
        for (int64_t j = s.first; j < s.end; j++)
            task_trsm(c, TG_LEFT, factor, tile(A, k, k), tile(B, k, j));
        for (int64_t due = step + 1; due < B.mt; due++) {
            const int64_t i = downward ? due : B.mt - 1 - due;
            schedule(c, step, due);
            for (int64_t j = s.first; j < s.end; j++)
                task_gemm(c, -1, tile(A, i, k), tile(B, k, j), factor, tile(B, i, j));
        }
    }
}

void trsm(call *c, tg_scalar alpha, tiles A, tiles B)
{
    if (suits_thin_solve(c, A, B))
        task_thin_trsm(c, alpha, A, B);
    else
        for (span s = {0}; next_span(c, &s, B);)
            solve_columns(c, alpha, A, B, s);
}

tg_status tg_trsm(tg_context *ctx, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B)
{
    return apply_triangle(call_begin(ctx, __func__), trsm, side, alpha, A, B);
}

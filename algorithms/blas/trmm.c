#include "algorithms/algorithms.h"

/* In place: a row of B goes into the rows that are past their own step, and only then changes. */
static void multiply_columns(call *c, tg_scalar alpha, tiles A, tiles B, span s)
{
    const bool upward = look_is_lower(A.whole.look);
    for (int64_t step = 0; step < B.mt; step++) {
        const int64_t k = upward ? B.mt - 1 - step : step;
        schedule_in_bulk(c, step, step);
        for (int64_t j = s.first; j < s.end; j++) {
            for (int64_t past = 0; past < step; past++) {
                const int64_t i = upward ? B.mt - 1 - past : past;
                task_gemm(c, alpha, tile(A, i, k), tile(B, k, j), 1, tile(B, i, j));
            }
            task_trmm(c, TG_LEFT, alpha, tile(A, k, k), tile(B, k, j));
        }
    }
}

void trmm(call *c, tg_scalar alpha, tiles A, tiles B)
{
    for (span s = {0}; next_span(c, &s, B);)
        multiply_columns(c, alpha, A, B, s);
}

tg_status tg_trmm(tg_context *ctx, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B)
{
    return apply_triangle(call_begin(ctx, __func__), trmm, side, alpha, A, B);
}

#include "algorithms/algorithms.h"

void gemm(call *c, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C)
{
    for (int64_t k = 0; k < A.nt; k++) {
        for (int64_t j = 0; j < C.nt; j++) {
            schedule_in_bulk(c, k, j);
            for (int64_t i = 0; i < C.mt; i++)
                task_gemm(c, alpha, tile(A, i, k), tile(B, k, j), k == 0 ? beta : 1, tile(C, i, j));
        }
    }
}

static void conform_and_multiply(call *c, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    if (alpha == 0 || is_empty(A) || is_empty(B)) {
        scale_output(c, beta, C, false);
        return;
    }
    const int64_t nb = plan(c, work_on(GEMM, C.type, C.rows, C.cols, A.cols));
    const tiles left = conform(c, A, READS, nb), right = conform(c, B, READS, nb);
    gemm(c, alpha, left, right, beta, conform(c, C, mode_for_factor(beta), nb));
}

tg_status tg_gemm(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta, tg_matrix C)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 2, A, FULL) && require(c, 3, B, FULL) && require_shape(c, 3, B, A.cols, B.cols) &&
        require(c, 5, C, OUTPUT | FULL) && require_shape(c, 5, C, A.rows, B.cols) && require_scalar(c, 1, alpha, C) &&
        require_scalar(c, 4, beta, C))
        conform_and_multiply(c, alpha, view_of(A), view_of(B), beta, view_of(C));
    return call_end(c);
}

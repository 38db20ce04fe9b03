#include "algorithms/algorithms.h"

void herk(call *c, double alpha, tiles A, double beta, tiles C)
{
    for (int64_t k = 0; k < A.nt; k++) {
        for (int64_t j = 0; j < C.nt; j++) {
            schedule_in_bulk(c, k, j);
            task_herk(c, alpha, tile(A, j, k), k == 0 ? beta : 1, tile(C, j, j));
            for (int64_t i = j + 1; i < C.mt; i++)
                task_gemm(c, alpha, tile(A, i, k), adjoint(tile(A, j, k)), k == 0 ? beta : 1, tile(C, i, j));
        }
    }
}

static void conform_and_update(call *c, double alpha, view A, double beta, view C)
{
    if (alpha == 0 || is_empty(A)) {
        scale_output(c, beta, C, true);
        return;
    }
    const int64_t nb = plan(c, work_on(HERK, C.type, C.rows, C.cols, A.cols));
    const tiles input = conform(c, A, READS, nb);
    herk(c, alpha, input, beta, conform(c, as_lower(C), mode_for_factor(beta), nb));
}

tg_status tg_herk(tg_context *ctx, double alpha, tg_matrix A, double beta, tg_matrix C)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 2, A, FULL) && require(c, 4, C, OUTPUT | SQUARE | TRIANGLE) &&
        require_shape(c, 4, C, A.rows, A.rows) && require_scalar(c, 1, alpha, C) && require_scalar(c, 3, beta, C))
        conform_and_update(c, alpha, view_of(A), beta, view_of(C));
    return call_end(c);
}

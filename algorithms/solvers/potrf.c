/* A = L L^H, right-looking within a span of columns, and left-looking from one span to the next. */
#include "algorithms/solvers/solvers.h"

void potrf(call *c, tiles A)
{
    for (span s = {0}; next_span_of_triangle(c, &s, A, 1);) {
        for (int64_t k = 0; k < s.end; k++) {
            schedule(c, k, k);
            if (is_within(s, k)) {
                task_potrf(c, tile(A, k, k), k * A.nb);
                for (int64_t i = k + 1; i < A.mt; i++)
                    task_trsm(c, TG_RIGHT, 1, adjoint(tile(A, k, k)), tile(A, i, k));
            }
            for (int64_t j = max64(k + 1, s.first); j < s.end; j++) {
                schedule(c, k, j);
                task_herk(c, -1, tile(A, j, k), 1, tile(A, j, j));
                for (int64_t i = j + 1; i < A.mt; i++)
                    task_gemm(c, -1, tile(A, i, k), adjoint(tile(A, j, k)), 1, tile(A, i, j));
            }
        }
    }
}

tg_status tg_potrf(tg_context *ctx, tg_matrix A)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, OUTPUT | SQUARE | TRIANGLE))
        potrf(c, conform(c, as_lower(view_of(A)), UPDATES, plan(c, work_on(POTRF, tg_type_of(A), A.rows, A.rows, 0))));
    return call_end(c);
}

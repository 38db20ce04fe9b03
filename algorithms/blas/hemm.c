/* hemm and symm. */
#include "algorithms/algorithms.h"

/* Of the whole matrix, whose lower triangle A is. */
static view tile_off_diagonal(symmetry kind, tiles A, int64_t i, int64_t k)
{
    return i < k ? mirror_image(kind, tile(A, k, i)) : tile(A, i, k);
}

/* C = alpha A B + beta C, where A is a lower triangle. */
static void hemm(call *c, symmetry kind, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C)
{
    for (tile_block b = {0}; next_block(c, &b, C, A, 1);) {
        for (int64_t k = 0; k < A.nt; k++) {
            const tg_scalar factor = k == 0 ? beta : 1;
            for (int64_t j = b.cols.first; j < b.cols.end; j++) {
                schedule_in_bulk(c, k, j);
                for (int64_t i = b.rows.first; i < b.rows.end; i++) {
                    if (i == k)
                        task_hemm(c, kind, TG_LEFT, alpha, tile(A, k, k), tile(B, k, j), factor, tile(C, k, j));
                    else
                        task_gemm(c, alpha, tile_off_diagonal(kind, A, i, k), tile(B, k, j), factor, tile(C, i, j));
                }
            }
        }
    }
}

static void conform_and_multiply(call *c, symmetry kind, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    if (alpha == 0 || is_empty(C)) {
        scale_output(c, beta, C, false);
        return;
    }
    const int64_t nb = plan(c, work_on(GEMM, C.type, C.rows, C.cols, A.rows));
    const tiles triangle = conform(c, lower_half(kind, A), READS, nb), right = conform(c, B, READS, nb);
    hemm(c, kind, alpha, triangle, right, beta, conform(c, C, mode_for_factor(beta), nb));
}

static tg_status check_and_multiply(call *c, symmetry kind, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B,
                                    tg_scalar beta, tg_matrix C)
{
    if (require_choice(c, 1, side, TG_RIGHT, "tg_side") && require(c, 3, A, SQUARE | TRIANGLE | STORED_DIAGONAL) &&
        require(c, 4, B, FULL) && require_beside(c, 4, side, A, B) && require(c, 6, C, OUTPUT | FULL) &&
        require_shape(c, 6, C, B.rows, B.cols) && require_scalar(c, 2, alpha, C) && require_scalar(c, 5, beta, C))
        conform_and_multiply(c, kind, alpha, from_left(side, A), from_left(side, B), beta, from_left(side, C));
    return call_end(c);
}

tg_status tg_symm(tg_context *ctx, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta, tg_matrix C)
{
    return check_and_multiply(call_begin(ctx, __func__), SYMMETRIC, side, alpha, A, B, beta, C);
}

tg_status tg_hemm(tg_context *ctx, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta, tg_matrix C)
{
    return check_and_multiply(call_begin(ctx, __func__), HERMITIAN, side, alpha, A, B, beta, C);
}

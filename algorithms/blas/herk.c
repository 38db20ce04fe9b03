/* herk, her2k and their symmetric twins. */
#include "algorithms/algorithms.h"

#include <complex.h>

void rank_update(call *c, symmetry kind, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C)
{
    const bool has_two_terms = B.whole.storage != NULL;
    const tiles right = has_two_terms ? B : A;
    const tg_scalar mirrored_alpha = kind == HERMITIAN ? conj(alpha) : alpha;
    for (int64_t k = 0; k < A.nt; k++) {
        const tg_scalar factor = k == 0 ? beta : 1;
        for (int64_t j = 0; j < C.nt; j++) {
            schedule_in_bulk(c, k, j);
            task_rank_update(c, kind, alpha, tile(A, j, k), has_two_terms ? tile(B, j, k) : (view){0}, factor,
                             tile(C, j, j));
            for (int64_t i = j + 1; i < C.mt; i++) {
                task_gemm(c, alpha, tile(A, i, k), mirror_image(kind, tile(right, j, k)), factor, tile(C, i, j));
                if (has_two_terms)
                    task_gemm(c, mirrored_alpha, tile(B, i, k), mirror_image(kind, tile(A, j, k)), 1, tile(C, i, j));
            }
        }
    }
}

static void conform_and_update(call *c, symmetry kind, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    if (alpha == 0 || is_empty(A)) {
        scale_output(c, beta, C, kind == HERMITIAN);
        return;
    }
    const int64_t nb = plan(c, work_on(HERK, C.type, C.rows, C.cols, A.cols + B.cols));
    const tiles first = conform(c, A, READS, nb), second = B.storage ? conform(c, B, READS, nb) : (tiles){0};
    rank_update(c, kind, alpha, first, second, beta, conform(c, lower_half(kind, C), mode_for_factor(beta), nb));
}

static tg_status update_by_one(call *c, symmetry kind, tg_scalar alpha, tg_matrix A, tg_scalar beta, tg_matrix C)
{
    if (require(c, 2, A, FULL) && require(c, 4, C, OUTPUT | SQUARE | TRIANGLE) &&
        require_shape(c, 4, C, A.rows, A.rows) && require_scalar(c, 1, alpha, C) && require_scalar(c, 3, beta, C))
        conform_and_update(c, kind, alpha, view_of(A), (view){0}, beta, view_of(C));
    return call_end(c);
}

static tg_status update_by_two(call *c, symmetry kind, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta,
                               tg_matrix C)
{
    if (require(c, 2, A, FULL) && require(c, 3, B, FULL) && require_shape(c, 3, B, A.rows, A.cols) &&
        require(c, 5, C, OUTPUT | SQUARE | TRIANGLE) && require_shape(c, 5, C, A.rows, A.rows) &&
        require_scalar(c, 1, alpha, C) && require_scalar(c, 4, beta, C))
        conform_and_update(c, kind, alpha, view_of(A), view_of(B), beta, view_of(C));
    return call_end(c);
}

tg_status tg_syrk(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_scalar beta, tg_matrix C)
{
    return update_by_one(call_begin(ctx, __func__), SYMMETRIC, alpha, A, beta, C);
}

tg_status tg_herk(tg_context *ctx, double alpha, tg_matrix A, double beta, tg_matrix C)
{
    return update_by_one(call_begin(ctx, __func__), HERMITIAN, alpha, A, beta, C);
}

tg_status tg_syr2k(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta, tg_matrix C)
{
    return update_by_two(call_begin(ctx, __func__), SYMMETRIC, alpha, A, B, beta, C);
}

tg_status tg_her2k(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_matrix B, double beta, tg_matrix C)
{
    return update_by_two(call_begin(ctx, __func__), HERMITIAN, alpha, A, B, beta, C);
}

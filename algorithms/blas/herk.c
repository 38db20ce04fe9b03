/* herk, her2k and their symmetric twins. */
#include "algorithms/algorithms.h"

#include <complex.h>

void rank_update(call *c, symmetry kind, int64_t split, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C)
{
    const bool has_two_terms = B.whole.storage != NULL;
    const tiles right = has_two_terms ? B : A;
    const tg_scalar mirrored_alpha = kind == HERMITIAN ? conj(alpha) : alpha;
    const partial_sums sums = begin_sums(c, split, A.nt, beta, C);
    for (tile_block b = {0}; next_block(c, &b, C, A, has_two_terms ? 2 : 1);) {
        for (int64_t k = 0; k < A.nt; k++) {
            const term t = term_of(c, sums, k);
            for (int64_t j = b.cols.first; j < b.cols.end; j++) {
                schedule_in_bulk(c, t.round, j);
                if (is_within(b.rows, j))
                    task_rank_update(c, kind, alpha, tile(A, j, k), has_two_terms ? tile(B, j, k) : (view){0}, t.factor,
                                     tile(t.sum, j, j));
                for (int64_t i = max64(j + 1, b.rows.first); i < b.rows.end; i++) {
                    const view below = tile(t.sum, i, j);
                    task_gemm(c, alpha, tile(A, i, k), mirror_image(kind, tile(right, j, k)), t.factor, below);
                    if (has_two_terms)
                        task_gemm(c, mirrored_alpha, tile(B, i, k), mirror_image(kind, tile(A, j, k)), 1, below);
                }
            }
        }
    }
    end_sums(c, sums);
}

/* For a C of one tile, whose other triangle is computed in vain. */
static void update_by_products(call *c, symmetry kind, int64_t split, tg_scalar alpha, tiles A, tiles B, tg_scalar beta,
                               view C)
{
    const tiles square = cut(temporary(c, C.type, C.rows, C.cols, A.nb), A.nb), right = B.whole.storage ? B : A;
    gemm(c, split, alpha, A, cut(mirror_image(kind, right.whole), A.nb), 0, square);
    if (B.whole.storage)
        gemm(c, split, kind == HERMITIAN ? conj(alpha) : alpha, B, cut(mirror_image(kind, A.whole), A.nb), 1, square);
    if (beta != 1)
        task_scale(c, beta, C, kind == HERMITIAN);
    task_add(c, lower(square.whole), C, kind == HERMITIAN);
}

static void conform_and_update(call *c, symmetry kind, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    if (alpha == 0 || is_empty(A)) {
        scale_output(c, beta, C, kind == HERMITIAN);
        return;
    }
    const cutting planned = plan_product(c, HERK, B.storage ? 2 : 1, A, transposed(B.storage ? B : A), C);
    const int64_t nb = planned.tile;
    const tiles first = conform(c, A, READS, nb), second = B.storage ? conform(c, B, READS, nb) : (tiles){0};
    const tiles result = conform(c, lower_half(kind, C), mode_for_factor(beta), nb);
    if (planned.fills_square)
        update_by_products(c, kind, planned.split, alpha, first, second, beta, result.whole);
    else
        rank_update(c, kind, planned.split, alpha, first, second, beta, result);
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

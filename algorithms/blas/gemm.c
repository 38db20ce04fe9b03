#include "algorithms/algorithms.h"

static void multiply(call *c, bool is_lower, int64_t split, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C)
{
    const partial_sums sums = begin_sums(c, split, A.nt, beta, C);
    for (tile_block b = {0}; next_block(c, &b, C, A, 1);) {
        for (int64_t k = 0; k < A.nt; k++) {
            const term t = term_of(c, sums, k);
            for (int64_t j = b.cols.first; j < b.cols.end; j++) {
                schedule_in_bulk(c, t.round, j);
                for (int64_t i = max64(is_lower ? j : 0, b.rows.first); i < b.rows.end; i++)
                    task_gemm(c, alpha, tile(A, i, k), tile(B, k, j), t.factor, tile(t.sum, i, j));
            }
        }
    }
    end_sums(c, sums);
}

void gemm(call *c, int64_t split, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C)
{
    multiply(c, false, split, alpha, A, B, beta, C);
}

void gemm_lower(call *c, int64_t split, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C)
{
    multiply(c, true, split, alpha, A, B, beta, C);
}

static void conform_and_multiply(call *c, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    if (alpha == 0 || is_empty(A) || is_empty(B)) {
        scale_output(c, beta, C, false);
        return;
    }
    const cutting planned = plan_product(c, GEMM, 1, A, B, C);
    const tiles left = conform(c, A, READS, planned.tile), right = conform(c, B, READS, planned.tile);
    gemm(c, planned.split, alpha, left, right, beta, conform(c, C, mode_for_factor(beta), planned.tile));
}

tg_status tg_gemm(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta, tg_matrix C)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 2, A, FULL | FLOATING) && require(c, 3, B, FULL | FLOATING) && require_type_like(c, 3, B, A) &&
        require_shape(c, 3, B, A.cols, B.cols) && require(c, 5, C, OUTPUT | FULL | FLOATING) &&
        require_type_of_product(c, 5, C, A) && require_shape(c, 5, C, A.rows, B.cols) &&
        require_scalar(c, 1, alpha, C) && require_scalar(c, 4, beta, C))
        conform_and_multiply(c, alpha, view_of(A), view_of(B), beta, view_of(C));
    return call_end(c);
}

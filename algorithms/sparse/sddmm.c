/* S = alpha A B + beta S, in the entries of S. A transposed S is the stored one, sampled from B^T A^T. */
#include "algorithms/sparse/sparse.h"

static view_batch without_columns(view_batch A)
{
    return alone(part(A.span, 0, 0, A.rows, 0));
}

static void use_and_sample(call *c, tg_scalar alpha, view_batch A, view_batch B, tg_scalar beta, tg_matrix given)
{
    const bool has_product = alpha != 0 && A.cols > 0, turned = outline_of(given).look.transposed;
    const sparse_view whole = use_sparse(c, given, mode_for_factor(beta), A.cols * batch_of(given).count);
    A = has_product ? use_dense(c, A, READS) : without_columns(A);
    B = has_product ? transposed_batch(use_dense(c, B, READS)) : without_columns(transposed_batch(B));
    const sparse_rows S = select_sparse_rows(c, whole, selection_as_stored(whole.outline.look));
    view_batch by_rows = turned ? B : A, by_cols = turned ? A : B;
    if (c->grid && !c->stopped) {
        by_rows = fetched(c, whole, own_rows_of(whole, c), by_rows);
        by_cols = fetched(c, whole, needed_rows_of(whole, c), by_cols);
    }
    for (int64_t b = 0; b < S.block_count && !c->stopped; b++)
        task_sample(c, has_product ? alpha : 0, by_rows, by_cols, beta, S, b);
    put_values_back(c, S);
}

tg_status tg_sddmm(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta, tg_matrix S)
{
    call *c = call_begin(ctx, __func__);
    const unsigned needs = FLOATING | MAY_BE_BATCH;
    if (require_sparse(c, 5, S, STORED_DIAGONAL | needs) && require(c, 2, A, FULL | needs) &&
        require(c, 3, B, FULL | needs) && require_type_like(c, 3, B, A) && require_type_of_product(c, 5, S, A) &&
        require_shape(c, 3, B, A.cols, B.cols) && require_shape(c, 5, S, A.rows, B.cols) &&
        require_batch_like(c, 2, "A", A, S) && require_batch_like(c, 3, "B", B, S) && require_apart(c, 5, S, A) &&
        require_apart(c, 5, S, B) && require_scalar(c, 1, alpha, S) && require_scalar(c, 4, beta, S))
        use_and_sample(c, alpha, batch_of(A), batch_of(B), beta, S);
    return call_end(c);
}

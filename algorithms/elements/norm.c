/* Every norm is a norm of the columns' norms. They are combined in a fixed order, so the result does not depend on
 * the schedule. */
#include "algorithms/algorithms.h"

view norm_by_columns(call *c, column_measure of_columns, column_measure of_all, view A)
{
    const view total = temporary(c, TG_DOUBLE, 1, 1, 1);
    view columns = total;
    for (piece p = {0}; next_piece(c, &p, A, A);) {
        if (p.row == 0)
            columns = temporary(c, TG_DOUBLE, p.cols, 1, p.cols);
        task_measure(c, of_columns, piece_of(A, p), columns);
        if (p.row + p.rows == A.rows)
            task_measure(c, of_all, columns, total);
    }
    return total;
}

static void norm_of_kind(call *c, tg_norm_kind kind, view A, view result)
{
    const bool is_frobenius = kind == TG_NORM_FROBENIUS;
    const column_measure of_columns = is_frobenius ? EUCLIDEAN : kind == TG_NORM_MAX ? LARGEST : SUM;
    if (kind == TG_NORM_INF)
        A = transposed(A);
    if (!task_measure_column(c, of_columns, A, A, result))
        copy_pieces(c, norm_by_columns(c, of_columns, is_frobenius ? EUCLIDEAN : LARGEST, A), result);
}

tg_status tg_norm(tg_context *ctx, tg_norm_kind kind, tg_matrix A, tg_matrix norm)
{
    call *c = call_begin(ctx, __func__);
    if (require_choice(c, 1, kind, TG_NORM_FROBENIUS, "tg_norm_kind") && require(c, 2, A, FLOATING) &&
        require(c, 3, norm, OUTPUT | FULL | FLOATING) && require_shape(c, 3, norm, 1, 1)) {
        const view input = as_tiled(c, view_of(A), READS);
        norm_of_kind(c, kind, input, as_tiled(c, view_of(norm), OVERWRITES));
    }
    return call_end(c);
}

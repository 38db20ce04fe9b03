/* The products are added up down each column, and then across, in an order that does not depend on the schedule. */
#include "algorithms/algorithms.h"

#include <inttypes.h>

/* The result is a column, or 1 x 1. */
static void dot(call *c, view A, view B, view result)
{
    if (task_measure_column(c, PRODUCTS, A, B, result))
        return;
    const tg_type type = is_complex(A.type) || is_complex(B.type) ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
    const bool by_columns = result.rows == A.cols && A.rows > 0;
    const view total = temporary(c, type, result.rows, 1, result.rows);
    view columns = total;
    for (piece p = {0}; next_piece(c, &p, A, B);) {
        if (p.row == 0)
            columns = temporary(c, type, p.cols, 1, p.cols);
        task_dot(c, piece_of(A, p), piece_of(B, p), columns);
        if (p.row + p.rows == A.rows && by_columns)
            copy_pieces(c, columns, part(result, p.col, 0, p.cols, 1));
        else if (p.row + p.rows == A.rows)
            task_measure(c, TOTAL, columns, total);
    }
    if (!by_columns)
        copy_pieces(c, total, result);
}

/* What meets only zeros in the other is not read. */
static view paired_with(view A, view other)
{
    const look seen = other.look;
    const bool has_ones_outside = seen.unit && (seen.diagonal < seen.lowest || seen.diagonal > seen.highest);
    return has_ones_outside ? A : within_band_of(A, other);
}

static void conform_and_add_up(call *c, view A, view B, view result)
{
    const view left = as_tiled(c, paired_with(A, B), READS);
    const view right = are_one_view(A, B) ? left : as_tiled(c, paired_with(B, A), READS);
    dot(c, left, right, as_tiled(c, result.cols == 1 ? result : transposed(result), OVERWRITES));
}

static bool has_shape_for(tg_matrix result, int64_t columns)
{
    const int64_t length = result.rows * result.cols;
    return (result.rows == 1 || result.cols == 1) && (length == 1 || length == columns);
}

tg_status tg_dot(tg_context *ctx, tg_matrix A, tg_matrix B, tg_matrix dot)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, FLOATING) && require(c, 2, B, FLOATING) && require_shape(c, 2, B, A.rows, A.cols) &&
        require(c, 3, dot, OUTPUT | FULL | FLOATING) &&
        require_that(c, 3, dot, has_shape_for(dot, A.cols),
                     "is %" PRId64 " x %" PRId64 ", but must be 1 x 1, or a row or a column of %" PRId64, dot.rows,
                     dot.cols, A.cols) &&
        require_complex_like(c, 3, dot, A) && require_complex_like(c, 3, dot, B))
        conform_and_add_up(c, view_of(A), view_of(B), view_of(dot));
    return call_end(c);
}

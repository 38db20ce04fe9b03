#include "algorithms/algorithms.h"

/* As for tg_laset, that of a block of a triangle is its parent's. */
static view main_diagonal(view A)
{
    const int64_t row = min64(max64(-A.look.diagonal, 0), A.rows), col = min64(max64(A.look.diagonal, 0), A.cols);
    return diagonal_of(part(A, row, col, A.rows - row, A.cols - col));
}

static void shift(call *c, tg_scalar sigma, view column)
{
    for (piece p = {0}; next_piece(c, &p, column, column);)
        task_add_constant(c, sigma, piece_of(column, p));
}

/* By its band, so that the diagonal of each tile is a task's own. */
void shift_diagonal(call *c, tg_scalar sigma, view A)
{
    shift(c, sigma, upper(lower(A)));
}

tg_status tg_shift(tg_context *ctx, tg_scalar sigma, tg_matrix A)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 2, A, OUTPUT | FLOATING) && require_scalar(c, 1, sigma, A) && sigma != 0)
        shift(c, sigma, as_tiled(c, main_diagonal(view_of(A)), UPDATES));
    return call_end(c);
}

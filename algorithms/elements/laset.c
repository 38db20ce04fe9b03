#include "algorithms/algorithms.h"

tg_status tg_laset(tg_context *ctx, tg_scalar off_diagonal, tg_scalar diagonal, tg_matrix A)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 3, A, OUTPUT | FLOATING) && require_scalar(c, 1, off_diagonal, A) &&
        require_scalar(c, 2, diagonal, A)) {
        const view output = as_tiled(c, view_of(A), OVERWRITES);
        for (piece p = {0}; next_piece(c, &p, output, output);)
            task_laset(c, off_diagonal, diagonal, piece_of(output, p));
    }
    return call_end(c);
}

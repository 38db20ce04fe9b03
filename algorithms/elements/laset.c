#include "algorithms/algorithms.h"

#include <math.h>

void laset(call *c, tg_scalar off_diagonal, tg_scalar diagonal, view A)
{
    for (piece p = {0}; next_piece(c, &p, A, A);)
        task_laset(c, off_diagonal, diagonal, piece_of(A, p));
}

void set_identity(call *c, view A)
{
    A.look.diagonal = 0;
    laset(c, 0, 1, A);
}

void fill_with_nan(call *c, const view outputs[], int count)
{
    for (int i = 0; i < count; i++)
        if (outputs[i].storage)
            laset(c, NAN, NAN, outputs[i]);
}

tg_status tg_laset(tg_context *ctx, tg_scalar off_diagonal, tg_scalar diagonal, tg_matrix A)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 3, A, OUTPUT | FLOATING) && require_scalar(c, 1, off_diagonal, A) &&
        require_scalar(c, 2, diagonal, A))
        laset(c, off_diagonal, diagonal, as_tiled(c, view_of(A), OVERWRITES));
    return call_end(c);
}

#include "algorithms/algorithms.h"

void scale_output(call *c, tg_scalar beta, view C, bool is_hermitian)
{
    if (beta == 1)
        return;
    C = as_tiled(c, C, mode_for_factor(beta));
    for (piece p = {0}; next_piece(c, &p, C, C);)
        task_scale(c, beta, piece_of(C, p), is_hermitian);
}

#include "algorithms/eigen/stages.h"
#include "algorithms/inverses/inverses.h"

view largest_in(call *c, view A)
{
    return norm_by_columns(c, LARGEST, LARGEST, A);
}

view check_hermitian(call *c, tiles A)
{
    clear_imaginary_diagonal(c, A);
    const view largest = largest_in(c, A.whole);
    task_check_finite(c, largest);
    return largest;
}

void check_factor(call *c, tiles L, bool must_be_regular)
{
    task_check_finite(c, largest_in(c, L.whole));
    if (must_be_regular)
        task_check_nonzero(c, gathered_diagonal(c, L.whole));
}

void normalize(call *c, view largest, view A)
{
    for (piece p = {0}; next_piece(c, &p, A, A);)
        task_normalize(c, largest, piece_of(A, p));
}

void deliver_values(call *c, view largest, view values, eigenpairs wanted)
{
    const view range = part(values, wanted.first, 0, wanted.w.rows, 1);
    task_restore_scale(c, EIGENVALUES, largest, wanted.w.type, values.rows, range);
    copy_pieces(c, range, wanted.w);
}

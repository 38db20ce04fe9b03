#include "algorithms/algorithms.h"

void clear_imaginary_diagonal(call *c, tiles A)
{
    for (int64_t k = 0; is_complex(A.whole.type) && k < A.nt; k++)
        task_scale(c, 1, upper(tile(A, k, k)), true);
}

void mirror_lower(call *c, tiles A)
{
    view above = A.whole;
    above.look.lowest = 1;
    clear_imaginary_diagonal(c, cut(lower(A.whole), A.nb));
    copy_pieces(c, within_band_of(adjoint(A.whole), above), above);
}

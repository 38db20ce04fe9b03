#include "algorithms/algorithms.h"

void clear_imaginary_diagonal(call *c, tiles A)
{
    for (int64_t k = 0; is_complex(A.whole.type) && k < A.nt; k++)
        task_scale(c, 1, upper(tile(A, k, k)), true);
}

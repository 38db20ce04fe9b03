/* A factorization follows, so the columns that it needs first are measured first. */
#include "algorithms/factors/factor.h"

/* Of a lower triangle, the rest of the matrix. */
static view above_diagonal(view A)
{
    A.look.highest = -1;
    return transposed(A);
}

void one_norm(call *c, tiles A, bool is_hermitian, view norm)
{
    const tiles sums = cut(temporary(c, TG_DOUBLE, A.whole.cols, 1, A.nb), A.nb);
    const tiles mirrored = cut(above_diagonal(A.whole), A.nb);
    const view largest = temporary(c, TG_DOUBLE, 1, 1, 1);
    for (int64_t j = 0; j < A.nt; j++) {
        schedule(c, j, j);
        for (int64_t i = 0; i < A.mt; i++) {
            task_measure(c, SUM, tile(A, i, j), tile(sums, j, 0));
            if (is_hermitian)
                task_measure(c, SUM, tile(mirrored, j, i), tile(sums, i, 0));
        }
        task_measure(c, LARGEST, tile(sums, j, 0), largest);
    }
    copy_pieces(c, largest, norm);
}

#include "algorithms/algorithms.h"

void randomize(call *c, noise how, view A)
{
    for (piece p = {0}; next_piece(c, &p, A, A);) {
        how.row = p.row;
        how.col = p.col;
        task_randomize(c, how, piece_of(A, p));
    }
}

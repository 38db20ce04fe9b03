/* Inverses in place, for composing larger algorithms. */
#ifndef ALGORITHMS_INVERSES_INVERSES_H
#define ALGORITHMS_INVERSES_INVERSES_H

#include "algorithms/solvers/solvers.h"

/* Of a triangle, whose diagonal may be a unit one. */
void trtri(call *c, tiles A);
/* These take what potrf and getrf leave. */
void potri(call *c, tiles L);
void getri(call *c, tiles LU, view pivots);

/* A = U L of its own upper and unit lower triangle or, where A is a lower triangle, A = A^H A. */
void multiply_triangles(call *c, tiles A);

/* For an inverse of A that takes so many times the work of its factorization, which is of that kind. */
int64_t plan_inverse(call *c, work_kind kind, int times, view A);
/* The elements (k, k), as a column in one tile. */
view gathered_diagonal(call *c, view A);

/* A tile on the diagonal is halved down to this order, and then goes through a full square, at three times the
 * arithmetic. */
static inline int64_t leaf_order(const call *c)
{
    return has_gpu(c) ? 256 : 64;
}

/* Room for that square, on the rank that has the tile. */
static inline view square_for_leaves(call *c, view A)
{
    const int64_t order = min64(A.rows, leaf_order(c));
    return temporary_beside(c, A, A.type, order, order);
}

/* Of a tile that is larger than that. */
static inline tiles halves_of(const call *c, view A)
{
    return cut(A, divide_up(A.rows, 2 * leaf_order(c)) * leaf_order(c));
}

#endif

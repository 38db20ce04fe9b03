/* The singular value decomposition, for composing larger algorithms. */
#ifndef ALGORITHMS_POLAR_SVD_H
#define ALGORITHMS_POLAR_SVD_H

#include "algorithms/algorithms.h"

/* Views of the application's. All but s may be without storage. */
typedef struct {
    view s, U, VH, residual;
} singular_parts;

/* It plans the call and conforms its operands, and leaves the longer factor in the call's tile. */
void gesvd(call *c, view A, bool may_destroy, singular_parts wanted);

#endif

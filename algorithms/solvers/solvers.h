/* Factorizations and their solves, for composing larger algorithms. */
#ifndef ALGORITHMS_SOLVERS_SOLVERS_H
#define ALGORITHMS_SOLVERS_SOLVERS_H

#include "algorithms/algorithms.h"

/* These take a lower triangle. */
void potrf(call *c, tiles A);
void potrs(call *c, tiles L, tiles B);

#endif

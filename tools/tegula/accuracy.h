/* How well X solves A X = B, by plain BLAS in double precision. */
#ifndef TOOLS_TEGULA_ACCURACY_H
#define TOOLS_TEGULA_ACCURACY_H

#include "tools/tegula/dense.h"

/* Each is the largest over the columns, with r = b - A x. */
typedef struct {
    /* |r| / (|A| |x| + |b|) in the infinity norm. For least squares, |A^H r| / |A^H| takes the place of |r|. */
    double backward_error;
    double residual_norm, solution_norm; /* Euclidean */
    /* For least squares, |r| over the |x| that goes with columns of length 1, and otherwise 0. */
    double misfit;
} accuracy;

/* Destroys X and B, and tells its own failure. */
bool measure_accuracy(const dense *A, bool is_least_squares, dense *X, dense *B, accuracy *found);
/* How far X may be from the true solution, relative to its norm and to first order. */
double error_bound(const accuracy *found, double condition, double epsilon);

#endif

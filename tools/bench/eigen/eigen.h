/* Eigenproblems, which each side solves in place from the lower triangle. */
#ifndef BENCH_EIGEN_EIGEN_H
#define BENCH_EIGEN_EIGEN_H

#include "tools/bench/bench.h"

/* In a peer's memory. B is NULL unless the problem is generalized. */
typedef struct {
    int n, values, vectors; /* the lowest so many */
    arithmetic arithmetic;
    double *A, *B, *w;
} eigenproblem;

typedef struct eigen_peer {
    /* Takes the workspace, and returns its bytes. */
    double (*prepare)(eigenproblem p);
    void (*solve)(eigenproblem p);
    /* y = M x, for the lower triangle of a Hermitian M. */
    void (*multiply)(eigenproblem p, const double *M, const double *x, double *y);
} eigen_peer;

/* The worst of how far the values are from the peer's, and of the residual and the loss of orthogonality of a random
 * combination of the vectors. */
double eigen_error(const peer *by, eigenproblem given, eigenproblem solved, const double *values_of_peer);

#endif

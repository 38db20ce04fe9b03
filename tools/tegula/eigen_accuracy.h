/* How good some of the eigenvectors are, by plain BLAS in double precision. */
#ifndef TOOLS_TEGULA_EIGEN_ACCURACY_H
#define TOOLS_TEGULA_EIGEN_ACCURACY_H

#include "tools/tegula/dense.h"

/* Each is the largest over the checked vectors z. */
typedef struct {
    double residual;      /* |A z - w B z| / ((|A| + |w| |B|) |z|) in the infinity norm */
    double orthogonality; /* the distance of an element of Z^H B z from 0 or 1 */
} eigen_accuracy;

/* A B without data is the identity. It destroys A, B and Z, and tells its own failure. */
bool measure_eigen_accuracy(dense *A, dense *B, const dense *w, dense *Z, eigen_accuracy *found);

#endif

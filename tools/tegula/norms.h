/* What the checks of a result are made of. Norms are long doubles, so that their sums and products do not overflow. */
#ifndef TOOLS_TEGULA_NORMS_H
#define TOOLS_TEGULA_NORMS_H

#include "tools/tegula/dense.h"

#include <cblas.h>

long double magnitude_at(const dense *A, int64_t row, int64_t col);
/* fmax would hide a NaN. */
long double larger(long double a, long double b);
/* The infinity norm, and the Euclidean. */
long double column_norm(const dense *A, int64_t col);
long double column_length(const dense *A, int64_t col);
long double one_norm(const dense *A);
long double infinity_norm(const dense *A);

/* To check all of so many vectors would take longer than to find them. A few are, evenly spaced from first to last. */
int64_t checked_among(int64_t count);
int64_t checked_vector(int64_t count, int64_t index);

/* By 2^exponent. */
void scale_column(dense *A, int64_t col, int exponent);
/* C = beta C - op(A) B */
void subtract_product(enum CBLAS_TRANSPOSE op, const dense *A, const dense *B, double beta, dense *C);

#endif

/* Matrices in double precision and plain host memory, by which the command judges input and results without
 * relying on the routines that it runs. Those that return bool tell their own failure. Under mpirun the leader
 * alone has their data. */
#ifndef TOOLS_TEGULA_DENSE_H
#define TOOLS_TEGULA_DENSE_H

#include "tegula.h"

#include <complex.h>
#include <math.h>

typedef struct {
    int64_t rows, cols;
    bool is_complex;
    void *data; /* column-major */
} dense;

static inline double complex dense_at(const dense *A, int64_t row, int64_t col)
{
    int64_t index = row + col * A->rows;
    return A->is_complex ? ((const double complex *)A->data)[index] : ((const double *)A->data)[index];
}

/* The element becomes value times 2^exponent. */
static inline void dense_set_scaled(dense *A, int64_t row, int64_t col, double complex value, int exponent)
{
    double *parts = (double *)A->data + (row + col * A->rows) * (A->is_complex ? 2 : 1);
    parts[0] = ldexp(creal(value), exponent);
    if (A->is_complex)
        parts[1] = ldexp(cimag(value), exponent);
}

/* Within a factor of 1.5 of the modulus, and never overflows. NaN if either part is. */
static inline double larger_part(double complex value)
{
    double real = fabs(creal(value)), imaginary = fabs(cimag(value));
    return isnan(real) || real > imaginary ? real : imaginary;
}

/* For the leader alone. */
bool local_zeros(dense *A, bool is_complex, int64_t rows, int64_t cols);
/* For all ranks. The caller frees what each of the first three makes, after a failure too. */
bool dense_zeros(dense *A, bool is_complex, int64_t rows, int64_t cols);
bool dense_from_matrix(tg_matrix A, bool is_complex, dense *copy);
/* A times a column of ones. */
bool dense_row_sums(const dense *A, dense *sums);
bool dense_into_matrix(const dense *A, tg_matrix target);
void dense_free(dense *A);

#endif

/* Matrices in double precision and plain host memory, by which the command judges input and results without
 * relying on the routines that it runs. Those that return bool tell their own failure. Under mpirun the leader
 * alone has their data. */
#ifndef TOOLS_TEGULA_DENSE_H
#define TOOLS_TEGULA_DENSE_H

#include "tegula.h"

#include <complex.h>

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

/* For all ranks. The caller frees what each of these four makes, after a failure too. */
bool dense_zeros(dense *A, bool is_complex, int64_t rows, int64_t cols);
bool dense_from_matrix(tg_matrix A, bool is_complex, dense *copy);
bool dense_to_matrix(const dense *A, tg_type type, tg_matrix *copy);
/* A times a column of ones. */
bool dense_row_sums(const dense *A, dense *sums);
void dense_free(dense *A);

/* The largest, over the columns, of |b - A x| / (|A| |x| + |b|) in the infinity norm. Destroys X and B. */
bool backward_error(const dense *A, dense *X, dense *B, double *error);

#endif

#include "tools/tegula/dense.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/ranks.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int64_t parts_in_column(const dense *A)
{
    return A->is_complex ? 2 * A->rows : A->rows;
}

static double *column_parts(const dense *A, int64_t col)
{
    return (double *)A->data + col * parts_in_column(A);
}

bool dense_zeros(dense *A, bool is_complex, int64_t rows, int64_t cols)
{
    *A = (dense){.rows = rows, .cols = cols, .is_complex = is_complex};
    return ON_LEADER(A->data = calloc((size_t)(parts_in_column(A) * cols) + 1, sizeof(double))) ||
           refuse("out of memory for a %" PRId64 " x %" PRId64 " matrix", rows, cols);
}

void dense_free(dense *A)
{
    free(A->data);
    A->data = NULL;
}

static bool wrap(const dense *A, tg_matrix *wrapped)
{
    return succeeded(wrap_on_leader(wrapped, A->is_complex ? TG_COMPLEX_DOUBLE : TG_DOUBLE, A->rows, A->cols, A->data));
}

bool dense_from_matrix(tg_matrix A, bool is_complex, dense *copy)
{
    tg_matrix wrapped = {0};
    bool copied = dense_zeros(copy, is_complex, A.rows, A.cols) && wrap(copy, &wrapped) &&
                  succeeded(tg_copy(NULL, A, wrapped)) && succeeded(tg_sync(wrapped));
    tg_free(&wrapped);
    return copied;
}

bool dense_to_matrix(const dense *A, tg_type type, tg_matrix *copy)
{
    tg_matrix wrapped = {0};
    bool copied = wrap(A, &wrapped) && succeeded(tg_create(NULL, copy, type, A->rows, A->cols)) &&
                  succeeded(tg_copy(NULL, wrapped, *copy)) && succeeded(tg_sync(wrapped));
    tg_free(&wrapped);
    return copied;
}

bool dense_row_sums(const dense *A, dense *sums)
{
    if (!dense_zeros(sums, A->is_complex, A->rows, 1))
        return false;
    for (int64_t col = 0; sums->data && col < A->cols; col++)
        for (int64_t i = 0; i < parts_in_column(A); i++)
            column_parts(sums, 0)[i] += column_parts(A, col)[i];
    return true;
}

/* ---- The backward error. Norms are long doubles, so that their sums and products do not overflow. ---- */

static long double magnitude_at(const dense *A, int64_t row, int64_t col)
{
    double complex value = dense_at(A, row, col);
    long double real = creal(value), imaginary = cimag(value);
    return A->is_complex ? sqrtl(real * real + imaginary * imaginary) : fabsl(real);
}

/* fmax would hide a NaN. */
static long double larger(long double a, long double b)
{
    return isnan(a) || a > b ? a : b;
}

static long double column_norm(const dense *A, int64_t col)
{
    long double norm = 0;
    for (int64_t row = 0; row < A->rows; row++)
        norm = larger(norm, magnitude_at(A, row, col));
    return norm;
}

static long double infinity_norm(const dense *A)
{
    enum { BAND = 512 };
    long double norm = 0;
    for (int64_t first = 0; first < A->rows; first += BAND) {
        long double sums[BAND] = {0};
        for (int64_t col = 0; col < A->cols; col++)
            for (int64_t i = 0; i < BAND && first + i < A->rows; i++)
                sums[i] += magnitude_at(A, first + i, col);
        for (int i = 0; i < BAND; i++)
            norm = larger(norm, sums[i]);
    }
    return norm;
}

static void scale_column(dense *A, int64_t col, int exponent)
{
    double *parts = column_parts(A, col);
    for (int64_t i = 0; i < parts_in_column(A); i++)
        parts[i] = ldexp(parts[i], exponent);
}

static void subtract_product(const dense *A, const dense *X, dense *B)
{
    int m = (int)A->rows, n = (int)X->cols, k = (int)A->cols;
    const double complex minus_one = -1, one = 1;
    if (A->is_complex)
        cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, &minus_one, A->data, m, X->data, k, &one,
                    B->data, m);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, -1, A->data, m, X->data, k, 1, B->data, m);
}

bool backward_error(const dense *A, dense *X, dense *B, double *error)
{
    *error = 0;
    if (B->rows == 0 || B->cols == 0)
        return true;
    long double *bounds = malloc((size_t)B->cols * sizeof *bounds);
    if (!bounds)
        return refuse("out of memory for the backward error");

    long double norm = infinity_norm(A), largest = 0;
    for (int64_t col = 0; col < B->cols; col++) {
        bounds[col] = norm * column_norm(X, col) + column_norm(B, col);
        /* No partial sum of the residual exceeds the bound, so this keeps them all finite. */
        if (bounds[col] > 0x1p1000L) {
            int exponent = 1000 - ilogbl(bounds[col]);
            scale_column(X, col, exponent);
            scale_column(B, col, exponent);
            bounds[col] = ldexpl(bounds[col], exponent);
        }
    }
    subtract_product(A, X, B);
    for (int64_t col = 0; col < B->cols; col++)
        if (bounds[col] != 0)
            largest = larger(largest, column_norm(B, col) / bounds[col]);
    free(bounds);
    *error = (double)largest;
    return true;
}

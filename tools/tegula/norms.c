#include "tools/tegula/norms.h"

long double magnitude_at(const dense *A, int64_t row, int64_t col)
{
    double complex value = dense_at(A, row, col);
    long double real = creal(value), imaginary = cimag(value);
    return A->is_complex ? sqrtl(real * real + imaginary * imaginary) : fabsl(real);
}

long double larger(long double a, long double b)
{
    return isnan(a) || a > b ? a : b;
}

long double column_norm(const dense *A, int64_t col)
{
    long double norm = 0;
    for (int64_t row = 0; row < A->rows; row++)
        norm = larger(norm, magnitude_at(A, row, col));
    return norm;
}

long double column_length(const dense *A, int64_t col)
{
    long double square = 0;
    for (int64_t row = 0; row < A->rows; row++) {
        const long double magnitude = magnitude_at(A, row, col);
        square += magnitude * magnitude;
    }
    return sqrtl(square);
}

long double one_norm(const dense *A)
{
    long double norm = 0;
    for (int64_t col = 0; col < A->cols; col++) {
        long double sum = 0;
        for (int64_t row = 0; row < A->rows; row++)
            sum += magnitude_at(A, row, col);
        norm = larger(norm, sum);
    }
    return norm;
}

long double infinity_norm(const dense *A)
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

int64_t checked_among(int64_t count)
{
    enum { MOST_CHECKED = 32 };
    return count < MOST_CHECKED ? count : MOST_CHECKED;
}

int64_t checked_vector(int64_t count, int64_t index)
{
    return count > 1 ? index * (count - 1) / (checked_among(count) - 1) : 0;
}

void scale_column(dense *A, int64_t col, int exponent)
{
    for (int64_t row = 0; row < A->rows; row++)
        dense_set_scaled(A, row, col, dense_at(A, row, col), exponent);
}

void subtract_product(enum CBLAS_TRANSPOSE op, const dense *A, const dense *B, double beta, dense *C)
{
    const int m = (int)C->rows, n = (int)C->cols, k = (int)B->rows, ld = (int)A->rows;
    const double complex minus_one = -1, complex_beta = beta;
    if (m == 0 || k == 0)
        return;
    if (A->is_complex)
        cblas_zgemm(CblasColMajor, op, CblasNoTrans, m, n, k, &minus_one, A->data, ld, B->data, k, &complex_beta,
                    C->data, m);
    else
        cblas_dgemm(CblasColMajor, op, CblasNoTrans, m, n, k, -1, A->data, ld, B->data, k, beta, C->data, m);
}

/* Norms are long doubles, so that their sums and products do not overflow. */
#include "tools/tegula/accuracy.h"

#include "tools/tegula/failure.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

/* What is known of a column of X and B. */
typedef struct {
    long double bound;        /* the divisor in the backward error, scaled as the columns now are */
    long double terms_square; /* the sum of |a_j x_j|^2 over A's columns */
    int exponent;             /* by which they were scaled for the residual */
} side;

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

static long double column_length(const dense *A, int64_t col)
{
    long double square = 0;
    for (int64_t row = 0; row < A->rows; row++) {
        const long double magnitude = magnitude_at(A, row, col);
        square += magnitude * magnitude;
    }
    return sqrtl(square);
}

static long double one_norm(const dense *A)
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
    for (int64_t row = 0; row < A->rows; row++)
        dense_set_scaled(A, row, col, dense_at(A, row, col), exponent);
}

/* C = beta C - op(A) B */
static void subtract_product(enum CBLAS_TRANSPOSE op, const dense *A, const dense *B, double beta, dense *C)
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

/* B = B - A X, in scaled columns. */
static void form_residual(const dense *A, dense *X, dense *B, side *sides)
{
    const long double norm = infinity_norm(A);
    for (int64_t col = 0; col < B->cols; col++) {
        side *s = &sides[col];
        s->bound = norm * column_norm(X, col) + column_norm(B, col);
        /* No partial sum of the residual exceeds the bound, so this keeps them all finite. */
        if (s->bound > 0x1p1000L) {
            s->exponent = 1000 - ilogbl(s->bound);
            scale_column(X, col, s->exponent);
            scale_column(B, col, s->exponent);
            s->bound = ldexpl(s->bound, s->exponent);
        }
    }
    subtract_product(CblasNoTrans, A, X, 1, B);
}

static double largest_misfit(const dense *A, const dense *X, const dense *R, side *sides)
{
    for (int64_t j = 0; j < A->cols; j++) {
        const long double length = column_length(A, j);
        for (int64_t col = 0; col < X->cols; col++) {
            const long double term = length * magnitude_at(X, j, col);
            sides[col].terms_square += term * term;
        }
    }
    long double largest = 0;
    for (int64_t col = 0; col < X->cols && X->rows > 0; col++)
        if (sides[col].terms_square != 0)
            largest = larger(largest, column_length(R, col) / sqrtl(sides[col].terms_square));
    return (double)largest;
}

/* G = -A^H R. The columns of R are scaled to share the range of doubles with A. */
static void form_gradient(const dense *A, dense *R, dense *G, side *sides)
{
    const long double norm = one_norm(A);
    for (int64_t col = 0; col < R->cols; col++) {
        side *s = &sides[col];
        const int exponent = norm > 0 && s->bound > 0 ? -ilogbl(s->bound) - ilogbl(norm) / 2 : 0;
        scale_column(R, col, exponent);
        s->bound = norm * ldexpl(s->bound, exponent);
    }
    subtract_product(CblasConjTrans, A, R, 0, G);
}

bool measure_accuracy(const dense *A, dense *X, dense *B, accuracy *found)
{
    const bool is_tall = A->rows > A->cols;
    *found = (accuracy){0};
    side *sides = calloc((size_t)B->cols + 1, sizeof *sides);
    if (!sides)
        return refuse("out of memory for the backward error");

    for (int64_t col = 0; col < B->cols; col++)
        found->solution_norm = (double)larger(found->solution_norm, column_length(X, col));
    form_residual(A, X, B, sides);
    for (int64_t col = 0; col < B->cols; col++)
        found->residual_norm =
            (double)larger(found->residual_norm, ldexpl(column_length(B, col), -sides[col].exponent));
    if (is_tall) {
        found->misfit = largest_misfit(A, X, B, sides);
        form_gradient(A, B, X, sides);
    }
    for (int64_t col = 0; col < B->cols; col++)
        if (sides[col].bound != 0)
            found->backward_error =
                (double)larger(found->backward_error, column_norm(is_tall ? X : B, col) / sides[col].bound);
    free(sides);
    return true;
}

/* Where a residual remains, the condition number counts twice. */
double error_bound(const accuracy *found, double condition, double epsilon)
{
    return fmax(found->backward_error, epsilon) * condition * (1 + condition * found->misfit);
}

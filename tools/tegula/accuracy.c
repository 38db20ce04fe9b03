#include "tools/tegula/accuracy.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/norms.h"

#include <math.h>
#include <stdlib.h>

/* What is known of a column of X and B. */
typedef struct {
    long double bound;        /* the divisor in the backward error, scaled as the columns now are */
    long double terms_square; /* the sum of |a_j x_j|^2 over A's columns */
    int exponent;             /* by which they were scaled for the residual */
} side;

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

bool measure_accuracy(const dense *A, bool is_least_squares, dense *X, dense *B, accuracy *found)
{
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
    if (is_least_squares) {
        found->misfit = largest_misfit(A, X, B, sides);
        form_gradient(A, B, X, sides);
    }
    for (int64_t col = 0; col < B->cols; col++)
        if (sides[col].bound != 0)
            found->backward_error =
                (double)larger(found->backward_error, column_norm(is_least_squares ? X : B, col) / sides[col].bound);
    free(sides);
    return true;
}

/* Where a residual remains, the condition number counts twice. */
double error_bound(const accuracy *found, double condition, double epsilon)
{
    return fmax(found->backward_error, epsilon) * condition * (1 + condition * found->misfit);
}

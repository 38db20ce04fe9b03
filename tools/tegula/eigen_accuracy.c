#include "tools/tegula/eigen_accuracy.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/norms.h"

#include <stdlib.h>

/* To a norm near 1, so that no sum overflows. Returns the exponent, which is even. */
static int normalize(dense *A)
{
    const long double norm = infinity_norm(A);
    const int exponent = norm > 0 ? -ilogbl(norm) / 2 * 2 : 0;
    for (int64_t col = 0; col < A->cols; col++)
        scale_column(A, col, exponent);
    return exponent;
}

/* X, AX and BX have the shape of the checked vectors, and G a row for each vector. */
static eigen_accuracy measure(dense *A, dense *B, const dense *w, dense *Z, dense X, dense AX, dense BX, dense G)
{
    const int of_a = normalize(A), of_b = B->data ? normalize(B) : 0;
    for (int64_t col = 0; col < Z->cols; col++)
        scale_column(Z, col, -of_b / 2);
    for (int64_t j = 0; j < X.cols; j++) {
        for (int64_t i = 0; i < X.rows; i++) {
            const double complex element = dense_at(Z, i, checked_vector(Z->cols, j));
            dense_set_scaled(&X, i, j, -element, 0);
            dense_set_scaled(&BX, i, j, element, 0);
        }
        dense_set_scaled(&G, checked_vector(Z->cols, j), j, 1, 0);
    }
    subtract_product(CblasNoTrans, A, &X, 0, &AX);
    if (B->data)
        subtract_product(CblasNoTrans, B, &X, 0, &BX);
    subtract_product(CblasConjTrans, Z, &BX, 1, &G);

    const long double norm_of_a = infinity_norm(A), norm_of_b = B->data ? infinity_norm(B) : 1;
    long double residual = 0, orthogonality = 0;
    for (int64_t j = 0; j < X.cols; j++) {
        const double value = ldexp(creal(dense_at(w, checked_vector(Z->cols, j), 0)), of_a - of_b);
        const long double bound = (norm_of_a + fabs(value) * norm_of_b) * column_norm(&X, j);
        for (int64_t i = 0; i < X.rows; i++)
            dense_set_scaled(&AX, i, j, dense_at(&AX, i, j) - value * dense_at(&BX, i, j), 0);
        residual = larger(residual, bound != 0 ? column_norm(&AX, j) / bound : 0);
        orthogonality = larger(orthogonality, column_norm(&G, j));
    }
    return (eigen_accuracy){(double)residual, (double)orthogonality};
}

bool measure_eigen_accuracy(dense *A, dense *B, const dense *w, dense *Z, eigen_accuracy *found)
{
    const int64_t n = Z->rows, count = checked_among(Z->cols);
    const int64_t length = n * count * (Z->is_complex ? 2 : 1);
    double *room = calloc((size_t)(4 * length + 1), sizeof *room);
    if (!room)
        return refuse("out of memory for the residual");
    *found = measure(
        A, B, w, Z, (dense){n, count, Z->is_complex, room}, (dense){n, count, Z->is_complex, room + length},
        (dense){n, count, Z->is_complex, room + 2 * length}, (dense){Z->cols, count, Z->is_complex, room + 3 * length});
    free(room);
    return true;
}

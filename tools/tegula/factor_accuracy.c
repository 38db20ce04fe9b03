#include "tools/tegula/factor_accuracy.h"

#include "tools/tegula/norms.h"

bool measure_orthogonality(const dense *F, double *worst)
{
    const bool is_wide = F->rows < F->cols;
    const int64_t count = is_wide ? F->rows : F->cols, length = is_wide ? F->cols : F->rows;
    dense X = {0}, G = {0};
    const bool has_room =
        local_zeros(&X, F->is_complex, length, checked_among(count)) && local_zeros(&G, F->is_complex, count, X.cols);
    for (int64_t j = 0; has_room && j < X.cols; j++) {
        const int64_t k = checked_vector(count, j);
        for (int64_t i = 0; i < length; i++)
            dense_set_scaled(&X, i, j, is_wide ? conj(dense_at(F, k, i)) : dense_at(F, i, k), 0);
        dense_set_scaled(&G, k, j, 1, 0);
    }
    if (has_room)
        subtract_product(is_wide ? CblasNoTrans : CblasConjTrans, F, &X, 1, &G);
    for (int64_t j = 0; has_room && j < G.cols; j++)
        *worst = (double)larger(*worst, column_norm(&G, j));
    dense_free(&X);
    dense_free(&G);
    return has_room;
}

bool measure_product(const dense *A, const dense *U, const dense *s, const dense *R, double *worst)
{
    long double longest = 0;
    for (int64_t col = 0; col < A->cols; col++)
        longest = larger(longest, column_length(A, col));
    /* So that no sum overflows. */
    const int exponent = longest > 0 ? -ilogbl(longest) : 0;
    dense X = {0}, E = {0};
    const bool has_room = local_zeros(&X, A->is_complex, s ? s->rows : R->rows, checked_among(A->cols)) &&
                          local_zeros(&E, A->is_complex, A->rows, X.cols);
    for (int64_t j = 0; has_room && j < X.cols; j++) {
        const int64_t k = checked_vector(A->cols, j);
        for (int64_t i = 0; i < X.rows; i++)
            dense_set_scaled(&X, i, j, (s ? ldexp(creal(dense_at(s, i, 0)), exponent) : 1) * dense_at(R, i, k),
                             s ? 0 : exponent);
        for (int64_t i = 0; i < E.rows; i++)
            dense_set_scaled(&E, i, j, dense_at(A, i, k), exponent);
    }
    if (has_room)
        subtract_product(CblasNoTrans, U, &X, 1, &E);
    for (int64_t j = 0; has_room && j < E.cols; j++)
        *worst = (double)larger(*worst, column_length(&E, j) / (longest > 0 ? ldexpl(longest, exponent) : 1));
    dense_free(&X);
    dense_free(&E);
    return has_room;
}

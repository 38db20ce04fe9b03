#include "tests/qr/reflectors.h"

#include <lapacke.h>

static dense resized(dense A, int64_t rows, int64_t cols)
{
    dense B = constant(rows, cols, 0);
    FOR_EACH_ELEMENT (B, i, j)
        AT(B, i, j) = i < A.rows && j < A.cols ? AT(A, i, j) : 0;
    return B;
}

reflectors lapack_qr(dense A)
{
    const reflectors H = {scaled(1, A), constant(A.rows < A.cols ? A.rows : A.cols, 1, 0)};
    if (H.tau.rows > 0)
        ck_assert_int_eq(
            LAPACKE_zgeqrf(LAPACK_COL_MAJOR, (int)A.rows, (int)A.cols, H.packed.values, (int)A.rows, H.tau.values), 0);
    return H;
}

dense lapack_q(reflectors H, int64_t cols)
{
    const dense Q = resized(H.packed, H.packed.rows, cols);
    if (cols > 0)
        ck_assert_int_eq(LAPACKE_zungqr(LAPACK_COL_MAJOR, (int)Q.rows, (int)cols, (int)H.tau.rows, Q.values,
                                        (int)Q.rows, H.tau.values),
                         0);
    return Q;
}

dense lapack_solution(dense A, dense B)
{
    const dense X = resized(B, A.rows > A.cols ? A.rows : A.cols, B.cols);
    if (A.rows == 0 || A.cols == 0 || B.cols == 0)
        return constant(A.cols, B.cols, 0);
    ck_assert_int_eq(LAPACKE_zgels(LAPACK_COL_MAJOR, 'N', (int)A.rows, (int)A.cols, (int)B.cols, scaled(1, A).values,
                                   (int)A.rows, X.values, (int)X.rows),
                     0);
    return resized(X, A.cols, B.cols);
}

dense tall_with_condition(tg_type type, int64_t rows, int64_t cols, double condition)
{
    const dense U = lapack_q(lapack_qr(random_dense(type, rows, cols)), cols);
    FOR_EACH_ELEMENT (U, i, j)
        AT(U, i, j) *= pow(condition, -(double)j / fmax((double)cols - 1, 1));
    return product(U, lapack_q(lapack_qr(random_dense(type, cols, cols)), cols));
}

dense deceptive_triangle(int64_t rows, int64_t cols)
{
    const dense A = constant(rows, cols, 0);
    FOR_EACH_ELEMENT (A, i, j)
        AT(A, i, j) = i == j ? 1 : i < j ? -4 : 0;
    return A;
}

/* By a power of two, so that it is exact. */
static void scale_column(dense A, int64_t j, int exponent)
{
    for (int64_t i = 0; i < A.rows; i++)
        AT(A, i, j) = CMPLX(ldexp(creal(AT(A, i, j)), exponent), ldexp(cimag(AT(A, i, j)), exponent));
}

void assert_qr_of(tg_type type, reflectors H, dense A)
{
    const int64_t count = H.tau.rows;
    const dense Q = lapack_q(H, count), R = resized(H.packed, count, A.cols);
    A = scaled(1, A);
    FOR_EACH_ELEMENT (R, i, j)
        AT(R, i, j) = i <= j ? AT(R, i, j) : 0;
    for (int64_t d = 0; d < count; d++)
        ck_assert(cimag(AT(R, d, d)) == 0);
    for (int64_t j = 0; j < A.cols; j++) {
        const dense column = {A.rows, 1, &AT(A, 0, j)};
        const int exponent = largest(column) > 0 ? -ilogb(largest(column)) : 0;
        scale_column(A, j, exponent);
        scale_column(R, j, exponent);
    }
    /* Stricter for tall matrices than LAPACK, which counts all the rows. */
    const double size = (double)count + sqrt((double)A.rows);
    assert_close(product(adjoint_of(Q), Q), identity(count), 1, size, type);
    assert_close(product(Q, R), A, fmax(one_norm(A), sqrt((double)A.rows)), size, type);
}

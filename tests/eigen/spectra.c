#include "tests/eigen/spectra.h"

#include "tests/qr/reflectors.h"

#include <lapacke.h>

enum { GLUED_ORDER = 21, RANK = 8 };

tg_type real_type_of(tg_type type)
{
    return type == TG_COMPLEX_FLOAT ? TG_FLOAT : type == TG_COMPLEX_DOUBLE ? TG_DOUBLE : type;
}

dense times_values(dense Z, dense w)
{
    const dense result = scaled(1, Z);
    FOR_EACH_ELEMENT (Z, i, j)
        AT(result, i, j) *= w.values[j];
    return result;
}

static double fraction(int64_t i, int64_t n)
{
    return (double)i / fmax((double)n - 1, 1);
}

static dense rotated_spectrum(spectrum_kind kind, tg_type type, int64_t n)
{
    const double epsilon = unit_roundoff(type);
    const dense Q = lapack_q(lapack_qr(random_dense(type, n, n)), n), w = constant(n, 1, 0);
    for (int64_t i = 0; i < n; i++)
        w.values[i] = kind == CLUSTERED  ? (double)(i % 3) + epsilon * (double)i * pow(30, (double)(i % 3))
                      : kind == REPEATED ? (double)(i % 4) - 1
                                         : (i % 2 ? -1 : 1) * pow(epsilon, 1.5 * fraction(i, n));
    return product(times_values(Q, w), adjoint_of(Q));
}

static double on_diagonal(spectrum_kind kind, double epsilon, int64_t i, int64_t n)
{
    switch (kind) {
    case SPARSE_DIAGONAL:
        return i % (n / 6 + 1) == 1 ? (double)i : 0;
    case WILKINSON:
        return fabs((double)i - (double)(n - 1) / 2);
    case GLUED_WILKINSON:
    case BARELY_GLUED:
        return fabs((double)(i % GLUED_ORDER) - (GLUED_ORDER - 1) / 2.0);
    case LAPLACIAN:
        return 2;
    case GRADED_TRIDIAGONAL:
        return pow(epsilon, 4 * fraction(i, n));
    default:
        return kind == WEAKLY_COUPLED;
    }
}

static double below_diagonal(spectrum_kind kind, double epsilon, int64_t i, int64_t n)
{
    const bool is_glue = i % GLUED_ORDER == GLUED_ORDER - 1;
    switch (kind) {
    case WILKINSON:
        return 1;
    case GLUED_WILKINSON:
        return is_glue ? sqrt(epsilon) : 1;
    case BARELY_GLUED:
        return is_glue ? 100 * epsilon : 1;
    case LAPLACIAN:
        return -1;
    case CLEMENT:
        return sqrt((double)((i + 1) * (n - 1 - i)));
    case GRADED_TRIDIAGONAL:
        return pow(epsilon, 4 * fraction(i, n)) / 2;
    case WEAKLY_COUPLED:
        return epsilon * (double)random_below(200) * (double)(random_below(3) - 1);
    default:
        return 0;
    }
}

static dense tridiagonal(spectrum_kind kind, tg_type type, int64_t n)
{
    const dense T = constant(n, n, 0);
    for (int64_t i = 0; i < n; i++) {
        AT(T, i, i) = on_diagonal(kind, unit_roundoff(type), i, n);
        if (i + 1 < n)
            AT(T, i + 1, i) = AT(T, i, i + 1) = below_diagonal(kind, unit_roundoff(type), i, n);
    }
    return T;
}

dense with_spectrum(spectrum_kind kind, tg_type type, int64_t n)
{
    const double huge = real_type_of(type) == TG_FLOAT ? 0x1p127 : 0x1p1023;
    if ((int)kind >= FIRST_TRIDIAGONAL)
        return tridiagonal(kind, type, n);
    if (kind == CLUSTERED || kind == REPEATED || kind == GRADED_VALUES)
        return rotated_spectrum(kind, type, n);
    if (kind == ALL_ONES)
        return constant(n, n, 1);
    if (kind == LOW_RANK) {
        const dense G = random_dense(type, n, RANK);
        return product(G, adjoint_of(G));
    }
    const dense A = random_hermitian(type, n, 1);
    FOR_EACH_ELEMENT (A, i, j)
        AT(A, i, j) *= kind == GRADED_ELEMENTS             ? pow(huge, -0.55 * (fraction(i, n) + fraction(j, n)))
                       : kind == NEARLY_DIAGONAL && i != j ? (huge > 1e300 ? 0x1p-530 : 0x1p-70)
                       : kind == NEAR_OVERFLOW             ? huge / (2 + 2 * sqrt((double)n))
                       : kind == NEAR_UNDERFLOW            ? 2 / huge
                                                           : 1;
    return A;
}

range random_range(int64_t n)
{
    if (n == 0 || one_in(2))
        return (range){0, n};
    const int64_t count = 1 + random_below(n);
    return (range){random_below(n - count + 1), count};
}

view new_real_column(tg_type type, int64_t rows)
{
    if (one_in(4))
        return oriented(block_of(new_matrix(real_type_of(type), 2, rows + 3), 1, 2, 1, rows), TRANSPOSED);
    if (rows < 20 && one_in(4))
        return diagonal_of(new_matrix(real_type_of(type), rows, rows + 1));
    return new_matrix(real_type_of(type), rows, 1);
}

view fill_hermitian(view A, dense values, dense *a)
{
    A = part_of(A, (part)random_below(TRIANGLE_COUNT));
    values = scaled(1, values);
    for (int64_t i = 0; i < A.rows && is_complex(A.of->type); i++)
        AT(values, i, i) = CMPLX(creal(AT(values, i, i)), i % 2 ? NAN : 1e30);
    *a = hermitian_from(fill(A, values));
    return A;
}

static dense column_of(const double *values, int n)
{
    const dense w = constant(n, 1, 0);
    for (int i = 0; i < n; i++)
        w.values[i] = values[i];
    return w;
}

dense lapack_eigenvalues(dense A)
{
    const int n = (int)A.rows;
    double *values = scratch((size_t)(n + 1) * sizeof *values);
    ck_assert_int_eq(LAPACKE_zheev(LAPACK_COL_MAJOR, 'N', 'L', n, scaled(1, A).values, n > 0 ? n : 1, values), 0);
    return column_of(values, n);
}

void assert_eigenpairs(tg_type type, dense A, int64_t first, dense w, dense Z)
{
    const double root_of_scale = largest(A) > 0 ? ldexp(1, -ilogb(largest(A)) / 2) : 1;
    A = scaled(root_of_scale, scaled(root_of_scale, A));
    w = scaled(root_of_scale, scaled(root_of_scale, w));
    for (int64_t i = 1; i < w.rows; i++)
        ck_assert(creal(w.values[i - 1]) <= creal(w.values[i]));
    const dense expected = {1, w.rows, lapack_eigenvalues(A).values + first};
    assert_close(adjoint_of(w), expected, one_norm(A), sqrt((double)A.rows), type);
    if (!Z.values)
        return;
    assert_close(product(A, Z), times_values(Z, w), one_norm(A), A.rows, type);
    assert_close(product(adjoint_of(Z), Z), identity(Z.cols), 1, A.rows, type);
}

static dense lapack_pencil_values(tg_pencil pencil, dense A, dense B)
{
    const int n = (int)A.rows, ld = n > 0 ? n : 1;
    double *values = scratch((size_t)ld * sizeof *values);
    ck_assert_int_eq(
        LAPACKE_zhegv(LAPACK_COL_MAJOR, pencil, 'N', 'L', n, scaled(1, A).values, ld, scaled(1, B).values, ld, values),
        0);
    return column_of(values, n);
}

void assert_pencil_solved(tg_type type, tg_pencil pencil, dense A, dense B, double condition, int64_t first, dense w,
                          dense Z)
{
    const int64_t n = A.rows;
    const dense all = lapack_pencil_values(pencil, A, B), expected = {1, w.rows, all.values + first};
    assert_close(adjoint_of(w), expected, condition * largest(all), n, type);
    if (!Z.values)
        return;
    const dense Zw = times_values(Z, w);
    if (pencil == TG_AX_BX)
        assert_close(product(A, Z), product(B, Zw), condition * one_norm(A) * one_norm(Z), n, type);
    else
        assert_close(pencil == TG_ABX ? product(A, product(B, Z)) : product(B, product(A, Z)), Zw,
                     one_norm(A) * one_norm(B) * one_norm(Z), n, type);
    const dense weighed = pencil == TG_BAX ? lapack_solution(B, Z) : product(B, Z);
    assert_close(product(adjoint_of(Z), weighed), identity(Z.cols), condition, n, type);
}

#include "tests/polar/singular.h"

#include "tests/qr/reflectors.h"
#include "tests/support/ranks.h"

#include <lapacke.h>

static int64_t shorter(int64_t m, int64_t n)
{
    return m < n ? m : n;
}

static int64_t longer_side(dense A)
{
    return A.rows + A.cols - shorter(A.rows, A.cols);
}

dense with_singular_values(tg_type type, int64_t m, int64_t n, dense s)
{
    const dense U = lapack_q(lapack_qr(random_dense(type, m, s.rows)), s.rows);
    const dense V = lapack_q(lapack_qr(random_dense(type, n, s.rows)), s.rows);
    return product(times_values(U, s), adjoint_of(V));
}

static double share(int64_t i, int64_t count)
{
    return (double)i / fmax((double)count - 1, 1);
}

static double singular_value(shaping kind, double epsilon, int64_t i, int64_t count)
{
    switch (kind) {
    case ONE_SMALL_VALUE:
        return i == 0 ? 1e3 * epsilon : 1;
    case ONE_LARGE_VALUE:
        return i == 0 ? 1 : 1e3 * epsilon;
    case ZEROS_AND_REPEATS:
        return (double)((i + 1) % 3);
    default:
        return pow(1e-4, (kind - ORTHONORMAL) * share(i, count));
    }
}

static tg_scalar element_of(shaping kind, tg_type type, dense random, int64_t i, int64_t j)
{
    const double small = 1e4 * unit_roundoff(type);
    const bool is_single = real_type_of(type) == TG_FLOAT;
    switch (kind) {
    case GROWING_COLUMNS:
        return AT(random, i, j) * pow(small, 1 - share(j, random.cols));
    case GROWING_ROWS:
        return AT(random, i, j) * pow(small, 1 - share(i, random.rows));
    case NEARLY_EQUAL_COLUMNS:
        return AT(random, i, j - j % 2) + small * AT(random, i, j);
    case KAHAN:
        return i > j ? 0 : pow(0.96, (double)i) * (i == j ? 1 : -0.28);
    case EQUAL_COLUMNS:
        return AT(random, i, j - j % 3);
    case TWO_EQUAL_ROWS_ALONE:
        return i + 2 >= random.rows ? AT(random, 0, j) : 0;
    case ONLY_ONES:
        return 1;
    case SHIFT_MATRIX:
        return j == i + 1;
    case FEW_ON_DIAGONAL:
        return i == j && i % (random.rows / 6 + 1) == 1 ? (double)i : 0;
    case ONLY_ZEROS:
        return 0;
    case HUGE_ELEMENTS:
        return AT(random, i, j) * (is_single ? 0x1p116 : 0x1p1010);
    case TINY_ELEMENTS:
        return AT(random, i, j) * (is_single ? 0x1p-115 : 0x1p-1000);
    default:
        return AT(random, i, j);
    }
}

dense shaped(shaping kind, tg_type type, int64_t m, int64_t n)
{
    if (kind >= ORTHONORMAL && kind <= ZEROS_AND_REPEATS) {
        const dense s = constant(shorter(m, n), 1, 0);
        for (int64_t i = 0; i < s.rows; i++)
            s.values[i] = singular_value(kind, unit_roundoff(type), i, s.rows);
        return rounded_to(type, with_singular_values(type, m, n, s));
    }
    const dense random = random_dense(type, m, n), A = constant(m, n, 0);
    FOR_EACH_ELEMENT (A, i, j)
        AT(A, i, j) = element_of(kind, type, random, i, j);
    return rounded_to(type, A);
}

dense part_of_dense(dense A, int64_t rows, int64_t cols)
{
    const dense corner = constant(rows, cols, 0);
    FOR_EACH_ELEMENT (corner, i, j)
        AT(corner, i, j) = AT(A, i, j);
    return corner;
}

static dense_svd by_lapack(dense A, bool has_vectors)
{
    const int m = (int)A.rows, n = (int)A.cols, k = (int)shorter(m, n);
    const dense_svd found = {constant(m, has_vectors ? k : 0, 0), constant(k, 1, 0),
                             constant(k, has_vectors ? n : 0, 0)};
    double *values = scratch((size_t)(k + 1) * sizeof *values);
    /* OpenBLAS reads a little past the end of a row's stride. */
    const dense padded = constant(m, n + 2, 0);
    FOR_EACH_ELEMENT (A, i, j)
        AT(padded, i, j) = AT(A, i, j);
    if (k > 0)
        ck_assert_int_eq(LAPACKE_zgesdd(LAPACK_COL_MAJOR, has_vectors ? 'S' : 'N', m, n, padded.values, m, values,
                                        found.U.values, m, found.VH.values, k),
                         0);
    for (int i = 0; i < k; i++)
        found.s.values[i] = values[i];
    return found;
}

void for_hard_matrices(tg_type type, const layout layouts[], int count,
                       void (*check)(tg_type type, shaping kind, dense A))
{
    for (int kind = 0; kind < SHAPING_COUNT; kind++) {
        for (int l = 0; l < count; l++) {
            if (!is_our_share((int)type + kind + l) || (this_launch && ((int)type + kind) % (3 * count) != l))
                continue;
            describe("%s, kind %d, %d x %d", name_of(type), kind, (int)layouts[l].m, (int)layouts[l].n);
            use_tile(layouts[l].tile);
            check(type, (shaping)kind, shaped((shaping)kind, type, layouts[l].m, layouts[l].n));
            clean_up();
        }
    }
}

dense_svd lapack_svd(dense A)
{
    return by_lapack(A, true);
}

void assert_orthonormal(tg_type type, dense U)
{
    const dense tall = U.rows < U.cols ? adjoint_of(U) : U;
    assert_close(product(adjoint_of(tall), tall), identity(tall.cols), 1, tall.rows, type);
}

/* A power of two that brings the checks' sums into range. */
static double unit_scale(dense A)
{
    return largest(A) > 0 ? ldexp(1, -ilogb(largest(A))) : 1;
}

static double either_norm(dense A)
{
    return fmax(one_norm(A), norm_of(TG_NORM_INF, A));
}

void assert_polar(tg_type type, dense A, dense U, dense H)
{
    const double scale = unit_scale(A);
    A = scaled(scale, A);
    assert_orthonormal(type, U);
    if (H.values)
        assert_equal(H, adjoint_of(H));
    H = H.values ? scaled(scale, H) : product(adjoint_of(A), U);
    assert_close(product(U, H), A, either_norm(A), longer_side(A), type);
    const dense w = lapack_eigenvalues(with_real_diagonal(H));
    if (w.rows > 0)
        assert_close(constant(1, 1, fmin(creal(w.values[0]), 0)), constant(1, 1, 0), either_norm(A), longer_side(A),
                     type);
}

/* That F's first columns are singular vectors for s, and that its others are for zeros. */
static void assert_one_side(tg_type type, dense A, dense F, dense s)
{
    const dense images = product(adjoint_of(A), F), squares = constant(F.cols, F.cols, 0);
    for (int64_t i = 0; i < s.rows; i++)
        AT(squares, i, i) = s.values[i] * s.values[i];
    assert_orthonormal(type, F);
    assert_close(product(adjoint_of(images), images), squares, pow(either_norm(A), 2), longer_side(A), type);
}

void assert_svd(tg_type type, dense A, dense_svd found)
{
    const double scale = unit_scale(A);
    const dense s = scaled(scale, found.s);
    A = scaled(scale, A);
    for (int64_t i = 0; i < s.rows; i++)
        ck_assert(!signbit(creal(s.values[i])) && (i == 0 || creal(s.values[i]) <= creal(s.values[i - 1])));
    const dense expected = by_lapack(A, false).s;
    assert_close(adjoint_of(s), adjoint_of(expected), largest(expected), longer_side(A), type);
    if (found.U.values && found.VH.values) {
        const dense U = part_of_dense(found.U, A.rows, s.rows), VH = part_of_dense(found.VH, s.rows, A.cols);
        assert_close(product(times_values(U, s), VH), A, either_norm(A), longer_side(A), type);
        assert_orthonormal(type, found.U);
        assert_orthonormal(type, found.VH);
    } else if (found.U.values) {
        assert_one_side(type, A, found.U, s);
    } else if (found.VH.values) {
        assert_one_side(type, adjoint_of(A), adjoint_of(found.VH), s);
    }
}

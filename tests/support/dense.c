#include "tests/support/dense.h"

#include <cblas.h>
#include <lapacke.h>

/* ---- Types ---- */

static const struct {
    const char *name;
    size_t size;
    double unit_roundoff;
} types[EVERY_TYPE_COUNT] = {
    [TG_FLOAT] = {"float", sizeof(float), 0x1p-24},
    [TG_DOUBLE] = {"double", sizeof(double), 0x1p-53},
    [TG_COMPLEX_FLOAT] = {"complex float", sizeof(float complex), 0x1p-24},
    [TG_COMPLEX_DOUBLE] = {"complex double", sizeof(double complex), 0x1p-53},
    [TG_HALF] = {"half", sizeof(uint16_t), 0x1p-11},
    [TG_BFLOAT16] = {"bfloat16", sizeof(uint16_t), 0x1p-8},
    [TG_INT32] = {"int32", sizeof(int32_t), 0},
    [TG_INT64] = {"int64", sizeof(int64_t), 0},
};

bool is_complex(tg_type type)
{
    return type == TG_COMPLEX_FLOAT || type == TG_COMPLEX_DOUBLE;
}

bool is_integer(tg_type type)
{
    return type == TG_INT32 || type == TG_INT64;
}

size_t size_of(tg_type type)
{
    return types[type].size;
}

double unit_roundoff(tg_type type)
{
    return types[type].unit_roundoff;
}

const char *name_of(tg_type type)
{
    return types[type].name;
}

tg_scalar scalar_for(tg_type type, tg_scalar value)
{
    return is_complex(type) ? value : creal(value);
}

/* A 16-bit format by its definition, in floating-point arithmetic. */
typedef struct {
    int fraction_bits, least_exponent, infinity;
} short_format;

static short_format format_of(tg_type type)
{
    return type == TG_HALF ? (short_format){10, -14, 0x7c00} : (short_format){7, -126, 0x7f80};
}

static double decoded(short_format f, uint16_t code)
{
    const int size = code & 0x7fff, one = 1 << f.fraction_bits, binade = size < one ? 0 : size / one - 1;
    const double value = size < f.infinity    ? ldexp(size - binade * one, f.least_exponent + binade - f.fraction_bits)
                         : size == f.infinity ? INFINITY
                                              : NAN;
    return code & 0x8000 ? -value : value;
}

static uint16_t encoded(short_format f, double value)
{
    if (isnan(value))
        return 0x7fff;
    const double size = fmin(fabs(value), 0x1p200);
    const int exponent = ilogb(fmax(size, ldexp(1, f.least_exponent)));
    const int steps = (int)nearbyint(ldexp(size, f.fraction_bits - exponent));
    const int code = ((exponent - f.least_exponent) << f.fraction_bits) + steps;
    return (uint16_t)((signbit(value) ? 0x8000 : 0) | (code < f.infinity ? code : f.infinity));
}

tg_scalar load(tg_type type, const void *array, int64_t index)
{
    switch (type) {
    case TG_HALF:
    case TG_BFLOAT16:
        return decoded(format_of(type), ((const uint16_t *)array)[index]);
    case TG_INT32:
        return ((const int32_t *)array)[index];
    case TG_INT64:
        return (double)((const int64_t *)array)[index];
    case TG_FLOAT:
        return ((const float *)array)[index];
    case TG_DOUBLE:
        return ((const double *)array)[index];
    case TG_COMPLEX_FLOAT:
        return ((const float complex *)array)[index];
    default:
        return ((const double complex *)array)[index];
    }
}

void store(tg_type type, void *array, int64_t index, tg_scalar value)
{
    switch (type) {
    case TG_HALF:
    case TG_BFLOAT16:
        ((uint16_t *)array)[index] = encoded(format_of(type), creal(value));
        break;
    case TG_INT32:
        ((int32_t *)array)[index] = (int32_t)fmin(fmax(creal(value), INT32_MIN), INT32_MAX);
        break;
    case TG_INT64:
        ((int64_t *)array)[index] = creal(value) >= 0x1p63 ? INT64_MAX : (int64_t)fmax(creal(value), -0x1p63);
        break;
    case TG_FLOAT:
        ((float *)array)[index] = (float)creal(value);
        break;
    case TG_DOUBLE:
        ((double *)array)[index] = creal(value);
        break;
    case TG_COMPLEX_FLOAT:
        ((float complex *)array)[index] = (float complex)value;
        break;
    default:
        ((double complex *)array)[index] = value;
    }
}

/* ---- Random numbers, by SplitMix64, so that a seed means the same on every machine ---- */

static uint64_t random_state;

void seed_random(uint64_t seed)
{
    random_state = seed;
}

static uint64_t random_bits(void)
{
    random_state += 0x9e3779b97f4a7c15U;
    uint64_t bits = (random_state ^ random_state >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

int64_t random_below(int64_t limit)
{
    return (int64_t)(random_bits() % (uint64_t)limit);
}

bool one_in(int64_t count)
{
    return random_below(count) == 0;
}

static double random_real(void)
{
    return (double)(random_bits() >> 11) * 0x1p-52 - 1;
}

tg_scalar random_scalar(tg_type type)
{
    double real = is_integer(type) ? trunc(100 * random_real()) : random_real();
    return is_complex(type) ? real + random_real() * I : real;
}

/* ---- Samples ---- */

dense constant(int64_t rows, int64_t cols, tg_scalar value)
{
    /* OpenBLAS's zgemv reads one step past a vector, which for a row is in the column after the last. */
    dense A = {rows, cols, scratch((size_t)(rows * (cols + (cols > 0))) * sizeof(tg_scalar))};
    FOR_EACH_ELEMENT (A, i, j)
        AT(A, i, j) = value;
    return A;
}

dense identity(int64_t n)
{
    const dense I_n = constant(n, n, 0);
    for (int64_t i = 0; i < n; i++)
        AT(I_n, i, i) = 1;
    return I_n;
}

dense random_dense(tg_type type, int64_t rows, int64_t cols)
{
    dense A = constant(rows, cols, 0);
    FOR_EACH_ELEMENT (A, i, j)
        AT(A, i, j) = random_scalar(type);
    return A;
}

dense random_hermitian(tg_type type, int64_t n, double coupling)
{
    dense A = constant(n, n, 0);
    FOR_EACH_ELEMENT (A, i, j) {
        if (i == j)
            AT(A, i, j) = 2 + fabs(random_real());
        else
            AT(A, i, j) = i > j ? coupling * random_scalar(type) : conj(AT(A, j, i));
    }
    return A;
}

dense well_conditioned(tg_type type, int64_t n)
{
    return random_hermitian(type, n, 1 / sqrt((double)n + 1));
}

static tg_scalar *factor_qr(dense A)
{
    int n = (int)A.rows;
    tg_scalar *tau = constant(n, 1, 0).values;
    ck_assert_int_eq(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, n, n, A.values, n, tau), 0);
    return tau;
}

dense ill_conditioned(tg_type type, int64_t n, double condition)
{
    dense Q = random_dense(type, n, n);
    ck_assert_int_eq(LAPACKE_zungqr(LAPACK_COL_MAJOR, (int)n, (int)n, (int)n, Q.values, (int)n, factor_qr(Q)), 0);
    FOR_EACH_ELEMENT (Q, i, j)
        AT(Q, i, j) *= pow(condition, -0.5 * (double)j / (double)(n - 1));
    return with_real_diagonal(product(Q, adjoint_of(Q)));
}

dense triangular_factor(dense A)
{
    dense R = scaled(1, A);
    factor_qr(R);
    FOR_EACH_ELEMENT (R, i, j)
        if (i > j)
            AT(R, i, j) = 0;
    return R;
}

/* ---- Arithmetic ---- */

dense scaled(tg_scalar alpha, dense A)
{
    dense result = constant(A.rows, A.cols, 0);
    if (alpha != 0)
        FOR_EACH_ELEMENT (A, i, j)
            AT(result, i, j) = alpha * AT(A, i, j);
    return result;
}

dense product_plus(tg_scalar alpha, dense A, dense B, tg_scalar beta, dense C)
{
    const tg_scalar one = 1;
    int m = (int)C.rows, n = (int)C.cols, k = (int)A.cols;
    dense result = scaled(beta, C);
    if (alpha != 0 && m > 0 && n > 0 && k > 0)
        cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, &alpha, A.values, m, B.values, k, &one,
                    result.values, m);
    return result;
}

dense product(dense A, dense B)
{
    return product_plus(1, A, B, 0, (dense){A.rows, B.cols, NULL});
}

dense adjoint_of(dense A)
{
    dense result = constant(A.cols, A.rows, 0);
    FOR_EACH_ELEMENT (A, i, j)
        AT(result, j, i) = conj(AT(A, i, j));
    return result;
}

dense under_op(tg_op op, dense A)
{
    dense turned = op == TG_PLAIN ? A : adjoint_of(A);
    for (int64_t e = 0; op == TG_TRANSPOSED && e < A.rows * A.cols; e++)
        turned.values[e] = conj(turned.values[e]);
    return turned;
}

dense rounded_to(tg_type type, dense A)
{
    dense result = constant(A.rows, A.cols, 0);
    void *element = scratch(size_of(type));
    FOR_EACH_ELEMENT (A, i, j) {
        store(type, element, 0, AT(A, i, j));
        AT(result, i, j) = load(type, element, 0);
    }
    return result;
}

dense with_real_diagonal(dense A)
{
    dense result = constant(A.rows, A.cols, 0);
    FOR_EACH_ELEMENT (A, i, j)
        AT(result, i, j) = i == j ? creal(AT(A, i, j)) : AT(A, i, j);
    return result;
}

dense hermitian_from(dense T)
{
    dense result = constant(T.rows, T.cols, 0);
    FOR_EACH_ELEMENT (T, i, j)
        AT(result, i, j) = i == j ? creal(AT(T, i, j)) : AT(T, i, j) + conj(AT(T, j, i));
    return result;
}

double norm_of(tg_norm_kind kind, dense A)
{
    if (kind == TG_NORM_INF)
        A = adjoint_of(A);
    double norm = 0;
    for (int64_t j = 0; j < A.cols; j++) {
        double column_sum = 0;
        for (int64_t i = 0; i < A.rows; i++) {
            double size = cabs(AT(A, i, j));
            if (isnan(size))
                return NAN;
            column_sum += size;
            norm = kind == TG_NORM_FROBENIUS ? hypot(norm, size) : fmax(norm, kind == TG_NORM_MAX ? size : column_sum);
        }
    }
    return norm;
}

double one_norm(dense A)
{
    return norm_of(TG_NORM_ONE, A);
}

double largest(dense A)
{
    return norm_of(TG_NORM_MAX, A);
}

void assert_close_at(const char *file, int line, dense actual, dense expected, double unit)
{
    if (actual.rows != expected.rows || actual.cols != expected.cols)
        _ck_assert_failed(file, line, "shape", "the shapes differ");
    dense difference = constant(actual.rows, actual.cols, 0);
    FOR_EACH_ELEMENT (actual, i, j)
        AT(difference, i, j) = AT(actual, i, j) - AT(expected, i, j);
    double error = one_norm(difference);
    if (error != 0 && !(error / unit < RESIDUAL_LIMIT))
        _ck_assert_failed(file, line, "residual", "the error is %g, a scaled residual of %g", error, error / unit);
}

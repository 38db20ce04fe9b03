#include "tests/sparse/sparse_reference.h"

static double magnitude(tg_scalar z)
{
    return fabs(creal(z)) + fabs(cimag(z));
}

/* Relative to the sum of the magnitudes. A part of a complex sum has two real terms for each, the factors and a
 * division add a few roundings, and the reference may err as much as the library. */
static double error_of_sum(double terms, tg_type type)
{
    return 4 * (terms + 4) * unit_roundoff(type);
}

static bool is_narrow(tg_type type)
{
    return type == TG_HALF || type == TG_BFLOAT16;
}

/* Of rounding a float to the type. Small halves are subnormal. */
static double error_of_narrowing(double value, tg_type type)
{
    return is_narrow(type) ? fmax(unit_roundoff(type) * value, type == TG_HALF ? 0x1p-25 : 0) : 0;
}

static estimate zeros(int64_t rows, int64_t cols)
{
    return (estimate){constant(rows, cols, 0), constant(rows, cols, 0)};
}

estimate exactly(dense value)
{
    return (estimate){value, constant(value.rows, value.cols, 0)};
}

estimate product_estimate(tg_scalar alpha, sparse_view S, int64_t member, dense X, tg_scalar beta, dense Y)
{
    const estimate Z = zeros(S.rows, X.cols);
    double *terms = scratch((size_t)S.rows * sizeof *terms);
    if (alpha != 0)
        FOR_EACH_ENTRY (S, e, at) {
            const tg_scalar s = entry_of(S, e, member);
            terms[at.row]++;
            for (int64_t j = 0; j < X.cols; j++) {
                AT(Z.value, at.row, j) += s * AT(X, at.col, j);
                AT(Z.slack, at.row, j) += magnitude(s) * magnitude(AT(X, at.col, j));
            }
        }
    FOR_EACH_ELEMENT (Z.value, i, j) {
        const tg_scalar x = alpha != 0 && has_unit_diagonal(S) && i < S.cols ? AT(X, i, j) : 0;
        const tg_scalar y = beta != 0 ? AT(Y, i, j) : 0;
        const double size = magnitude(alpha) * (creal(AT(Z.slack, i, j)) + magnitude(x));
        AT(Z.value, i, j) = alpha * (AT(Z.value, i, j) + x) + beta * y;
        AT(Z.slack, i, j) = error_of_sum(terms[i], S.of->type) * (size + magnitude(beta) * magnitude(y));
    }
    return Z;
}

estimate sampled_estimate(tg_scalar alpha, const dense *A, const dense *B, tg_scalar beta, sparse_view S)
{
    const tg_type type = S.of->type;
    const estimate C = zeros(S.of->image.rows, S.of->image.cols);
    const int64_t inner = alpha != 0 ? A[0].cols : 0;
    for (int64_t m = 0; m < C.value.cols; m++)
        FOR_EACH_ENTRY (S, e, at) {
            const tg_scalar old = beta != 0 ? entry_of(S, e, m) : 0;
            tg_scalar sum = 0;
            double size = 0;
            for (int64_t k = 0; k < inner; k++) {
                sum += AT(A[m], at.row, k) * AT(B[m], k, at.col);
                size += magnitude(AT(A[m], at.row, k)) * magnitude(AT(B[m], k, at.col));
            }
            const double slack = error_of_sum((double)inner, is_narrow(type) ? TG_FLOAT : type) *
                                 (magnitude(alpha) * size + magnitude(beta) * magnitude(old));
            AT(C.value, e, m) = alpha * sum + beta * old;
            AT(C.slack, e, m) = slack + error_of_narrowing(magnitude(AT(C.value, e, m)) + slack, type);
        }
    return C;
}

/* The exponential makes a relative error of the absolute one in its argument. Results below the normal floats may be
 * flushed. */
estimate softmax_estimate(sparse_view S)
{
    typedef struct {
        double terms, highest, sum;
    } row_totals;
    const tg_type type = S.of->type, working = is_narrow(type) ? TG_FLOAT : type;
    const estimate P = zeros(S.of->image.rows, S.of->image.cols);
    for (int64_t m = 0; m < P.value.cols; m++) {
        row_totals *rows = scratch((size_t)S.rows * sizeof *rows);
        FOR_EACH_ENTRY (S, e, at) {
            row_totals *row = &rows[at.row];
            row->highest = fmax(row->terms > 0 ? row->highest : -INFINITY, creal(entry_of(S, e, m)));
            row->terms++;
        }
        FOR_EACH_ENTRY (S, e, at)
            rows[at.row].sum += exp(creal(entry_of(S, e, m)) - rows[at.row].highest);
        FOR_EACH_ENTRY (S, e, at) {
            const row_totals row = rows[at.row];
            const double drop = row.highest - creal(entry_of(S, e, m)), p = exp(-drop) / row.sum;
            const double slack = error_of_sum(row.terms + fmin(drop, 1000), working) * p;
            AT(P.value, e, m) = p;
            AT(P.slack, e, m) =
                slack + error_of_narrowing(p + slack, type) + (working == TG_FLOAT ? 0x1p-126 : 0x1p-1022);
        }
    }
    return P;
}

void assert_within_at(const char *file, int line, dense actual, estimate expected)
{
    if (actual.rows != expected.value.rows || actual.cols != expected.value.cols)
        _ck_assert_failed(file, line, "shape", "the shapes differ");
    int64_t wrong = 0, row = 0, col = 0;
    FOR_EACH_ELEMENT (actual, i, j) {
        const tg_scalar error = AT(actual, i, j) - AT(expected.value, i, j);
        const double slack = creal(AT(expected.slack, i, j));
        if (!(fabs(creal(error)) <= slack && fabs(cimag(error)) <= slack && isfinite(slack)) && wrong++ == 0)
            row = i, col = j;
    }
    if (!wrong)
        return;
    const tg_scalar found = AT(actual, row, col), wanted = AT(expected.value, row, col);
    _ck_assert_failed(file, line, "bound",
                      "%lld of %lld x %lld are wrong: (%lld, %lld) is %.9g%+gi, not %.9g%+gi within %g",
                      (long long)wrong, (long long)actual.rows, (long long)actual.cols, (long long)row, (long long)col,
                      creal(found), cimag(found), creal(wanted), cimag(wanted), creal(AT(expected.slack, row, col)));
}

void assert_solves(tg_scalar alpha, sparse_view S, dense X, dense Y)
{
    const estimate residual = product_estimate(1, S, 0, Y, -alpha, X);
    assert_within(residual.value, ((estimate){constant(Y.rows, Y.cols, 0), residual.slack}));
}

#include "tests/command/least_squares.h"
#include "tests/qr/reflectors.h"
#include "tests/support/files.h"

#include <cblas.h>
#include <lapacke.h>

static double longest_column(dense A)
{
    double longest = 0;
    for (int64_t j = 0; j < A.cols; j++)
        longest = fmax(longest, cblas_dznrm2((int)A.rows, &AT(A, 0, j), 1));
    return longest;
}

static double condition_of_r(dense A)
{
    const dense R = lapack_qr(A.rows < A.cols ? adjoint_of(A) : A).packed;
    double rcond = 0;
    ck_assert(!LAPACKE_ztrcon(LAPACK_COL_MAJOR, '1', 'U', 'N', (int)R.cols, R.values, (int)R.rows, &rcond));
    return 1 / rcond;
}

void assert_solved_as_by_lapack(const json *report, tg_type type, dense A, dense B, const char *x_path)
{
    const dense X = dense_in_file(x_path), expected = lapack_solution(A, B);
    assert_close(X, expected, condition_of_r(A) * one_norm(expected), 1, type);

    /* The report has nine digits. */
    const double residual = longest_column(product_plus(-1, A, X, 1, B)), length = longest_column(X);
    const double rounding = RESIDUAL_LIMIT * unit_roundoff(TG_DOUBLE) * norm_of(TG_NORM_FROBENIUS, A) * length;
    ck_assert_double_eq_tol(number_in(report, "residual_norm"), residual, 1e-8 * residual + rounding);
    ck_assert_double_eq_tol(number_in(report, "solution_norm"), length, 1e-8 * length);
    ck_assert_double_lt(number_in(report, "backward_error"), RESIDUAL_LIMIT * unit_roundoff(type));
    ck_assert_double_ge(number_in(report, "condition"), 1);
    ck_assert_str_eq(text_in(report, "method"), "qr");
}

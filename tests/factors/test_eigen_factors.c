/* Factors by TG_EIGEN. */
#include "tests/eigen/spectra.h"
#include "tests/support/problems.h"
#include "tests/support/suite_parts.h"
#include "tests/support/sweep.h"

enum { FLAG_SETS = (TG_IN_PLACE | TG_VALUES_ONLY) + 1, OPS = TG_ADJOINT + 1 };

static tg_factor *factor_of(tg_matrix A, unsigned flags)
{
    return factor_by(TG_EIGEN, flags, A);
}

static void assert_numbers_follow_from_values(const tg_factor *F, tg_type type, dense w)
{
    const view log_magnitude = new_matrix(TG_DOUBLE, 1, 1), sign = new_matrix(type, 1, 1);
    const view rcond = new_matrix(TG_DOUBLE, 1, 1);
    double logs = 0, sizes_of_logs = 1, signs = 1, least = INFINITY;
    for (int64_t i = 0; i < w.rows; i++) {
        logs += log(cabs(w.values[i]));
        sizes_of_logs += fabs(log(cabs(w.values[i])));
        signs *= copysign(1, creal(w.values[i]));
        least = fmin(least, cabs(w.values[i]));
    }
    const double ratio = w.rows > 0 ? least / largest(w) : 1;
    assert_ok(tg_logdet(context, F, use(log_magnitude), use(sign)));
    assert_ok(tg_rcond(context, F, use(rcond)));
    assert_close(result_of(log_magnitude), constant(1, 1, logs), sizes_of_logs, w.rows, TG_DOUBLE);
    assert_equal(result_of(sign), constant(1, 1, signs));
    assert_close(result_of(rcond), constant(1, 1, ratio), ratio, 1, TG_DOUBLE);
}

static void check_factor(trial *t)
{
    const unsigned flags = (unsigned)choose(t, FLAG_SETS);
    const tg_op op = (tg_op)choose(t, OPS);
    const int64_t n = t->size.m;
    dense a;
    const view A = fill_hermitian(operand(t, n, n), random_dense(t->type, n, n), &a);
    const view B = operand(t, n, t->size.n), X = one_in(2) ? B : new_matrix(t->type, n, t->size.n);
    const dense b = fill_randomly(B);
    const tg_factor *F = factor_of(use(A), flags);
    if (flags & TG_IN_PLACE)
        accept_changes(A, TG_OK);
    const dense w = part_as(real_type_of(t->type), F, TG_PART_VALUES);
    assert_eigenpairs(t->type, a, 0, w, flags & TG_VALUES_ONLY ? (dense){0} : part_as(t->type, F, TG_PART_VECTORS));
    assert_numbers_follow_from_values(F, t->type, w);
    if (flags & TG_VALUES_ONLY)
        return;
    const view inverse = new_matrix(t->type, n, n);
    assert_ok(tg_solve(context, F, op, use(B), use(X)));
    assert_ok(tg_inverse(context, F, use(inverse)));
    assert_solution(t->type, under_op(op, a), result_of(X), b);
    assert_solution(t->type, a, result_of(inverse), identity(n));
}

START_TEST(eigen_factors_over_views)
{
    sweep((tg_type)_i, FLAG_SETS * OPS * 2, check_factor);
}
END_TEST

START_TEST(a_singular_matrix_has_a_factor_but_no_solution)
{
    const dense a = constant(9, 9, 0);
    AT(a, 2, 2) = -_i;
    use_tile(SMALL_TILE);
    const view B = new_holding(TG_DOUBLE, constant(9, 2, 1)), rcond = new_matrix(TG_DOUBLE, 1, 1);
    const tg_factor *F = factor_of(tg_lower(use(new_holding(TG_DOUBLE, a))), 0);
    assert_ok(tg_factor_check(F));
    assert_ok(tg_rcond(context, F, use(rcond)));
    assert_equal(result_of(rcond), constant(1, 1, 0));
    assert_ok(tg_solve(context, F, TG_PLAIN, use(B), B.handle));
    assert_error(tg_sync(B.handle), TG_SINGULAR, 1 + _i);
}
END_TEST

START_TEST(a_failed_eigen_factor_stays_failed)
{
    const tg_factor *F = factor_of(tg_upper(use(new_holding(TG_FLOAT, constant(9, 9, NAN)))), _i ? TG_VALUES_ONLY : 0);
    const view number = new_matrix(TG_DOUBLE, 1, 1);
    assert_error(tg_factor_check(F), TG_NOT_FINITE, 0);
    assert_ok(tg_rcond(context, F, use(number)));
    assert_error(tg_sync(number.handle), TG_NOT_FINITE, 0);
}
END_TEST

START_TEST(values_alone_solve_nothing)
{
    const view A = new_holding(TG_DOUBLE, identity(4)), X = new_matrix(TG_DOUBLE, 4, 4);
    tg_factor *none = NULL;
    tg_matrix piece;
    assert_error(tg_factorize(context, TG_EIGEN, TG_FACTORED, tg_lower(use(A)), &none), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_factorize(context, TG_CHOLESKY, TG_VALUES_ONLY, tg_lower(A.handle), &none), TG_INVALID_ARGUMENT,
                 -2);
    assert_error(tg_factorize(context, TG_EIGEN, 0, A.handle, &none), TG_INVALID_ARGUMENT, -3);
    const tg_factor *F = factor_of(tg_lower(A.handle), TG_VALUES_ONLY);
    assert_error(tg_factor_part(F, TG_PART_VECTORS, &piece), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "TG_VALUES_ONLY");
    assert_error(tg_factor_part(F, TG_PART_L, &piece), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_solve(context, F, TG_PLAIN, A.handle, use(X)), TG_INVALID_ARGUMENT, -1);
    assert_contains(tg_last_error()->message, "TG_VALUES_ONLY");
    assert_error(tg_inverse(context, F, X.handle), TG_INVALID_ARGUMENT, -1);
    assert_untouched(X);
}
END_TEST

void add_eigen_factor_tests(Suite *eigen)
{
    add_loop_test(eigen, eigen_factors_over_views, TYPE_COUNT);
    add_loop_test(eigen, a_singular_matrix_has_a_factor_but_no_solution, 2);
    add_loop_test(eigen, a_failed_eigen_factor_stays_failed, 2);
    add_test(eigen, values_alone_solve_nothing);
}

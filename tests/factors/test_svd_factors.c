/* Factors by TG_SVD. */
#include "tests/polar/singular.h"
#include "tests/support/problems.h"
#include "tests/support/suite_parts.h"
#include "tests/support/sweep.h"

enum { OPS = TG_ADJOINT + 1 };
typedef enum { PSEUDOINVERSE, TRUNCATED, TIKHONOV, SOLVE_KINDS } solve_kind;

static const double LAMBDA = 0.75;

/* The values are 4, 2, 1, and then by turns 1/2 and 0. */
static dense deficient(tg_type type, int64_t m, int64_t n, int64_t *rank)
{
    const dense s = constant(m < n ? m : n, 1, 0);
    *rank = 0;
    for (int64_t i = 0; i < s.rows; i++) {
        s.values[i] = i < 3 ? ldexp(4, -(int)i) : 0.5 * (double)(i % 2);
        *rank += s.values[i] != 0;
    }
    return with_singular_values(type, m, n, s);
}

static dense filtered_inverse(dense A, int64_t count, double lambda)
{
    const dense_svd of = lapack_svd(A);
    for (int64_t i = 0; i < of.s.rows; i++)
        of.s.values[i] = i < count ? of.s.values[i] / (of.s.values[i] * of.s.values[i] + lambda * lambda) : 0;
    return product(times_values(adjoint_of(of.VH), of.s), adjoint_of(of.U));
}

static int64_t rank_above(const tg_factor *F, double threshold)
{
    const view rank = new_matrix(one_in(2) ? TG_INT64 : TG_DOUBLE, 1, 1);
    assert_ok(tg_rank(context, F, threshold, use(rank)));
    return (int64_t)creal(result_of(rank).values[0]);
}

static void assert_solves(trial *t, const tg_factor *F, dense a, int64_t rank)
{
    const tg_op op = (tg_op)random_below(OPS);
    const solve_kind kind = (solve_kind)choose(t, SOLVE_KINDS);
    const dense m = under_op(op, a);
    const int64_t count = kind == TRUNCATED ? random_below((rank < 3 ? rank : 3) + 1) : rank;
    const view B =
        one_in(2) ? new_matrix(t->type, m.rows, t->size.k) : oriented(new_matrix(t->type, t->size.k, m.rows), ADJOINT);
    const view X =
        m.cols <= m.rows && one_in(2) ? block_of(B, 0, 0, m.cols, B.cols) : new_matrix(t->type, m.cols, B.cols);
    const dense b = fill_randomly(B);
    assert_ok(kind == TRUNCATED  ? tg_solve_truncated(context, F, op, count, use(B), use(X))
              : kind == TIKHONOV ? tg_solve_tikhonov(context, F, op, LAMBDA, use(B), use(X))
                                 : tg_solve(context, F, op, use(B), use(X)));
    /* The condition, 8, over the least value. */
    const double sensitivity = 16;
    assert_close(result_of(X), product(filtered_inverse(m, count, kind == TIKHONOV ? LAMBDA : 0), b),
                 sensitivity * one_norm(b), m.rows + m.cols, t->type);
    const view inverse = new_matrix(t->type, a.cols, a.rows);
    assert_ok(tg_inverse(context, F, use(inverse)));
    assert_close(result_of(inverse), filtered_inverse(a, rank, 0), sensitivity, m.rows + m.cols, t->type);
}

static void check_svd_factor(trial *t)
{
    static const unsigned extents[] = {0, TG_FULL_VECTORS, TG_VALUES_ONLY};
    const unsigned flags = extents[choose(t, COUNT(extents))] | (one_in(2) ? TG_IN_PLACE : 0);
    const int64_t m = t->size.m, n = t->size.n, k = m < n ? m : n;
    int64_t rank = 0;
    const view A = operand(t, m, n);
    const dense a = fill(A, deficient(t->type, m, n, &rank));
    expect_pauses();
    const tg_factor *F = factor_by(TG_SVD, flags, use(A));
    if (flags & TG_IN_PLACE)
        accept_changes(A, TG_OK);
    dense_svd found = {.s = part_as(real_type_of(t->type), F, TG_PART_VALUES)};
    if (!(flags & TG_VALUES_ONLY)) {
        found.U = part_as(t->type, F, TG_PART_U);
        found.VH = part_as(t->type, F, TG_PART_VH);
        ck_assert(found.U.cols == (flags & TG_FULL_VECTORS ? m : k) &&
                  found.VH.rows == (flags & TG_FULL_VECTORS ? n : k));
        assert_solves(t, F, a, rank);
    }
    assert_svd(t->type, a, found);
    ck_assert_int_eq(rank_above(F, -1), rank);
    ck_assert_int_eq(rank_above(F, 1.5), rank < 2 ? rank : 2);
}

START_TEST(svd_factors_over_views)
{
    sweep((tg_type)_i, 3 * ORIENTATION_COUNT * SOLVE_KINDS, check_svd_factor);
}
END_TEST

START_TEST(a_singular_system_gets_its_shortest_solution)
{
    const dense a = {3, 3, (tg_scalar[]){1, 4, 7, 2, 5, 8, 3, 6, 9}};
    const dense expected = scaled(1.0 / 6, (dense){3, 3, (tg_scalar[]){5, 2, -1, 2, 2, 2, -1, 2, 5}});
    const view A = new_holding(TG_FLOAT, a), X = new_matrix(TG_FLOAT, 3, 3);
    const tg_factor *F = factor_by(TG_SVD, 0, use(A));
    assert_ok(_i ? tg_solve_tikhonov(context, F, TG_PLAIN, 0, A.handle, use(X))
                 : tg_solve(context, F, TG_PLAIN, A.handle, use(X)));
    assert_close(result_of(X), expected, 16, 3, TG_FLOAT);
}
END_TEST

START_TEST(the_zero_matrix_has_rank_zero_and_solves_to_zero)
{
    const view B = new_holding(TG_DOUBLE, constant(7, 2, 1)), X = new_matrix(TG_DOUBLE, 5, 2);
    const tg_factor *F = factor_by(TG_SVD, 0, use(new_holding(TG_DOUBLE, constant(7, 5, 0))));
    ck_assert_int_eq(rank_above(F, -1) + rank_above(F, 0), 0);
    assert_ok(tg_solve_truncated(context, F, TG_PLAIN, 5, use(B), use(X)));
    assert_equal(result_of(X), constant(5, 2, 0));
}
END_TEST

START_TEST(numbers_follow_from_the_singular_values)
{
    const dense s = {3, 1, (tg_scalar[]){8, 2, 0.5}};
    const view number = new_matrix(TG_DOUBLE, 1, 1), sign = new_matrix(TG_DOUBLE, 1, 1);
    const tg_factor *F = factor_by(TG_SVD, TG_VALUES_ONLY,
                                   use(new_holding(TG_DOUBLE, with_singular_values(TG_DOUBLE, 3 + 4 * _i, 3, s))));
    assert_ok(tg_rcond(context, F, use(number)));
    assert_close(result_of(number), constant(1, 1, 1.0 / 16), 1, 3, TG_DOUBLE);
    if (_i)
        return;
    assert_error(tg_logdet(context, F, number.handle, use(sign)), TG_UNSUPPORTED, -3);
    assert_ok(tg_logdet(context, F, number.handle, TG_NONE));
    assert_close(result_of(number), constant(1, 1, log(8)), 16, 3, TG_DOUBLE);
}
END_TEST

START_TEST(a_failed_svd_stays_failed)
{
    const tg_factor *F = factor_by(TG_SVD, 0, use(new_holding(TG_FLOAT, constant(9, 4, NAN))));
    const view rank = new_matrix(TG_INT32, 1, 1), X = new_matrix(TG_FLOAT, 4, 9);
    assert_error(tg_factor_check(F), TG_NOT_FINITE, 0);
    assert_ok(tg_rank(context, F, -1, use(rank)));
    assert_ok(tg_inverse(context, F, use(X)));
    assert_error(tg_sync(rank.handle), TG_NOT_FINITE, 0);
    assert_error(tg_sync(X.handle), TG_NOT_FINITE, 0);
}
END_TEST

START_TEST(svd_factors_refuse_bad_arguments)
{
    const view A = new_holding(TG_DOUBLE, identity(4)), X = new_matrix(TG_DOUBLE, 4, 4);
    const tg_matrix a = use(A), x = use(X), number = tg_block(x, 0, 0, 1, 1);
    tg_factor *none = NULL;
    tg_matrix piece;
    assert_error(tg_factorize(context, TG_SVD, TG_VALUES_ONLY | TG_FULL_VECTORS, a, &none), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_factorize(context, TG_EIGEN, TG_FULL_VECTORS, tg_lower(a), &none), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_factorize(context, TG_SVD, 0, tg_lower(a), &none), TG_INVALID_ARGUMENT, -3);
    const tg_factor *F = factor_by(TG_SVD, 0, a), *values = factor_by(TG_SVD, TG_VALUES_ONLY, a);
    const tg_factor *lu = factor_by(TG_LU, 0, a);
    assert_error(tg_factor_part(F, TG_PART_VECTORS, &piece), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_factor_part(values, TG_PART_VH, &piece), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "TG_VALUES_ONLY");
    assert_error(tg_solve_tikhonov(context, values, TG_PLAIN, 1, a, x), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_solve_truncated(context, lu, TG_PLAIN, 1, a, x), TG_INVALID_ARGUMENT, -1);
    assert_contains(tg_last_error()->message, "must be made by TG_SVD");
    assert_error(tg_rank(context, NULL, 1, number), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_solve_truncated(context, F, TG_PLAIN, 5, a, x), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_solve_truncated(context, F, TG_PLAIN, -1, a, x), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_solve_tikhonov(context, F, TG_PLAIN, -1, a, x), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_solve_tikhonov(context, F, TG_PLAIN, 1, a, number), TG_INVALID_ARGUMENT, -5);
    assert_error(tg_rank(context, F, NAN, number), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_rank(context, F, 1, x), TG_INVALID_ARGUMENT, -3);
    assert_untouched(X);
}
END_TEST

void add_svd_factor_tests(Suite *svd)
{
    add_loop_test(svd, svd_factors_over_views, TYPE_COUNT);
    add_loop_test(svd, a_singular_system_gets_its_shortest_solution, 2);
    add_test(svd, the_zero_matrix_has_rank_zero_and_solves_to_zero);
    add_loop_test(svd, numbers_follow_from_the_singular_values, 2);
    add_test(svd, a_failed_svd_stays_failed);
    add_test(svd, svd_factors_refuse_bad_arguments);
}

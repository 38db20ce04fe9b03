/* tg_logdet and tg_rcond. */
#include "tests/factors/factored.h"
#include "tests/support/suite_parts.h"

/* A change E of A changes the logarithm by the trace of A^-1 E. */
static void assert_logdet(factored f, bool with_sign)
{
    int *pivots = NULL;
    dense factors = lapack_lu(f.a, &pivots), log_magnitude = constant(1, 1, 0), sign = constant(1, 1, 1);
    for (int d = 0; d < f.a.rows; d++) {
        *log_magnitude.values += log(cabs(AT(factors, d, d)));
        *sign.values *= AT(factors, d, d) / cabs(AT(factors, d, d)) * (pivots[d] == d + 1 ? 1 : -1);
    }
    view M = new_matrix(TG_DOUBLE, 1, 1), S = block_of(new_matrix(f.type, 3, 2), 2, 1, 1, 1);
    assert_ok(tg_logdet(context, *f.F, use(M), with_sign ? use(S) : TG_NONE));
    const double condition = condition_of(f.a);
    const double rounding = cabs(*log_magnitude.values) * unit_roundoff(TG_DOUBLE) / unit_roundoff(f.type);
    assert_close(result_of(M), log_magnitude, condition + rounding, f.a.rows, f.type);
    if (!with_sign)
        return;
    dense found = result_of(S);
    assert_close(found, sign, condition, f.a.rows, f.type);
    ck_assert_double_eq_tol(cabs(*found.values), 1, 4 * unit_roundoff(f.type));
}

static void check_numbers(trial *t)
{
    factored f = started(prepared_for(t, one_in(2)));
    if (f.a.rows == f.a.cols)
        assert_logdet(f, !one_in(4));
    assert_rcond(f);
    accept_factors(f);
}

START_TEST(logdet_and_rcond_over_views)
{
    sweep((tg_type)_i, FACTOR_VARIANTS, check_numbers);
}
END_TEST

START_TEST(neither_overflows_at_extreme_scales)
{
    const tg_type type = (tg_type)(_i % TYPE_COUNT);
    const bool is_single = unit_roundoff(type) > 1e-10;
    method = (tg_method)(_i / TYPE_COUNT);
    use_tile(8);
    dense a = rounded_to(type, ill_conditioned(type, 20, is_single ? 1e3 : 1e10));
    const double at_unit_scale = rcond_of(factor_of(type, 0, a));
    for (int sign = -1; sign <= 1; sign += 2) {
        factored f = factor_of(type, 0, scaled(ldexp(1, sign * (is_single ? 100 : 960)), a));
        assert_logdet(f, true);
        ck_assert_double_eq_tol(rcond_of(f) / at_unit_scale, 1, 1e-2);
    }
}
END_TEST

/* One tiny singular value dominates, so Hager's method is exact, and any error in the norm of A shows. */
START_TEST(rcond_is_lapacks_for_a_nearly_singular_matrix)
{
    enum { ORDER = 50 };
    const tg_type type = _i % 2 ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
    method = (tg_method)(_i / 2);
    use_tile(8);
    dense root = random_dense(type, ORDER, ORDER - 1);
    factored f = prepared(new_matrix(type, ORDER, ORDER), TG_IN_PLACE,
                          with_real_diagonal(product_plus(1, root, adjoint_of(root), 1e-7, identity(ORDER))));
    dense with_garbage = scaled(1, f.a);
    for (int64_t d = 0; method == TG_CHOLESKY && d < ORDER; d++)
        AT(with_garbage, d, d) += scalar_for(type, 1e3 * I);
    fill(f.A, with_garbage);
    ck_assert_double_eq_tol(rcond_of(started(f)) / lapack_rcond(f), 1, 1e-4);
}
END_TEST

START_TEST(a_condition_beyond_the_range_gives_0)
{
    method = TG_LU;
    dense a = identity(3);
    AT(a, 0, 0) = 1e200;
    AT(a, 2, 2) = 1e-250;
    ck_assert_double_eq(rcond_of(factor_of(TG_DOUBLE, 0, a)), 0);
}
END_TEST

START_TEST(a_norm_beyond_the_range_gives_nan)
{
    method = TG_LU;
    dense a = scaled(0x1.8p1023, identity(3));
    AT(a, 1, 0) = 0x1p1023;
    ck_assert_double_nan(rcond_of(factor_of(TG_DOUBLE, 0, a)));
}
END_TEST

void add_factor_number_tests(Suite *factors)
{
    add_loop_test(factors, logdet_and_rcond_over_views, TYPE_COUNT);
    add_loop_test(factors, neither_overflows_at_extreme_scales, METHOD_COUNT * TYPE_COUNT);
    add_loop_test(factors, rcond_is_lapacks_for_a_nearly_singular_matrix, METHOD_COUNT * 2);
    add_test(factors, a_condition_beyond_the_range_gives_0);
    add_test(factors, a_norm_beyond_the_range_gives_nan);
}

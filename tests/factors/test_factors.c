/* tg_factorize, and all that takes a factor. */
#include "tegula/dry_run.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/support/sweep.h"

#include <lapacke.h>
#include <pthread.h>
#include <string.h>

enum {
    METHOD_COUNT = TG_QR + 1,
    OP_COUNT = TG_ADJOINT + 1,
    FACTOR_VARIANTS = METHOD_COUNT * ORIENTATION_COUNT,
    SOLVE_VARIANTS = FACTOR_VARIANTS * OP_COUNT
};

/* Of the test or the trial that is running. */
static tg_method method;

typedef struct {
    tg_factor **F;
    view A;
    dense a; /* all of it, also where A is a triangle */
    tg_type type;
    unsigned flags;
} factored;

static dense suitable(tg_type type, int64_t rows, int64_t cols)
{
    return method == TG_CHOLESKY ? well_conditioned(type, rows) : random_dense(type, rows, cols);
}

/* A is not handed to the library yet, since other operands may have to be filled in its storage. */
static factored prepared(view A, unsigned flags, dense values)
{
    A = method == TG_CHOLESKY ? part_of(A, (part)random_below(TRIANGLE_COUNT)) : A;
    dense a = fill(A, values);
    return (factored){scratch_factor(), A, method == TG_CHOLESKY ? hermitian_from(a) : a, A.of->type, flags};
}

static factored started(factored f)
{
    assert_ok(tg_factorize(context, method, f.flags, use(f.A), f.F));
    return f;
}

static factored factor_of(tg_type type, unsigned flags, dense values)
{
    return started(prepared(new_matrix(type, values.rows, values.cols), flags, values));
}

static factored prepared_for(trial *t, bool is_square)
{
    const unsigned flags = one_in(2) ? TG_IN_PLACE : 0;
    method = (tg_method)choose(t, METHOD_COUNT);
    view A = operand(t, t->size.m, is_square || method != TG_QR ? t->size.m : t->size.k);
    return prepared(A, flags, suitable(t->type, A.rows, A.cols));
}

static void accept_factors(factored f)
{
    assert_ok(tg_factor_check(*f.F));
    if (f.flags & TG_IN_PLACE)
        accept_changes(f.A, TG_OK);
}

/* ---- Solves and inverses ---- */

static dense top_rows(dense A, int64_t count)
{
    dense top = constant(count, A.cols, 0);
    FOR_EACH_ELEMENT (top, i, j)
        AT(top, i, j) = AT(A, i, j);
    return top;
}

static dense lapack_solution(dense a, dense b)
{
    const int m = (int)a.rows, n = (int)a.cols;
    dense x = constant(m > n ? m : n, b.cols, 0);
    FOR_EACH_ELEMENT (b, i, j)
        AT(x, i, j) = AT(b, i, j);
    if (m > 0 && n > 0)
        ck_assert_int_eq(
            LAPACKE_zgels(LAPACK_COL_MAJOR, 'N', m, n, (int)b.cols, scaled(1, a).values, m, x.values, (int)x.rows), 0);
    return m > 0 ? top_rows(x, n) : constant(n, b.cols, 0);
}

/* The error of a least-squares solution grows with the condition, and with its square times the residual. */
static void assert_solves(tg_type type, dense a, dense x, dense b)
{
    if (a.rows == a.cols) {
        assert_solution(type, a, x, b);
        return;
    }
    dense expected = lapack_solution(a, b);
    const double inverse_norm = one_norm(lapack_solution(a, identity(a.rows)));
    const double residual = one_norm(product_plus(-1, a, expected, 1, b));
    assert_close(x, expected, one_norm(a) * inverse_norm * (one_norm(expected) + inverse_norm * residual), 1, type);
}

static void check_solve(trial *t)
{
    const tg_op op = (tg_op)choose(t, OP_COUNT);
    factored f = prepared_for(t, one_in(4));
    dense a = under_op(op, f.a);
    t->variant = random_below((int64_t)ORIENTATION_COUNT * ORIENTATION_COUNT);
    const bool shares = one_in(3);
    view B = operand(t, shares && a.cols > a.rows ? a.cols : a.rows, t->size.n);
    view X = shares ? block_of(B, 0, 0, a.cols, B.cols) : operand(t, a.cols, B.cols);
    B = block_of(B, 0, 0, a.rows, B.cols);
    dense b = fill_randomly(B);
    assert_ok(tg_solve(context, *started(f).F, op, use(B), use(X)));
    accept_factors(f);
    if (shares)
        accept_changes(B, TG_OK);
    assert_solves(t->type, a, result_of(X), b);
}

START_TEST(solve_over_views)
{
    sweep((tg_type)_i, SOLVE_VARIANTS, check_solve);
}
END_TEST

static void check_inverse(trial *t)
{
    factored f = prepared_for(t, one_in(4));
    t->variant = random_below(ORIENTATION_COUNT);
    view X = operand(t, f.a.cols, f.a.rows);
    assert_ok(tg_inverse(context, *started(f).F, use(X)));
    accept_factors(f);
    dense x = result_of(X);
    if (method == TG_LU)
        assert_solution(t->type, x, f.a, identity(x.rows));
    else
        assert_solves(t->type, f.a, x, identity(x.cols));
    if (method == TG_CHOLESKY)
        assert_equal(x, adjoint_of(x));
}

START_TEST(inverse_over_views)
{
    sweep((tg_type)_i, FACTOR_VARIANTS, check_inverse);
}
END_TEST

/* With tiles of the model's choice too. */
START_TEST(larger_factors)
{
    static const layout layouts[] = {{330, 3, 290, 0}, {280, 70, 350, 300}, {300, 400, 300, 0}};
    for (int l = 0; l < COUNT(layouts); l++) {
        const tg_type type = (tg_type)((_i + l) % TYPE_COUNT);
        const int64_t variant = _i + METHOD_COUNT * l;
        if (!is_our_share(_i + l))
            continue;
        run_trial(type, layouts[l], random_below(OP_COUNT) + OP_COUNT * variant, check_solve);
        run_trial(type, layouts[l], variant, check_inverse);
    }
}
END_TEST

START_TEST(a_qr_factor_with_several_panels_in_a_tile)
{
    run_trial(TG_DOUBLE, (layout){1090, 3, 1040, 1100}, random_below(OP_COUNT) + (int64_t)OP_COUNT * TG_QR,
              check_solve);
}
END_TEST

/* ---- Parts ---- */

static tg_matrix part_in(factored f, tg_part which)
{
    tg_matrix piece = {0};
    assert_ok(tg_factor_part(*f.F, which, &piece));
    return piece;
}

static dense values_of(tg_matrix A)
{
    view copy = new_matrix(TG_COMPLEX_DOUBLE, A.rows, A.cols);
    assert_ok(tg_copy(context, A, use(copy)));
    return result_of(copy);
}

static dense with_swaps(dense A, dense pivots)
{
    dense swapped = scaled(1, A);
    FOR_EACH_ELEMENT (A, i, j) {
        const int64_t other = (int64_t)creal(pivots.values[i]) - 1;
        if (other < i || other >= A.rows)
            ck_abort_msg("pivot %lld is %lld", (long long)i + 1, (long long)other + 1);
        const tg_scalar held = AT(swapped, i, j);
        AT(swapped, i, j) = AT(swapped, other, j);
        AT(swapped, other, j) = held;
    }
    return swapped;
}

static dense tall_side_of(dense a)
{
    return a.rows < a.cols ? adjoint_of(a) : a;
}

static void check_parts(trial *t)
{
    factored f = started(prepared_for(t, false));
    dense expected = tall_side_of(f.a), left, right;
    if (method == TG_QR) {
        view Q = new_matrix(t->type, expected.rows, expected.cols);
        assert_ok(tg_orgqr(context, part_in(f, TG_PART_REFLECTORS), part_in(f, TG_PART_TAU), use(Q)));
        left = result_of(Q);
        right = values_of(part_in(f, TG_PART_R));
    } else {
        left = values_of(part_in(f, TG_PART_L));
        right = values_of(part_in(f, TG_PART_U));
    }
    if (method == TG_LU)
        expected = with_swaps(f.a, values_of(part_in(f, TG_PART_PIVOTS)));
    assert_close(product(left, right), expected, one_norm(expected), expected.rows, t->type);
    accept_factors(f);
}

START_TEST(the_parts_multiply_to_the_matrix)
{
    sweep((tg_type)_i, FACTOR_VARIANTS, check_parts);
}
END_TEST

START_TEST(parts_are_views_that_cannot_be_freed)
{
    static const bool has[][TG_PART_TAU + 1] = {
        [TG_CHOLESKY] = {[TG_PART_L] = true, [TG_PART_U] = true},
        [TG_LU] = {[TG_PART_L] = true, [TG_PART_U] = true, [TG_PART_PIVOTS] = true},
        [TG_QR] = {[TG_PART_R] = true, [TG_PART_REFLECTORS] = true, [TG_PART_TAU] = true}};
    method = (tg_method)(_i / 2);
    use_tile(SMALL_TILE);
    factored f = factor_of(TG_DOUBLE, _i % 2 ? TG_IN_PLACE : 0, suitable(TG_DOUBLE, SMALL_ORDER, SMALL_ORDER));
    tg_matrix piece = {0};
    for (tg_part which = TG_PART_L; which <= TG_PART_TAU; which++) {
        if (!has[method][which]) {
            assert_error(tg_factor_part(*f.F, which, &piece), TG_INVALID_ARGUMENT, -2);
            assert_contains(tg_last_error()->message, "does not have");
            continue;
        }
        piece = part_in(f, which);
        const bool is_in_a = (f.flags & TG_IN_PLACE) && piece.cols > 1;
        ck_assert((piece.storage == f.A.handle.storage) == is_in_a);
        assert_error(tg_free(&piece), TG_INVALID_ARGUMENT, -1);
        assert_contains(tg_last_error()->message, "is a part of a factor");
        assert_error(tg_resize(context, &piece, 2, 2), TG_INVALID_ARGUMENT, -1);
        tg_matrix turned = tg_transpose(piece);
        if (!is_in_a)
            assert_error(tg_free(&turned), TG_INVALID_ARGUMENT, -1);
    }
    view B = new_matrix(TG_DOUBLE, SMALL_ORDER, 2);
    dense b = fill_randomly(B);
    assert_ok(tg_solve(context, *f.F, TG_PLAIN, use(B), use(B)));
    assert_solution(TG_DOUBLE, f.a, result_of(B), b);

    tg_factor_free(*f.F);
    *f.F = NULL;
    if (piece.storage != f.A.handle.storage)
        assert_error(tg_check(piece), TG_INVALID_ARGUMENT, -1);
    assert_ok(tg_check(f.A.handle));
}
END_TEST

/* ---- Determinants and conditions ---- */

static dense lapack_lu(dense a, int **pivots)
{
    dense factors = scaled(1, a);
    const int n = (int)a.rows;
    *pivots = scratch((size_t)n * sizeof **pivots);
    ck_assert_int_eq(LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, factors.values, n ? n : 1, *pivots), 0);
    return factors;
}

static double condition_of(dense a)
{
    return a.rows ? one_norm(a) * one_norm(lapack_solution(a, identity(a.rows))) : 1;
}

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

static double lapack_rcond(factored f)
{
    dense tall = scaled(1, tall_side_of(f.a));
    const int m = (int)tall.rows, n = (int)tall.cols;
    int *pivots = NULL;
    double rcond = 1;
    if (n == 0)
        return rcond;
    if (method == TG_QR) {
        ck_assert_int_eq(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, m, n, tall.values, m, constant(n, 1, 0).values), 0);
        ck_assert_int_eq(LAPACKE_ztrcon(LAPACK_COL_MAJOR, '1', 'U', 'N', n, tall.values, m, &rcond), 0);
    } else if (method == TG_CHOLESKY) {
        ck_assert_int_eq(LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', n, tall.values, n), 0);
        ck_assert_int_eq(LAPACKE_zpocon(LAPACK_COL_MAJOR, 'L', n, tall.values, n, one_norm(f.a), &rcond), 0);
    } else {
        ck_assert_int_eq(
            LAPACKE_zgecon(LAPACK_COL_MAJOR, '1', n, lapack_lu(f.a, &pivots).values, n, one_norm(f.a), &rcond), 0);
    }
    return rcond;
}

static dense upper_factor_of(dense a)
{
    dense tall = scaled(1, tall_side_of(a));
    const int m = (int)tall.rows, n = (int)tall.cols;
    if (n > 0)
        ck_assert_int_eq(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, m, n, tall.values, m, constant(n, 1, 0).values), 0);
    dense r = top_rows(tall, n);
    FOR_EACH_ELEMENT (r, i, j)
        AT(r, i, j) *= i <= j;
    return r;
}

static double rcond_of(factored f)
{
    view R = new_matrix(TG_DOUBLE, 1, 1);
    assert_ok(tg_rcond(context, *f.F, use(R)));
    return creal(*result_of(R).values);
}

/* Up to rounding the method never finds more than the true condition, and it should find about as much as LAPACK. */
static void assert_rcond(factored f)
{
    const double rcond = rcond_of(f), exact = 1 / condition_of(method == TG_QR ? upper_factor_of(f.a) : f.a);
    ck_assert_double_ge(rcond, exact - RESIDUAL_LIMIT * unit_roundoff(f.type));
    ck_assert_double_le(rcond, fmin(2 * lapack_rcond(f), 1));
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

/* ---- Failure ---- */

static dense singular_at(int64_t column)
{
    dense a = well_conditioned(TG_DOUBLE, SMALL_ORDER);
    for (int64_t i = 0; i < SMALL_ORDER; i++)
        AT(a, i, column - 1) = AT(a, column - 1, i) = 0;
    return a;
}

START_TEST(a_failure_stays_and_is_inherited)
{
    method = (tg_method)(_i / 2);
    const tg_status failure = method == TG_CHOLESKY ? TG_NOT_POSITIVE_DEFINITE : TG_SINGULAR;
    use_tile(SMALL_TILE);
    factored f = factor_of(TG_DOUBLE, _i % 2 ? TG_IN_PLACE : 0, singular_at(7));
    for (int round = 0; round < 2; round++) {
        view B = new_holding(TG_DOUBLE, constant(SMALL_ORDER, 2, 1)), X = new_matrix(TG_DOUBLE, SMALL_ORDER, 2);
        view inverse = new_matrix(TG_DOUBLE, SMALL_ORDER, SMALL_ORDER), rcond = new_matrix(TG_DOUBLE, 1, 1);
        view log_magnitude = new_matrix(TG_DOUBLE, 1, 1), sign = new_matrix(TG_DOUBLE, 1, 1);
        assert_ok(tg_solve(context, *f.F, TG_PLAIN, use(B), use(X)));
        assert_ok(tg_inverse(context, *f.F, use(inverse)));
        assert_ok(tg_rcond(context, *f.F, use(rcond)));
        assert_ok(tg_logdet(context, *f.F, use(log_magnitude), use(sign)));
        assert_error(tg_factor_check(*f.F), failure, 7);
        ck_assert_str_eq(tg_last_error()->routine, "tg_factorize");
        assert_error(tg_check(X.handle), failure, 7);
        assert_error(tg_check(inverse.handle), failure, 7);
        assert_untouched(B);
        const tg_scalar numbers[] = {*outcome_of(rcond, failure).values, *outcome_of(log_magnitude, failure).values,
                                     *outcome_of(sign, failure).values};
        ck_assert(method == TG_CHOLESKY || (numbers[0] == 0 && numbers[1] == -HUGE_VAL && numbers[2] == 0));

        /* That clears the marks of the matrices, but not the factor's failure. */
        assert_status(tg_sync(f.A.handle), round == 0 && (f.flags & TG_IN_PLACE) ? failure : TG_OK);
        for (tg_part which = TG_PART_L; which <= TG_PART_TAU; which++) {
            tg_matrix piece = {0};
            if (tg_factor_part(*f.F, which, &piece) == TG_OK)
                (void)tg_sync(piece);
        }
    }
}
END_TEST

START_TEST(a_factor_inherits_the_failure_of_its_matrix)
{
    tg_factor **F = scratch_factor();
    const tg_matrix A = failing_at(context, 5).handle;
    assert_ok(tg_factorize(context, (tg_method)_i, 0, _i == TG_CHOLESKY ? tg_lower(A) : A, F));
    assert_error(tg_factor_check(*F), TG_NOT_POSITIVE_DEFINITE, 5);
    ck_assert_str_eq(tg_last_error()->routine, "tg_potrf");
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    method = TG_LU;
    view A = new_matrix(TG_DOUBLE, 6, 4), B = new_matrix(TG_DOUBLE, 5, 5), C = new_matrix(TG_FLOAT, 4, 4);
    const tg_matrix tall = use(A), square = tg_block(tall, 0, 0, 4, 4), b = tg_block(use(B), 0, 0, 4, 2);
    const tg_matrix one = tg_block(B.handle, 4, 4, 1, 1);
    tg_factor *none = NULL;
    assert_error(tg_factorize(context, (tg_method)99, 0, square, &none), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_factorize(context, TG_LU, 2, square, &none), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_factorize(context, TG_LU, 0, tall, &none), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_factorize(context, TG_LU, TG_IN_PLACE, tg_lower(square), &none), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_factorize(context, TG_CHOLESKY, 0, square, &none), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_factorize(context, TG_CHOLESKY, 0, tg_unit(tg_lower(square)), &none), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_factorize(context, TG_LU, 0, (tg_matrix){0}, &none), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_factorize(context, TG_LU, 0, use(new_matrix(TG_HALF, 2, 2)), &none), TG_UNSUPPORTED, -3);
    assert_error(tg_factorize(context, TG_LU, TG_IN_PLACE, square, NULL), TG_INVALID_ARGUMENT, -4);
    ck_assert_ptr_null(none);

    tg_matrix piece = {0};
    tg_factor_free(none);
    assert_error(tg_factor_check(none), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_solve(context, none, TG_PLAIN, b, b), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_factor_part(none, TG_PART_L, &piece), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_logdet(context, none, one, TG_NONE), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_rcond(context, none, one), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_inverse(context, none, square), TG_INVALID_ARGUMENT, -1);

    factored f = factor_of(TG_DOUBLE, TG_IN_PLACE, suitable(TG_DOUBLE, 4, 4));
    const tg_factor *F = *f.F;
    assert_error(tg_solve(context, F, (tg_op)OP_COUNT, b, b), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_solve(context, F, TG_PLAIN, tall, square), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_solve(context, F, TG_PLAIN, use(C), square), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "has the type float, but F has double");
    assert_error(tg_solve(context, F, TG_PLAIN, b, square), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_solve(context, F, TG_PLAIN, b, tg_block(B.handle, 1, 1, 4, 2)), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_solve(context, F, TG_PLAIN, square, f.A.handle), TG_INVALID_ARGUMENT, -4);
    assert_contains(tg_last_error()->message, "overlaps F");
    assert_error(tg_inverse(context, F, f.A.handle), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_inverse(context, F, b), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_rcond(context, F, b), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_logdet(context, F, b, TG_NONE), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_logdet(context, F, one, one), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_factor_part(F, (tg_part)99, &piece), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_factor_part(F, TG_PART_L, NULL), TG_INVALID_ARGUMENT, -3);
    F = *factor_of(TG_COMPLEX_FLOAT, 0, identity(2)).F;
    assert_error(tg_logdet(context, F, one, tg_block(b, 0, 0, 1, 1)), TG_INVALID_ARGUMENT, -3);
    method = TG_QR;
    F = *factor_of(TG_DOUBLE, 0, suitable(TG_DOUBLE, 4, 3)).F;
    assert_error(tg_logdet(context, F, one, TG_NONE), TG_INVALID_ARGUMENT, -1);
    assert_contains(tg_last_error()->message, "4 x 3 matrix, which has no determinant");
    assert_error(tg_solve(context, F, TG_ADJOINT, b, tg_block(tall, 0, 0, 3, 2)), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_solve(context, F, TG_PLAIN, b, tg_block(b, 1, 0, 3, 2)), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_inverse(context, F, tg_block(tall, 0, 0, 4, 3)), TG_INVALID_ARGUMENT, -2);
    assert_untouched(A);
    assert_untouched(B);
}
END_TEST

/* ---- Lifetime ---- */

START_TEST(the_matrix_is_needed_only_in_place)
{
    method = (tg_method)(_i / 2);
    use_tile(SMALL_TILE);
    factored f = factor_of(TG_DOUBLE, _i % 2 ? TG_IN_PLACE : 0, suitable(TG_DOUBLE, SMALL_ORDER, SMALL_ORDER));
    view B = new_matrix(TG_DOUBLE, SMALL_ORDER, 3);
    dense b = fill_randomly(B);
    tg_matrix piece = {0};
    assert_ok(tg_free(&f.A.of->handle));
    assert_ok(tg_factor_check(*f.F));
    if (f.flags & TG_IN_PLACE) {
        assert_error(tg_solve(context, *f.F, TG_PLAIN, use(B), use(B)), TG_INVALID_ARGUMENT, -1);
        assert_contains(tg_last_error()->message, "in a matrix that has been freed");
        assert_error(tg_factor_part(*f.F, TG_PART_U, &piece), TG_INVALID_ARGUMENT, -1);
        assert_untouched(B);
    } else {
        assert_ok(tg_solve(context, *f.F, TG_PLAIN, use(B), use(B)));
        assert_solution(TG_DOUBLE, f.a, result_of(B), b);
    }
}
END_TEST

START_TEST(nothing_waits_and_a_factor_is_freed_in_flight)
{
    method = (tg_method)(_i / 2);
    use_tile(SMALL_TILE);
    factored f = prepared(new_in(HOST_MEMORY, TG_DOUBLE, SMALL_ORDER, SMALL_ORDER), _i % 2 ? TG_IN_PLACE : 0,
                          suitable(TG_DOUBLE, SMALL_ORDER, SMALL_ORDER));
    view B = new_in(HOST_MEMORY, TG_DOUBLE, SMALL_ORDER, 3), numbers = new_in(HOST_MEMORY, TG_DOUBLE, 3, 1);
    dense b = fill_randomly(B);
    const tg_matrix held_one = tg_block(use(numbers), 0, 0, 1, 1);
    fill_behind_gate(context, held_one, 1);
    assert_ok(tg_scale(context, 1, held_one, use(f.A), 0, f.A.handle));

    const double start = seconds_now();
    assert_ok(tg_solve(context, *started(f).F, TG_PLAIN, use(B), use(B)));
    assert_ok(tg_rcond(context, *f.F, tg_block(numbers.handle, 1, 0, 1, 1)));
    assert_ok(tg_logdet(context, *f.F, tg_block(numbers.handle, 2, 0, 1, 1), TG_NONE));
    ck_assert(!tg_ready(part_in(f, method == TG_QR ? TG_PART_R : TG_PART_U)));
    tg_factor_free(*f.F);
    *f.F = NULL;
    ck_assert(!tg_ready(B.handle));
    ck_assert_double_lt(seconds_now() - start, 10);
    open_gate();
    assert_solution(TG_DOUBLE, f.a, result_of(B), b);
    ck_assert_double_gt(creal(result_of(numbers).values[1]), 0);
}
END_TEST

START_TEST(a_factor_outlives_a_restart)
{
    method = (tg_method)_i;
    use_tile(SMALL_TILE);
    factored f = factor_of(TG_DOUBLE, 0, suitable(TG_DOUBLE, SMALL_ORDER, SMALL_ORDER));
    stop_workers();
    view B = new_matrix(TG_DOUBLE, SMALL_ORDER, 3);
    dense b = fill_randomly(B);
    assert_ok(tg_solve(context, *f.F, TG_PLAIN, use(B), use(B)));
    assert_solution(TG_DOUBLE, f.a, result_of(B), b);
    assert_rcond(f);
}
END_TEST

/* ---- Side by side ---- */

enum { THREADS = 4, SOLVES = 6, SHARED_ORDER = 40 };

typedef struct {
    const tg_factor *F;
    view B[SOLVES];
    dense b[SOLVES];
    tg_status status;
} solver;

static void *solve_all(void *arg)
{
    solver *s = arg;
    for (int i = 0; i < SOLVES && !s->status; i++)
        s->status = tg_solve(NULL, s->F, (tg_op)(i % OP_COUNT), s->B[i].handle, s->B[i].handle);
    return NULL;
}

static void count_retilings(tg_log_kind kind, const char *message, void *count)
{
    *(int *)count += kind == TG_LOG_HINTS && strstr(message, "is cut anew");
}

/* Their own contexts would choose other tiles than the factor has. */
START_TEST(threads_share_a_factor_without_cutting_it_anew)
{
    method = (tg_method)(_i / 2);
    use_tile(8);
    factored f = factor_of(TG_DOUBLE, _i % 2 ? TG_IN_PLACE : 0, suitable(TG_DOUBLE, SHARED_ORDER, SHARED_ORDER));
    solver *solvers = scratch(THREADS * sizeof *solvers);
    for (solver *s = solvers; s < solvers + THREADS; s++) {
        s->F = *f.F;
        for (int i = 0; i < SOLVES; i++) {
            s->B[i] = new_matrix(TG_DOUBLE, SHARED_ORDER, 1 + i * i);
            s->b[i] = fill_randomly(s->B[i]);
            use(s->B[i]);
        }
    }
    int *retilings = scratch(sizeof *retilings);
    listen_to_log("hints", count_retilings, retilings);
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        ck_assert_int_eq(pthread_create(&threads[t], NULL, solve_all, &solvers[t]), 0);
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    ck_assert_int_eq(*retilings, 0);
    for (solver *s = solvers; s < solvers + THREADS; s++) {
        assert_ok(s->status);
        for (int i = 0; i < SOLVES; i++)
            assert_solution(TG_DOUBLE, under_op((tg_op)(i % OP_COUNT), f.a), result_of(s->B[i]), s->b[i]);
    }
}
END_TEST

/* The usual scheduler would queue some of its tasks on the core that waits at the gate. */
START_TEST(a_solve_passes_an_earlier_one_that_is_held_up)
{
    stop_workers();
    assert_ok(tg_set(NULL, "scheduler", "eager"));
    const tg_device_info *host = NULL;
    assert_ok(tg_device(0, &host));
    if (host->workers < 2)
        SKIP("it needs two cores");
    method = (tg_method)_i;
    use_tile(SMALL_TILE);
    factored f = factor_of(TG_DOUBLE, 0, suitable(TG_DOUBLE, SMALL_ORDER, SMALL_ORDER));
    view held = new_in(HOST_MEMORY, TG_DOUBLE, SMALL_ORDER, 1), free_to_go = new_matrix(TG_DOUBLE, SMALL_ORDER, 9);
    dense b = fill(held, constant(SMALL_ORDER, 1, 1)), other = fill_randomly(free_to_go);
    assert_ok(tg_factor_check(*f.F));
    fill_behind_gate(context, tg_block(use(held), 0, 0, 1, 1), 1);
    assert_ok(tg_solve(context, *f.F, TG_PLAIN, held.handle, held.handle));
    assert_ok(tg_solve(context, *f.F, TG_PLAIN, use(free_to_go), use(free_to_go)));
    assert_solution(TG_DOUBLE, f.a, result_of(free_to_go), other);
    ck_assert(!tg_ready(held.handle));
    open_gate();
    assert_solution(TG_DOUBLE, f.a, result_of(held), b);
}
END_TEST

START_TEST(a_small_factor_does_not_cut_many_right_hand_sides_into_crumbs)
{
    enum { COLUMNS = 30000 };
    method = (tg_method)_i;
    factored f = factor_of(TG_DOUBLE, 0, suitable(TG_DOUBLE, 3, 3));
    view B = new_in(HOST_MEMORY, TG_DOUBLE, 3, COLUMNS);
    dense b = fill_randomly(B);
    assert_ok(tg_solve(context, *f.F, TG_PLAIN, use(B), use(B)));
    assert_solution(TG_DOUBLE, f.a, result_of(B), b);
    ck_assert_int_lt(tg_count(context, TG_TASKS_ON_CPU) + tg_count(context, TG_TASKS_ON_GPU), COLUMNS / 10);
}
END_TEST

/* ---- Dry runs ---- */

static int64_t tasks_once_uploaded(void)
{
    const int64_t tasks = tasks_so_far();
#ifdef HAVE_CUDA
    /* On a grid, a call that waits for an upload packs tiles in further tasks. */
    if (may_use_gpu())
        assert_cuda(cudaStreamSynchronize(NULL));
#endif
    return tasks;
}

static void use_in_every_way(const tg_factor *F, tg_matrix B, tg_matrix X, tg_matrix one)
{
    assert_ok(tg_solve(context, F, TG_ADJOINT, B, X));
    assert_ok(tg_inverse(context, F, X));
    assert_ok(tg_rcond(context, F, one));
    assert_ok(tg_logdet(context, F, one, TG_NONE));
}

START_TEST(a_dry_run_counts_the_tasks_and_changes_nothing)
{
    method = (tg_method)(_i / 2);
    use_tile(SMALL_TILE);
    factored f = prepared(new_matrix(TG_DOUBLE, 14, 14), _i % 2 ? TG_IN_PLACE : 0, suitable(TG_DOUBLE, 14, 14));
    view B = new_holding(TG_DOUBLE, identity(14)), X = new_matrix(TG_DOUBLE, 14, 14), one = new_matrix(TG_DOUBLE, 1, 1);
    tg_factor **dry = scratch_factor();
    tg_plan whole, of_uses;
    use(f.A), use(B), use(X), use(one);
    const int64_t before = tasks_once_uploaded();

    assert_ok(tg_dry_run_begin(context, NULL));
    assert_ok(tg_factorize(context, method, f.flags, f.A.handle, dry));
    use_in_every_way(*dry, B.handle, X.handle, one.handle);
    assert_ok(tg_dry_run_end(context, &whole));
    assert_error(tg_factor_check(*dry), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_solve(context, *dry, TG_PLAIN, B.handle, X.handle), TG_INVALID_ARGUMENT, -1);
    assert_contains(tg_last_error()->message, "dry run");
    ck_assert_int_eq(tasks_once_uploaded(), before);

    started(f);
    const int64_t after_factoring = tasks_once_uploaded();
    assert_ok(tg_dry_run_begin(context, NULL));
    use_in_every_way(*f.F, B.handle, X.handle, one.handle);
    assert_ok(tg_dry_run_end(context, &of_uses));
    use_in_every_way(*f.F, B.handle, X.handle, one.handle);
    ck_assert_int_eq(whole.tasks, tasks_once_uploaded() - before);
    ck_assert_int_eq(of_uses.tasks, tasks_once_uploaded() - after_factoring);
    assert_solution(TG_DOUBLE, f.a, result_of(X), identity(14));
}
END_TEST

/* StarPU counts a tile's elements in 32 bits. */
START_TEST(a_thin_factor_is_cut_anew_for_a_wide_right_side)
{
    enum { ROWS = 1 << 20, COLS = 256, SIDES = 8192 };
    tg_hardware card;
    tg_matrix A, B;
    tg_factor **F = scratch_factor();
    tg_plan of_factor, of_solve;
    assert_ok(tg_hardware_named("H200_SXM", &card));
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.gpu = &card}));
    assert_ok(tg_create(context, &A, TG_FLOAT, ROWS, COLS));
    assert_ok(tg_create(context, &B, TG_FLOAT, ROWS, SIDES));
    assert_ok(tg_factorize(context, TG_QR, 0, A, F));
    assert_ok(tg_dry_run_end(context, &of_factor));
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.gpu = &card}));
    assert_ok(tg_solve(context, *F, TG_PLAIN, B, tg_block(B, 0, 0, COLS, SIDES)));
    assert_ok(tg_dry_run_end(context, &of_solve));
    assert_ok(tg_free(&A));
    assert_ok(tg_free(&B));
    ck_assert_int_gt(of_factor.tile * SIDES, UINT32_MAX);
    ck_assert_int_le(of_solve.tile * SIDES, UINT32_MAX);
}
END_TEST

Suite *factors_suite(void)
{
    Suite *suite = suite_create("factors");
    add_loop_test(suite, solve_over_views, TYPE_COUNT);
    add_loop_test(suite, inverse_over_views, TYPE_COUNT);
    add_loop_test(suite, larger_factors, METHOD_COUNT);
    add_test(suite, a_qr_factor_with_several_panels_in_a_tile);
    if (!this_launch)
        add_test(suite, a_thin_factor_is_cut_anew_for_a_wide_right_side);
    add_loop_test(suite, the_parts_multiply_to_the_matrix, TYPE_COUNT);
    add_loop_test(suite, parts_are_views_that_cannot_be_freed, METHOD_COUNT * 2);
    add_loop_test(suite, logdet_and_rcond_over_views, TYPE_COUNT);
    add_loop_test(suite, neither_overflows_at_extreme_scales, METHOD_COUNT * TYPE_COUNT);
    add_loop_test(suite, rcond_is_lapacks_for_a_nearly_singular_matrix, METHOD_COUNT * 2);
    add_test(suite, a_condition_beyond_the_range_gives_0);
    add_test(suite, a_norm_beyond_the_range_gives_nan);
    add_loop_test(suite, a_failure_stays_and_is_inherited, METHOD_COUNT * 2);
    add_loop_test(suite, a_factor_inherits_the_failure_of_its_matrix, METHOD_COUNT);
    add_test(suite, bad_arguments_are_refused);
    add_loop_test(suite, the_matrix_is_needed_only_in_place, METHOD_COUNT * 2);
    add_loop_test(suite, a_dry_run_counts_the_tasks_and_changes_nothing, METHOD_COUNT * 2);
    if (this_launch)
        return suite;
    add_loop_test(suite, threads_share_a_factor_without_cutting_it_anew, METHOD_COUNT * 2);
    add_loop_test(suite, a_small_factor_does_not_cut_many_right_hand_sides_into_crumbs, METHOD_COUNT);
    if (current_placement()->workers != CORES_ONLY)
        return suite;
    add_loop_test(suite, nothing_waits_and_a_factor_is_freed_in_flight, METHOD_COUNT * 2);
    add_loop_test(suite, a_solve_passes_an_earlier_one_that_is_held_up, METHOD_COUNT);
    add_loop_test(suite, a_factor_outlives_a_restart, METHOD_COUNT);
    return suite;
}

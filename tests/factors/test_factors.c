/* tg_factorize, and the solves, inverses and parts of a factor. */
#include "tegula/dry_run.h"
#include "tests/factors/factored.h"
#include "tests/support/ranks.h"
#include "tests/support/suite_parts.h"

tg_method method;

/* ---- Solves and inverses ---- */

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

/* ---- Parts ---- */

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
    add_factor_number_tests(suite);
    add_factor_lifetime_tests(suite);
    return suite;
}

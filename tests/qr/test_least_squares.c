/* tg_gels. */
#include "tests/qr/reflectors.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/support/shell.h"
#include "tests/support/sweep.h"

#include <float.h>
#include <string.h>

enum { MILD_CONDITION = 10 };

static dense with_condition(tg_type type, int64_t rows, int64_t cols, double condition)
{
    return rows >= cols ? tall_with_condition(type, rows, cols, condition)
                        : adjoint_of(tall_with_condition(type, cols, rows, condition));
}

static void check_gels(trial *t)
{
    const bool share = choose(t, 2);
    const int64_t m = t->size.m, n = t->size.n, count = t->size.k;
    const view A = operand(t, m, n), room = operand(t, share && n > m ? n : m, count);
    const view B = block_of(room, 0, 0, m, count), X = share ? block_of(room, 0, 0, n, count) : operand(t, n, count);
    const dense a = fill(A, with_condition(t->type, m, n, MILD_CONDITION)), b = fill_randomly(B);
    const dense expected = lapack_solution(a, b);
    assert_ok(tg_gels(context, use(A), use(B), use(X)));
    accept_changes(A, TG_OK);
    accept_changes(share ? room : X, TG_OK);
    assert_close(seen(X), expected, MILD_CONDITION * (one_norm(expected) + one_norm(b)), m + n, t->type);
    for (int64_t j = 0; share && m > n && j < count; j++) {
        const dense x = {n, 1, &AT(expected, 0, j)}, column = {m, 1, &AT(b, 0, j)};
        const double residual = norm_of(TG_NORM_FROBENIUS, product_plus(-1, a, x, 1, column));
        const double below = norm_of(TG_NORM_FROBENIUS, seen(block_of(B, n, j, m - n, 1)));
        assert_close(constant(1, 1, below), constant(1, 1, residual), MILD_CONDITION * one_norm(column), m, t->type);
    }
}

START_TEST(gels_over_views)
{
    sweep((tg_type)_i, 2 * ORIENTATION_COUNT * ORIENTATION_COUNT * 2, check_gels);
}
END_TEST

START_TEST(gels_at_larger_sizes)
{
    static const layout layouts[] = {{3000, 40, 1, 0, WHOLE_MATRICES},
                                     {40, 3000, 2, 64, WHOLE_MATRICES},
                                     {260, 200, 70, 48, UNALIGNED_BLOCKS},
                                     {200, 200, 1, 0, WHOLE_MATRICES}};
    for (int l = 0; l < COUNT(layouts); l++)
        if (current_placement()->memory == DEVICE_MEMORY || is_our_share(_i + l))
            run_trial((tg_type)_i, layouts[l], random_below(128), check_gels);
}
END_TEST

static view solve(tg_type type, dense a, dense b)
{
    const view X = new_matrix(type, a.cols, b.cols);
    assert_ok(tg_gels(context, use(new_holding(type, a)), use(new_holding(type, b)), use(X)));
    return X;
}

/* The normal equations would lose every digit. */
START_TEST(an_ill_conditioned_system_is_solved)
{
    const tg_type type = (tg_type)_i;
    use_tile(16);
    const dense a = rounded_to(type, tall_with_condition(type, 120, 40, pow(unit_roundoff(type), -0.6)));
    const dense b = rounded_to(type, product(a, random_dense(type, 40, 2))), x = result_of(solve(type, a, b));
    assert_close(product(a, x), b, one_norm(a) * one_norm(x), 40, type);
}
END_TEST

START_TEST(the_units_of_columns_do_not_matter)
{
    const tg_type type = (tg_type)(_i % TYPE_COUNT);
    const int range = unit_roundoff(type) > 1e-10 ? 110 : 990, kind = _i / TYPE_COUNT;
    use_tile(8);
    const dense a = rounded_to(type, tall_with_condition(type, 50, 20, MILD_CONDITION)), b = random_dense(type, 50, 2);
    const dense expected = lapack_solution(a, b), units = constant(20, 1, 0);
    for (int j = 0; j < 20; j++)
        units.values[j] = ldexp(1, kind == 0 ? (j % 3 - 1) * range : kind == 1 ? range : -range);
    FOR_EACH_ELEMENT (a, i, j)
        AT(a, i, j) *= units.values[j];
    const dense x = result_of(solve(type, a, b));
    FOR_EACH_ELEMENT (x, i, j)
        AT(x, i, j) *= units.values[i];
    assert_close(x, expected, MILD_CONDITION * (one_norm(expected) + one_norm(b)), 50, type);
}
END_TEST

/* The solution is of ordinary size. On a core R's diagonal is subnormal, and elsewhere only its inverse overflows. */
START_TEST(a_system_near_underflow_is_solved)
{
    const tg_type type = (tg_type)(_i % TYPE_COUNT);
    const bool is_wide = _i / TYPE_COUNT, is_on_cores = current_placement()->workers == CORES_ONLY;
    const double least_normal = unit_roundoff(type) > 1e-10 ? (double)FLT_MIN : DBL_MIN;
    const double unit = least_normal * (is_on_cores ? 0x1p-4 : 0x1p2), rounding = fmax(1, least_normal / unit);
    const dense tall = constant(14, 6, 0);
    FOR_EACH_ELEMENT (tall, i, j)
        AT(tall, i, j) = i > j ? 0 : scalar_for(type, i == j ? 1 + 0.5 * I : -1);
    use_tile(SMALL_TILE);
    const dense a = is_wide ? adjoint_of(tall) : tall, b = constant(a.rows, 2, 1), expected = lapack_solution(a, b);
    const dense x = result_of(solve(type, scaled(unit, a), scaled(unit, b)));
    assert_close(x, expected, rounding * one_norm(expected), 14, type);
}
END_TEST

/* With a column of 0, any will do. */
static void assert_rank_deficient(tg_type type, dense a, int64_t column)
{
    for (int is_wide = 0; is_wide <= (a.rows > a.cols); is_wide++) {
        const dense system = is_wide ? adjoint_of(a) : a;
        const view X = solve(type, system, random_dense(type, system.rows, 2));
        assert_status(tg_check(X.handle), TG_SINGULAR);
        const tg_error *error = tg_last_error();
        ck_assert(column ? error->info == column : error->info >= 1 && error->info <= a.cols);
        assert_contains(error->message, scratch_text("tg_gels: column %d depends on the others", (int)error->info));
    }
}

START_TEST(rank_deficiency_is_reported)
{
    const tg_type type = (tg_type)_i;
    use_tile(8);
    assert_rank_deficient(type, constant(9, 5, 0), 1);
    assert_rank_deficient(type, constant(30, 9, 1), 2);
    describe("a repeated column");
    const dense a = random_dense(type, 60, 20);
    memcpy(&AT(a, 0, 17), &AT(a, 0, 3), (size_t)a.rows * sizeof *a.values);
    assert_rank_deficient(type, a, 18);
    describe("one that only rounding hides");
    for (int round = 0; round < (this_launch ? 1 : 10); round++)
        assert_rank_deficient(type, product(random_dense(type, 25, 19), random_dense(type, 19, 20)), 0);
    describe("one that the diagonal does not show");
    assert_rank_deficient(type, deceptive_triangle(40, 30), 0);
    describe("long columns");
    use_tile(0);
    assert_rank_deficient(type, constant(this_launch ? 2000 : 200000, 2, 0.1), 2);
}
END_TEST

/* An intercept, and both a rare category and its complement. The last column is far shorter than the two that it
 * depends on, and so than their errors allow. */
START_TEST(the_trap_of_dummy_variables_is_reported)
{
    static const int heights[] = {1000, 3000, 10000, 30000, 100000}, periods[] = {100, 1000, 1000000};
    for (int h = 0; h < (this_launch ? 1 : COUNT(heights)); h++) {
        for (int p = 0; p < COUNT(periods); p++) {
            describe("%d rows, with a period of %d", heights[h], periods[p]);
            const dense a = constant(heights[h], 3, 0);
            FOR_EACH_ELEMENT (a, i, j)
                AT(a, i, j) = j == 0 || (i % periods[p] == 7) == (j == 2);
            assert_rank_deficient((tg_type)_i, a, 0);
        }
    }
}
END_TEST

START_TEST(the_matrix_of_one_to_nine_is_rank_deficient)
{
    const dense a = constant(3, 3, 0);
    FOR_EACH_ELEMENT (a, i, j)
        AT(a, i, j) = (double)(3 * i + j + 1);
    assert_error(tg_sync(solve(TG_FLOAT, a, a).handle), TG_SINGULAR, 3);
    describe("the next call works");
    AT(a, 2, 2) = 10;
    assert_solution(TG_FLOAT, a, result_of(solve(TG_FLOAT, a, a)), a);
}
END_TEST

START_TEST(a_nan_is_no_rank_deficiency)
{
    use_tile(SMALL_TILE);
    const dense a = random_dense(TG_DOUBLE, 14, 9);
    AT(a, 2, 6) = NAN;
    assert_error(tg_sync(solve(TG_DOUBLE, a, constant(14, 1, 1)).handle), TG_NOT_FINITE, 0);
}
END_TEST

/* Their conditions are 111 and 11. */
START_TEST(collected_matrices_agree_with_lapack)
{
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    const dense a = collected_matrix(_i % 2 ? "lp_afiro" : "well1850");
    const dense b = _i % 2 ? random_dense(TG_DOUBLE, a.rows, 3) : collected_matrix("well1850_rhs1");
    use_tile(_i < 2 ? 0 : a.cols / 5);
    const dense expected = lapack_solution(a, b);
    assert_close(result_of(solve(TG_DOUBLE, a, b)), expected, one_norm(expected), _i % 2 ? 11 : 111, TG_DOUBLE);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    const view A = new_matrix(TG_DOUBLE, 6, 4), B = new_matrix(TG_DOUBLE, 6, 2), X = new_matrix(TG_DOUBLE, 4, 2);
    const tg_matrix a = use(A), b = use(B), x = use(X);
    assert_error(tg_gels(context, tg_lower(a), b, x), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_gels(context, a, x, x), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_gels(context, a, tg_block(a, 0, 0, 6, 2), x), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_gels(context, a, b, b), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "is 6 x 2, but must be 4 x 2");
    assert_error(tg_gels(context, a, b, tg_block(b, 1, 0, 4, 2)), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "the top rows of the other");
    assert_error(tg_gels(context, a, b, tg_block(a, 0, 0, 4, 2)), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_gels(context, a, b, use(new_matrix(TG_FLOAT, 4, 2))), TG_INVALID_ARGUMENT, -3);
    assert_untouched(A);
    assert_untouched(B);
    assert_untouched(X);
}
END_TEST

Suite *least_squares_suite(void)
{
    Suite *suite = suite_create("least_squares");
    add_loop_test(suite, gels_over_views, TYPE_COUNT);
    add_loop_test(suite, gels_at_larger_sizes, TYPE_COUNT);
    add_loop_test(suite, an_ill_conditioned_system_is_solved, TYPE_COUNT);
    add_loop_test(suite, the_units_of_columns_do_not_matter, 3 * TYPE_COUNT);
    add_loop_test(suite, rank_deficiency_is_reported, TYPE_COUNT);
    add_loop_test(suite, a_system_near_underflow_is_solved, 2 * TYPE_COUNT);
    add_loop_test(suite, the_trap_of_dummy_variables_is_reported, TYPE_COUNT);
    add_test(suite, the_matrix_of_one_to_nine_is_rank_deficient);
    add_test(suite, a_nan_is_no_rank_deficiency);
    if (!this_launch)
        add_loop_test(suite, collected_matrices_agree_with_lapack, 4);
    add_test(suite, bad_arguments_are_refused);
    return suite;
}

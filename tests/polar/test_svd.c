/* tg_gesvd. */
#include "tegula/dry_run.h"
#include "tests/polar/singular.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/support/shell.h"
#include "tests/support/suite_parts.h"
#include "tests/support/sweep.h"

typedef enum { LEFT_OUT, THIN, SQUARE, EXTENTS } extent;

static tg_matrix use_if_any(view A)
{
    return A.of ? use(A) : TG_NONE;
}

static dense result_if_any(view A)
{
    return A.of ? result_of(A) : (dense){0};
}

/* U and VH may each be without a matrix. */
static void assert_decomposes(view A, dense values, view U, view VH)
{
    const tg_type type = A.of->type;
    const dense a = fill(A, values);
    const view s = new_real_column(type, (int64_t)fmin((double)A.rows, (double)A.cols));
    const view residual = U.of && VH.of && one_in(2) ? new_matrix(TG_DOUBLE, 1, 1) : (view){0};
    assert_ok(tg_gesvd(context, use(A), use(s), use_if_any(U), use_if_any(VH), use_if_any(residual)));
    for (const view *output = (const view[]){A, U, VH}, *end = output + 3; output < end; output++)
        if (output->of && output->of == A.of)
            accept_changes(*output, TG_OK);
    const dense_svd found = {result_if_any(U), result_of(s), result_if_any(VH)};
    assert_svd(type, a, found);
    if (residual.of)
        assert_close(result_of(residual), constant(1, 1, 0), norm_of(TG_NORM_FROBENIUS, a), A.rows + A.cols, type);
    assert_untouched(A);
}

static void check_gesvd(trial *t)
{
    const extent left = (extent)choose(t, EXTENTS), right = (extent)choose(t, EXTENTS);
    const int64_t m = t->size.m, n = t->size.n, k = m < n ? m : n;
    const view A = operand(t, m, n);
    t->variant = random_below((int64_t)ORIENTATION_COUNT * ORIENTATION_COUNT);
    const view U = left ? operand(t, m, left == THIN ? k : m) : (view){0};
    const view VH = right ? operand(t, right == THIN ? k : n, n) : (view){0};
    expect_pauses();
    assert_decomposes(A, random_dense(t->type, m, n), U, VH);
}

START_TEST(gesvd_over_views)
{
    sweep((tg_type)_i, EXTENTS * EXTENTS * ORIENTATION_COUNT, check_gesvd);
}
END_TEST

static void assert_thin_svd(tg_type type, dense a, int sides)
{
    const int64_t k = a.rows < a.cols ? a.rows : a.cols;
    assert_decomposes(new_matrix(type, a.rows, a.cols), a, sides & 1 ? new_matrix(type, a.rows, k) : (view){0},
                      sides & 2 ? new_matrix(type, k, a.cols) : (view){0});
}

enum { BOTH_SIDES = 3 };

static void check_hard_matrix(tg_type type, shaping kind, dense a)
{
    (void)kind;
    assert_thin_svd(type, a, one_in(3) ? (int)random_below(BOTH_SIDES) : BOTH_SIDES);
}

START_TEST(hard_singular_values)
{
    static const layout layouts[] = {
        {.m = 70, .n = 70, .tile = 32}, {.m = 90, .n = 21, .tile = 8}, {.m = 37, .n = 50}, {.m = 3, .n = 3}};
    for_hard_matrices((tg_type)_i, layouts, COUNT(layouts), check_hard_matrix);
}
END_TEST

/* With several panels in a tile, a core in other tiles than the matrix, and both stages of the eigensolver. */
START_TEST(gesvd_at_larger_sizes)
{
    static const struct {
        tg_type type;
        shaping kind;
        int64_t m, n, tile;
    } cases[] = {{TG_DOUBLE, CONDITION_1E12, 1100, 1100, 1100},
                 {TG_COMPLEX_FLOAT, CONDITION_1E4, 300, 430, 128},
                 {TG_COMPLEX_DOUBLE, EQUAL_COLUMNS, 390, 390},
                 {TG_DOUBLE, GROWING_COLUMNS, 6000, 300},
                 {TG_FLOAT, ONLY_ZEROS, 700, 700},
                 {TG_FLOAT, FEW_ON_DIAGONAL, 1024, 1024}};
    use_tile(cases[_i].tile);
    assert_thin_svd(cases[_i].type, shaped(cases[_i].kind, cases[_i].type, cases[_i].m, cases[_i].n), BOTH_SIDES);
}
END_TEST

START_TEST(a_large_product_of_low_rank_in_floats)
{
    const dense G = random_dense(TG_FLOAT, 2048, 8);
    assert_thin_svd(TG_FLOAT, product(G, adjoint_of(G)), BOTH_SIDES);
}
END_TEST

START_TEST(a_thin_svd_takes_memory_like_its_matrix)
{
    const int64_t m = 100000, n = 100;
    const view A = new_holding(TG_DOUBLE, random_dense(TG_DOUBLE, m, n)), U = new_matrix(TG_DOUBLE, m, n);
    const view s = new_matrix(TG_DOUBLE, n, 1), VH = new_matrix(TG_DOUBLE, n, n);
    const tg_matrix a = use(A), u = use(U), values = use(s), vh = use(VH);
    const dense given = seen(A);
    tg_plan planned;
    assert_ok(tg_dry_run_begin(context, NULL));
    assert_ok(tg_gesvd(context, a, values, u, vh, TG_NONE));
    assert_ok(tg_dry_run_end(context, &planned));
    ck_assert_int_lt(planned.host_workspace, m * n * (int64_t)sizeof(double));
    assert_ok(tg_gesvd(context, a, values, u, vh, TG_NONE));
    assert_svd(TG_DOUBLE, given, (dense_svd){result_of(U), result_of(s), result_of(VH)});
}
END_TEST

START_TEST(svds_of_real_matrices)
{
    static const struct {
        const char *name;
        tg_type type;
    } files[] = {{"west0067", TG_DOUBLE}, {"ash219", TG_FLOAT},    {"lp_afiro", TG_DOUBLE},
                 {"karate", TG_FLOAT},    {"Ragusa16", TG_DOUBLE}, {"lund_a", TG_DOUBLE},
                 {"494_bus", TG_DOUBLE},  {"well1850", TG_DOUBLE}, {"young1c", TG_COMPLEX_DOUBLE},
                 {"olm1000", TG_DOUBLE}};
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    const tg_type type = files[_i].type;
    const dense a = rounded_to(type, collected_matrix(files[_i].name));
    const view U = new_matrix(type, a.rows, a.cols), H = new_matrix(type, a.cols, a.cols);
    assert_thin_svd(type, a, BOTH_SIDES);
    assert_ok(tg_polar(context, 0, use(new_holding(type, a)), use(U), use(H), TG_NONE));
    assert_polar(type, a, result_of(U), result_of(H));
}
END_TEST

/* Too few iterations leave one that is far above rounding. */
START_TEST(the_residual_is_that_of_the_results)
{
    const int64_t m = _i ? 9 : 14, n = 11, k = _i ? 9 : 11;
    const tg_type type = TG_COMPLEX_DOUBLE;
    const dense a = scaled(1e30, shaped(CONDITION_1E4, type, m, n));
    const view U = new_matrix(type, m, m), VH = new_matrix(type, n, n), s = new_matrix(TG_DOUBLE, k, 1);
    const view residual = new_matrix(TG_DOUBLE, 1, 1);
    use_tile(SMALL_TILE);
    assert_ok(tg_set(context, "max_iterations", "1"));
    assert_ok(tg_gesvd(context, use(new_holding(type, a)), use(s), use(U), use(VH), use(residual)));
    assert_error(tg_check(s.handle), TG_NO_CONVERGENCE, 1);
    const dense scaled_u =
        times_values(part_of_dense(outcome_of(U, TG_NO_CONVERGENCE), m, k), outcome_of(s, TG_NO_CONVERGENCE));
    const double expected = norm_of(
        TG_NORM_FROBENIUS, product_plus(-1, scaled_u, part_of_dense(outcome_of(VH, TG_NO_CONVERGENCE), k, n), 1, a));
    ck_assert_double_gt(expected, 1e20);
    assert_close(outcome_of(residual, TG_NO_CONVERGENCE), constant(1, 1, expected), 1e30, m, type);
}
END_TEST

/* Three iterations do for the values 1 and 2, but not for the zeros. */
START_TEST(a_failure_of_the_vectors_leaves_the_values)
{
    const int64_t n = 12;
    const dense a = shaped(ZEROS_AND_REPEATS, TG_DOUBLE, n, n);
    const view s = new_matrix(TG_DOUBLE, n, 1), U = new_matrix(TG_DOUBLE, n, n);
    use_tile(SMALL_TILE);
    assert_ok(tg_set(context, "max_iterations", "3"));
    assert_ok(tg_gesvd(context, use(new_holding(TG_DOUBLE, a)), use(s), use(U), TG_NONE, TG_NONE));
    assert_error(tg_check(U.handle), TG_NO_CONVERGENCE, 2);
    assert_svd(TG_DOUBLE, a, (dense_svd){.s = outcome_of(s, TG_NO_CONVERGENCE)});
    assert_thin_svd(TG_DOUBLE, a, 0);
}
END_TEST

START_TEST(gesvd_of_nan_or_infinity)
{
    static const layout layouts[] = {{.m = 3, .n = 3}, {.m = 30, .n = 11, .tile = 4}, {.m = 1, .n = 9}};
    const tg_type type = (tg_type)_i;
    for (int turn = 0; turn < 2 * COUNT(layouts); turn++) {
        const int64_t m = layouts[turn / 2].m, n = layouts[turn / 2].n;
        const dense a = constant(m, n, 1);
        AT(a, random_below(m), random_below(n)) = turn % 2 ? NAN : INFINITY;
        use_tile(layouts[turn / 2].tile);
        const view s = new_matrix(real_type_of(type), m < n ? m : n, 1), U = new_matrix(type, m, m);
        assert_ok(tg_gesvd(context, use(new_holding(type, a)), use(s), use(U), TG_NONE, TG_NONE));
        assert_error(tg_check(U.handle), TG_NOT_FINITE, 0);
        ck_assert(isnan(creal(outcome_of(s, TG_NOT_FINITE).values[0])));
        clean_up();
    }
}
END_TEST

START_TEST(singular_values_at_the_ends_of_the_range)
{
    const view s = new_matrix(TG_FLOAT, 5, 1), U = new_matrix(TG_FLOAT, 20, 5);
    assert_ok(tg_gesvd(context, use(new_holding(TG_FLOAT, constant(20, 5, 1e38))), use(s), TG_NONE, TG_NONE, TG_NONE));
    assert_error(tg_sync(s.handle), TG_NOT_FINITE, 6);
    assert_contains(tg_last_error()->message, "the singular values overflow");
    const view subnormal = new_holding(TG_FLOAT, constant(20, 5, 0x1p-145));
    assert_ok(tg_gesvd(context, use(subnormal), use(s), use(U), TG_NONE, TG_NONE));
    ck_assert(result_of(s).values[0] == 10 * 0x1p-145);
    assert_orthonormal(TG_FLOAT, result_of(U));

    const view huge = new_holding(TG_DOUBLE, scaled(1e100, random_dense(TG_DOUBLE, 5, 5)));
    const view residual = new_matrix(TG_FLOAT, 1, 1);
    assert_ok(tg_gesvd(context, use(huge), use(new_matrix(TG_DOUBLE, 5, 1)), use(new_matrix(TG_DOUBLE, 5, 5)),
                       use(new_matrix(TG_DOUBLE, 5, 5)), use(residual)));
    assert_error(tg_sync(residual.handle), TG_NOT_FINITE, 6);
}
END_TEST

START_TEST(gesvd_refuses_bad_arguments)
{
    const view M = new_matrix(TG_FLOAT, 6, 20), other = new_matrix(TG_DOUBLE, 6, 6);
    const tg_matrix a = tg_block(use(M), 0, 0, 6, 4), s = tg_block(M.handle, 0, 4, 4, 1);
    const tg_matrix u = tg_block(M.handle, 0, 5, 6, 6), vh = tg_block(M.handle, 0, 11, 4, 4);
    const tg_matrix number = tg_block(M.handle, 0, 19, 1, 1);
    assert_error(tg_gesvd(context, tg_upper(a), s, u, vh, TG_NONE), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_gesvd(context, use(new_matrix(TG_HALF, 6, 4)), s, u, vh, TG_NONE), TG_UNSUPPORTED, -1);
    assert_error(tg_gesvd(context, a, TG_NONE, u, vh, TG_NONE), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_gesvd(context, a, tg_block(s, 0, 0, 3, 1), u, vh, TG_NONE), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_gesvd(context, a, tg_diagonal(a), u, vh, TG_NONE), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_gesvd(context, a, s, a, vh, TG_NONE), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_gesvd(context, a, s, use(other), vh, TG_NONE), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_gesvd(context, a, s, tg_block(u, 0, 0, 6, 5), vh, TG_NONE), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "is 6 x 5, but must be 6 x 4, or the larger square");
    assert_error(tg_gesvd(context, a, s, u, tg_block(vh, 0, 0, 3, 4), TG_NONE), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_gesvd(context, a, s, u, tg_block(u, 0, 0, 4, 4), TG_NONE), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_gesvd(context, a, s, u, TG_NONE, number), TG_INVALID_ARGUMENT, -5);
    assert_contains(tg_last_error()->message, "needs both U and VH");
    assert_untouched(M);
}
END_TEST

Suite *svd_suite(void)
{
    Suite *suite = suite_create("svd");
    add_loop_test(suite, gesvd_over_views, TYPE_COUNT);
    add_loop_test(suite, hard_singular_values, TYPE_COUNT);
    if (takes_large_cases()) {
        add_loop_test(suite, gesvd_at_larger_sizes, 6);
        add_test(suite, a_large_product_of_low_rank_in_floats);
        add_test(suite, a_thin_svd_takes_memory_like_its_matrix);
        add_loop_test(suite, svds_of_real_matrices, 10);
    }
    add_loop_test(suite, the_residual_is_that_of_the_results, 2);
    add_test(suite, a_failure_of_the_vectors_leaves_the_values);
    add_loop_test(suite, gesvd_of_nan_or_infinity, TYPE_COUNT);
    add_test(suite, singular_values_at_the_ends_of_the_range);
    add_test(suite, gesvd_refuses_bad_arguments);
    add_svd_factor_tests(suite);
    add_polar_tests(suite);
    return suite;
}

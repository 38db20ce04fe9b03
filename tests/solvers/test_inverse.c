/* tg_trtri, tg_potri and tg_getri. */
#include "tegula/dry_run.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/support/sweep.h"

#include <lapacke.h>

enum {
    TRTRI_VARIANTS = ORIENTATION_COUNT * TRIANGLE_COUNT * 2,
    POTRI_VARIANTS = ORIENTATION_COUNT * TRIANGLE_COUNT,
    GETRI_VARIANTS = ORIENTATION_COUNT * 3
};

/* LAPACK's measure: X A - I is small beside |X| |A|. */
static void assert_inverse(tg_type type, dense a, dense x)
{
    assert_solution(type, x, a, identity(a.rows));
}

static void assert_trtri(view A, dense values)
{
    dense a = fill(A, values);
    assert_ok(tg_trtri(context, use(A)));
    assert_inverse(A.of->type, a, result_of(A));
}

static void check_trtri(trial *t)
{
    const part which = (part)(choose(t, TRIANGLE_COUNT) + UNIT_LOWER * choose(t, 2));
    view A = part_of(operand(t, t->size.m, t->size.m), which);
    dense a = well_conditioned(t->type, A.rows);
    for (int64_t d = 0; d < A.rows; d++)
        AT(a, d, d) *= scalar_for(t->type, d % 2 ? -1 : 1 + I);
    assert_trtri(A, a);
}

static void assert_potri(view A, dense values)
{
    dense a = hermitian_from(fill(A, values));
    assert_ok(tg_potrf(context, use(A)));
    assert_ok(tg_potri(context, A.handle));
    dense x = result_of(A);
    assert_equal(x, with_real_diagonal(x));
    assert_inverse(A.of->type, a, hermitian_from(x));
}

static void check_potri(trial *t)
{
    const part which = (part)choose(t, TRIANGLE_COUNT);
    assert_potri(part_of(operand(t, t->size.m, t->size.m), which), well_conditioned(t->type, t->size.m));
}

static void assert_getri(view A, tg_matrix pivots, dense values)
{
    dense a = fill(A, values);
    assert_ok(tg_getrf(context, use(A), pivots));
    assert_ok(tg_getri(context, A.handle, pivots));
    assert_inverse(A.of->type, a, result_of(A));
}

static void check_getri(trial *t)
{
    const int pivoting = choose(t, 3);
    view A = operand(t, t->size.m, t->size.m);
    if (pivoting == 0)
        assert_getri(A, TG_NONE, well_conditioned(t->type, A.rows));
    else
        assert_getri(A, use(new_matrix(pivoting == 1 ? TG_INT32 : TG_INT64, A.rows, 1)),
                     random_dense(t->type, A.rows, A.rows));
}

static const struct {
    int variants;
    void (*check)(trial *t);
} routines[] = {{TRTRI_VARIANTS, check_trtri}, {POTRI_VARIANTS, check_potri}, {GETRI_VARIANTS, check_getri}};

START_TEST(inverses_over_views)
{
    sweep((tg_type)(_i % TYPE_COUNT), routines[_i / TYPE_COUNT].variants, routines[_i / TYPE_COUNT].check);
}
END_TEST

/* Down to 64 on cores, and to 256 with a GPU. */
START_TEST(large_tiles_are_halved)
{
    const int64_t leaf = may_use_gpu() ? 256 : 64;
    const layout layouts[] = {{.m = leaf + 1, .tile = 4 * leaf}, {.m = 3 * leaf + 20, .tile = 2 * leaf + 9}};
    for (int l = 0; l < COUNT(layouts); l++)
        if (is_our_share(_i + l))
            run_trial((tg_type)(_i % TYPE_COUNT), layouts[l], random_below(routines[_i / TYPE_COUNT].variants),
                      routines[_i / TYPE_COUNT].check);
}
END_TEST

START_TEST(inverses_at_condition_1e12)
{
    enum { ORDER = 200 };
    use_tile(_i ? 30 : ORDER);
    dense spd = ill_conditioned(TG_DOUBLE, ORDER, 1e12), r = triangular_factor(spd);
    assert_trtri(part_of(new_matrix(TG_DOUBLE, ORDER, ORDER), UPPER), r);
    assert_trtri(part_of(new_matrix(TG_DOUBLE, ORDER, ORDER), LOWER), adjoint_of(r));
    assert_potri(part_of(new_matrix(TG_DOUBLE, ORDER, ORDER), LOWER), spd);
    assert_getri(new_matrix(TG_DOUBLE, ORDER, ORDER), use(new_matrix(TG_INT32, ORDER, 1)),
                 product(random_dense(TG_DOUBLE, ORDER, ORDER), spd));
}
END_TEST

START_TEST(getri_takes_lapacks_factors)
{
    enum { ORDER = 30 };
    use_tile(7);
    dense factors = random_dense(TG_COMPLEX_DOUBLE, ORDER, ORDER), rows = constant(ORDER, 1, 0);
    int chosen[ORDER];
    ck_assert_int_eq(LAPACKE_zgetrf(LAPACK_COL_MAJOR, ORDER, ORDER, factors.values, ORDER, chosen), 0);
    for (int i = 0; i < ORDER; i++)
        rows.values[i] = chosen[i];
    view A = new_holding(TG_COMPLEX_DOUBLE, factors), pivots = new_holding(TG_INT32, rows);
    assert_ok(tg_getri(context, use(A), use(pivots)));
    ck_assert_int_eq(LAPACKE_zgetri(LAPACK_COL_MAJOR, ORDER, factors.values, ORDER, chosen), 0);
    assert_close(result_of(A), factors, ORDER * one_norm(factors), ORDER, TG_COMPLEX_DOUBLE);
    assert_untouched(pivots);
}
END_TEST

START_TEST(the_first_zero_on_the_diagonal_is_reported)
{
    const tg_type type = (tg_type)_i;
    const int64_t columns[] = {1, 4, 5, SMALL_ORDER};
    use_tile(SMALL_TILE);
    for (int c = 0; c < COUNT(columns); c++) {
        dense a = well_conditioned(type, SMALL_ORDER);
        AT(a, columns[c] - 1, columns[c] - 1) = AT(a, SMALL_ORDER - 1, SMALL_ORDER - 1) = 0;
        view T = part_of(new_holding(type, a), (part)(c % TRIANGLE_COUNT)), L = part_of(new_holding(type, a), LOWER);
        view LU = new_holding(type, a);
        assert_ok(tg_trtri(context, use(T)));
        assert_error(tg_check(T.handle), TG_SINGULAR, columns[c]);
        ck_assert_str_eq(tg_last_error()->routine, "tg_trtri");
        outcome_of(T, TG_SINGULAR);
        assert_ok(tg_potri(context, use(L)));
        assert_error(tg_check(L.handle), TG_SINGULAR, columns[c]);
        assert_ok(tg_getri(context, use(LU), TG_NONE));
        assert_error(tg_check(LU.handle), TG_SINGULAR, columns[c]);
        assert_trtri(part_of(new_holding(type, a), UNIT_UPPER), a);
    }
}
END_TEST

START_TEST(an_inverse_inherits_the_failure)
{
    view A = part_of(failing_at(context, 7), LOWER);
    assert_ok(tg_potri(context, A.handle));
    assert_error(tg_check(A.handle), TG_NOT_POSITIVE_DEFINITE, 7);
}
END_TEST

START_TEST(getri_reports_pivots_that_getrf_cannot_have_made)
{
    use_tile(SMALL_TILE);
    dense rows = constant(10, 1, 10);
    rows.values[5] = 11;
    view A = new_holding(TG_DOUBLE, well_conditioned(TG_DOUBLE, 10));
    assert_ok(tg_getri(context, use(A), use(new_holding(TG_INT32, rows))));
    assert_error(tg_check(A.handle), TG_INVALID_ARGUMENT, 6);
    outcome_of(A, TG_INVALID_ARGUMENT);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    view A = new_matrix(TG_DOUBLE, 6, 4), pivots = new_matrix(TG_INT32, 6, 1);
    const tg_matrix a = use(A), square = tg_block(a, 0, 0, 4, 4), four = tg_block(use(pivots), 0, 0, 4, 1);
    assert_error(tg_trtri(context, square), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_trtri(context, tg_lower(a)), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_trtri(context, tg_lower(tg_block(four, 0, 0, 1, 1))), TG_UNSUPPORTED, -1);
    assert_error(tg_potri(context, square), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_potri(context, tg_unit(tg_lower(square))), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_getri(context, a, four), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_getri(context, tg_upper(square), four), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_getri(context, square, pivots.handle), TG_INVALID_ARGUMENT, -2);
    assert_untouched(A);
}
END_TEST

START_TEST(they_take_lapacks_arithmetic_and_little_workspace)
{
    enum { ORDER = 8192, TILE = 512 };
    static const double thirds[] = {1, 2, 4};
    tg_matrix *A = scratch_matrix(), *pivots = scratch_matrix();
    tg_hardware cores;
    tg_plan plan;
    use_tile(TILE);
    assert_ok(tg_hardware_of_cores(1, &cores));
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.cpu = &cores}));
    assert_ok(tg_create(context, A, TG_DOUBLE, ORDER, ORDER));
    assert_ok(tg_create(context, pivots, TG_INT32, ORDER, 1));
    assert_ok(_i == 0   ? tg_trtri(context, tg_upper(*A))
              : _i == 1 ? tg_potri(context, tg_lower(*A))
                        : tg_getri(context, *A, *pivots));
    assert_ok(tg_dry_run_end(context, &plan));
    ck_assert_double_eq_tol(plan.flops / pow(ORDER, 3), thirds[_i] / 3, 0.003);
    ck_assert_int_lt(plan.host_workspace, (int64_t)sizeof(double) * ORDER * TILE);
}
END_TEST

Suite *inverse_suite(void)
{
    Suite *suite = suite_create("inverse");
    add_loop_test(suite, inverses_over_views, COUNT(routines) * TYPE_COUNT);
    add_loop_test(suite, large_tiles_are_halved, COUNT(routines) * TYPE_COUNT);
    add_loop_test(suite, inverses_at_condition_1e12, 2);
    add_test(suite, getri_takes_lapacks_factors);
    add_loop_test(suite, the_first_zero_on_the_diagonal_is_reported, TYPE_COUNT);
    add_test(suite, an_inverse_inherits_the_failure);
    add_test(suite, getri_reports_pivots_that_getrf_cannot_have_made);
    add_test(suite, bad_arguments_are_refused);
    if (!this_launch)
        add_loop_test(suite, they_take_lapacks_arithmetic_and_little_workspace, COUNT(routines));
    return suite;
}

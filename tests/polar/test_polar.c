/* tg_polar. */
#include "tests/polar/singular.h"
#include "tests/qr/reflectors.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/support/suite_parts.h"
#include "tests/support/sweep.h"

#include <pthread.h>

enum { REPORT_ROWS = TG_POLAR_ITERATIONS + 1, MOST_ITERATIONS = 6 };

static void check_polar(trial *t)
{
    const bool is_in_place = choose(t, 2), has_h = choose(t, 2);
    const int64_t m = t->size.m, n = one_in(3) ? m : t->size.n;
    const view whole = operand(t, m, n), A = one_in(2) ? whole : part_of(whole, (part)random_below(PART_COUNT));
    t->variant = random_below((int64_t)ORIENTATION_COUNT * ORIENTATION_COUNT);
    const view U = is_in_place ? whole : operand(t, m, n);
    const view H = !has_h                                         ? (view){0}
                   : n <= m || t->size.arrangement != ONE_STORAGE ? operand(t, n, n)
                                                                  : new_matrix(t->type, n, n);
    const view report = new_real_column(t->type, random_below(REPORT_ROWS + 1));
    const dense a = fill_randomly(A);
    expect_pauses();
    assert_ok(tg_polar(context, -(double)random_below(2), use(A), use(U), has_h ? use(H) : TG_NONE, use(report)));
    if (has_h)
        accept_changes(H, TG_OK);
    assert_polar(t->type, a, result_of(U), has_h ? seen(H) : (dense){0});
    const dense reported = result_of(report);
    const double norm = norm_of(TG_NORM_FROBENIUS, a);
    if (report.rows > TG_POLAR_NORM)
        assert_close(part_of_dense(reported, 1, 1), constant(1, 1, norm), norm, m + n, t->type);
}

START_TEST(polar_over_views)
{
    sweep((tg_type)_i, 4 * ORIENTATION_COUNT, check_polar);
}
END_TEST

typedef struct {
    dense U, H, report;
} polar_results;

static polar_results polar_of(double perturbation, view A)
{
    const tg_type type = A.of->type;
    const view U = new_matrix(type, A.rows, A.cols), H = new_matrix(type, A.cols, A.cols);
    const view report = new_matrix(TG_DOUBLE, REPORT_ROWS, 1);
    assert_ok(tg_polar(context, perturbation, use(A), use(U), use(H), use(report)));
    const polar_results found = {result_of(U), result_of(H), result_of(report)};
    assert_untouched(A);
    return found;
}

static void check_hard_matrix(tg_type type, shaping kind, dense a)
{
    const polar_results found = polar_of(0, new_holding(type, a));
    assert_polar(type, a, found.U, found.H);
    const bool may_be_retried = kind >= GROWING_COLUMNS && kind <= KAHAN;
    ck_assert_double_le(creal(found.report.values[TG_POLAR_ITERATIONS]), (1 + may_be_retried) * MOST_ITERATIONS);
}

START_TEST(polar_factors_of_hard_matrices)
{
    static const layout layouts[] = {
        {.m = 100, .n = 100, .tile = 48}, {.m = 60, .n = 27, .tile = 8}, {.m = 19, .n = 44}, {.m = 2, .n = 2}};
    for_hard_matrices((tg_type)_i, layouts, COUNT(layouts), check_hard_matrix);
}
END_TEST

/* The singular values drop within a panel, which a grid, or a GPU that is small, factors in groups. */
START_TEST(a_gap_in_the_singular_values_costs_no_second_try)
{
    static const struct {
        tg_type type;
        int64_t n, rank, tile;
    } cases[] = {
        {TG_DOUBLE, 100, 52, 8}, {TG_COMPLEX_FLOAT, 90, 27, 8}, {TG_DOUBLE, 700, 333, 128}, {TG_DOUBLE, 250, 130, 250}};
    const tg_type type = cases[_i].type;
    const dense a = rounded_to(type, product(random_dense(type, cases[_i].n, cases[_i].rank),
                                             random_dense(type, cases[_i].rank, cases[_i].n)));
    use_tile(cases[_i].tile);
    const polar_results found = polar_of(0, new_holding(type, a));
    assert_polar(type, a, found.U, found.H);
    ck_assert_double_le(creal(found.report.values[TG_POLAR_ITERATIONS]), MOST_ITERATIONS);
}
END_TEST

/* An estimate of the inverse's norm is never too large, and seldom a third of it. */
START_TEST(the_report_has_the_condition_of_r)
{
    const int64_t n = 20, m = _i == 1 ? 33 : n;
    const dense a = shaped(CONDITION_1E8, TG_COMPLEX_DOUBLE, m, n),
                R = product(adjoint_of(lapack_q(lapack_qr(a), n)), a);
    const dense_svd of_r = lapack_svd(R);
    for (int64_t i = 0; i < n; i++)
        of_r.s.values[i] = 1 / of_r.s.values[i];
    const double rcond =
        1 / (one_norm(R) * one_norm(product(times_values(adjoint_of(of_r.VH), of_r.s), adjoint_of(of_r.U))));
    use_tile(8);
    const view A = part_of(new_matrix(TG_COMPLEX_DOUBLE, m, n), _i == 2 ? UPPER : FULL);
    fill(A, _i == 2 ? R : a);
    const dense report = polar_of(_i == 3, A).report;
    ck_assert_double_ge(creal(report.values[TG_POLAR_RCOND]), 0.999 * rcond);
    ck_assert_double_le(creal(report.values[TG_POLAR_RCOND]), 3 * rcond);
    assert_close(part_of_dense(report, 1, 1), constant(1, 1, norm_of(TG_NORM_FROBENIUS, a)), 1, n, TG_DOUBLE);
    ck_assert_double_ge(creal(report.values[TG_POLAR_ITERATIONS]), _i == 3 ? 1 : 5);
}
END_TEST

START_TEST(a_perturbation_is_added_to_the_diagonal)
{
    static const double scales[] = {1, 1e200, 0};
    const int64_t n = 13;
    const double perturbation = 0.375 * fmax(scales[_i], 1);
    const dense a = scaled(scales[_i], shaped(EQUAL_COLUMNS, TG_DOUBLE, n, n));
    use_tile(SMALL_TILE);
    const polar_results found = polar_of(perturbation, new_holding(TG_DOUBLE, a));
    assert_polar(TG_DOUBLE, product_plus(perturbation, identity(n), identity(n), 1, a), found.U, found.H);
}
END_TEST

/* U H - A is the perturbation times the Q of A. */
START_TEST(an_oblong_matrix_is_perturbed_in_its_r)
{
    const dense tall = random_dense(TG_COMPLEX_DOUBLE, 17, 9), a = _i ? adjoint_of(tall) : tall;
    use_tile(SMALL_TILE);
    const polar_results found = polar_of(0.5, new_holding(TG_COMPLEX_DOUBLE, a));
    const dense added = product_plus(2, found.U, found.H, -2, a), Q = _i ? adjoint_of(added) : added;
    const dense R = product(adjoint_of(Q), tall);
    assert_orthonormal(TG_DOUBLE, Q);
    FOR_EACH_ELEMENT (R, i, j)
        AT(R, i, j) *= i <= j;
    assert_close(product(Q, R), tall, one_norm(tall), tall.rows, TG_DOUBLE);
    assert_polar(TG_DOUBLE, product(found.U, found.H), found.U, found.H);
}
END_TEST

START_TEST(polar_failures_follow_the_data)
{
    const dense a = constant(9, 5, _i ? 2e38 : 1);
    AT(a, 7, 2) = _i ? 1 : NAN;
    use_tile(SMALL_TILE);
    const view U = new_matrix(TG_FLOAT, 9, 5), H = new_matrix(TG_FLOAT, 5, 5);
    if (_i)
        FOR_EACH_ELEMENT (a, i, j)
            AT(a, i, j) *= j == 0;
    assert_ok(tg_polar(context, 0, use(new_holding(TG_FLOAT, a)), use(U), use(H), TG_NONE));
    assert_error(tg_check(U.handle), TG_NOT_FINITE, _i ? 6 : 0);
    ck_assert(!isfinite(creal(outcome_of(H, TG_NOT_FINITE).values[0])));

    const view failed = failing_at(context, 3), V = new_matrix(TG_DOUBLE, failed.rows, failed.cols);
    assert_ok(tg_polar(context, 0, tg_lower(failed.handle), use(V), TG_NONE, TG_NONE));
    assert_error(tg_sync(V.handle), TG_NOT_POSITIVE_DEFINITE, 3);
}
END_TEST

typedef struct {
    tg_context *ctx;
    tg_matrix A, U;
    tg_status status;
    _Atomic int has_begun, has_returned;
} side_call;

static void *polar_in_place(void *arg)
{
    side_call *call = arg;
    call->has_begun = 1;
    call->status = tg_polar(call->ctx, 0, call->A, call->A, TG_NONE, TG_NONE);
    call->has_returned = 1;
    return NULL;
}

static void *copy_in_other_tiles(void *arg)
{
    side_call *call = arg;
    call->status = tg_set(call->ctx, "tile", "3");
    call->status |= tg_gemm(call->ctx, 1, tg_adjoint(call->A), call->A, 0, call->U);
    call->has_returned = 1;
    return NULL;
}

/* It gives up the library's lock, but a later call on its matrix still comes after all of it. */
START_TEST(a_paused_call_holds_up_only_its_own_matrices)
{
    const int64_t n = SMALL_ORDER;
    use_tile(SMALL_TILE);
    const view A = new_in(HOST_MEMORY, TG_DOUBLE, n, n), G = new_in(HOST_MEMORY, TG_DOUBLE, n, n);
    const view unrelated = new_in(HOST_MEMORY, TG_DOUBLE, 2, 2);
    side_call first = {context, use(A)}, second = {scratch_context(), A.handle, use(G)};
    const tg_matrix other = use(unrelated);
    fill_behind_gate(context, A.handle, 1);
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, polar_in_place, &first);
    const bool has_begun = reaches(&first.has_begun, 1);
    sleep_seconds(0.2);
    pthread_create(&threads[1], NULL, copy_in_other_tiles, &second);
    const tg_status submitted = tg_laset(NULL, 5, 5, other);
    const int returned_early = first.has_returned;
    open_gate();
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    ck_assert(has_begun && !returned_early && !submitted && !first.status && !second.status);
    assert_polar(TG_DOUBLE, constant(n, n, 1), result_of(A), (dense){0});
    assert_close(result_of(G), identity(n), 1, n, TG_DOUBLE);
    assert_equal(result_of(unrelated), constant(2, 2, 5));
}
END_TEST

START_TEST(a_matrix_may_end_while_its_call_waits_behind_a_paused_one)
{
    const view A = new_in(HOST_MEMORY, TG_DOUBLE, SMALL_ORDER, SMALL_ORDER);
    tg_matrix source;
    assert_ok(tg_create(context, &source, TG_DOUBLE, SMALL_ORDER, SMALL_ORDER));
    side_call first = {context, use(A)}, second = {scratch_context(), source, A.handle};
    fill_behind_gate(context, A.handle, 1);
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, polar_in_place, &first);
    const bool has_begun = reaches(&first.has_begun, 1);
    sleep_seconds(0.2);
    pthread_create(&threads[1], NULL, copy_in_other_tiles, &second);
    sleep_seconds(0.2);
    const bool is_ready = tg_ready(A.handle);
    const tg_status freed = tg_free(&source);
    open_gate();
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    ck_assert(has_begun && !is_ready && !freed && !first.status);
    assert_status(second.status, TG_INVALID_ARGUMENT);
    assert_polar(TG_DOUBLE, constant(SMALL_ORDER, SMALL_ORDER, 1), result_of(A), (dense){0});
}
END_TEST

START_TEST(polar_refuses_bad_arguments)
{
    const view M = new_matrix(TG_DOUBLE, 6, 20);
    const tg_matrix a = tg_block(use(M), 0, 0, 6, 4), u = tg_block(M.handle, 0, 4, 6, 4);
    const tg_matrix h = tg_block(M.handle, 0, 8, 4, 4), report = tg_block(M.handle, 0, 19, 4, 1);
    assert_error(tg_polar(context, NAN, a, u, h, TG_NONE), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_polar(context, 0, use(new_matrix(TG_BFLOAT16, 6, 4)), u, h, TG_NONE), TG_UNSUPPORTED, -2);
    assert_error(tg_polar(context, 0, a, TG_NONE, h, TG_NONE), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_polar(context, 0, a, tg_upper(u), h, TG_NONE), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_polar(context, 0, a, tg_block(M.handle, 0, 1, 6, 4), h, TG_NONE), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_polar(context, 0, a, h, TG_NONE, TG_NONE), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_polar(context, 0, a, u, tg_block(a, 0, 0, 4, 4), TG_NONE), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_polar(context, 0, a, u, tg_block(h, 0, 0, 4, 3), TG_NONE), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_polar(context, 0, a, u, h, report), TG_INVALID_ARGUMENT, -5);
    assert_contains(tg_last_error()->message, "is 4 x 1, but must be a column of at most 3");
    assert_untouched(M);
}
END_TEST

void add_polar_tests(Suite *svd)
{
    add_loop_test(svd, polar_over_views, TYPE_COUNT);
    add_loop_test(svd, polar_factors_of_hard_matrices, TYPE_COUNT);
    add_loop_test(svd, the_report_has_the_condition_of_r, 4);
    add_loop_test(svd, a_perturbation_is_added_to_the_diagonal, 3);
    add_loop_test(svd, an_oblong_matrix_is_perturbed_in_its_r, 2);
    add_loop_test(svd, polar_failures_follow_the_data, 2);
    if (!this_launch && current_placement()->workers == CORES_ONLY) {
        add_test(svd, a_paused_call_holds_up_only_its_own_matrices);
        add_test(svd, a_matrix_may_end_while_its_call_waits_behind_a_paused_one);
    }
    add_test(svd, polar_refuses_bad_arguments);
    add_loop_test(svd, a_gap_in_the_singular_values_costs_no_second_try, 4);
}

/* A factor's failure and lifetime, in threads and in dry runs. */
#include "tegula/dry_run.h"
#include "tests/factors/factored.h"
#include "tests/support/ranks.h"
#include "tests/support/suite_parts.h"

#include <pthread.h>
#include <string.h>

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

void add_factor_lifetime_tests(Suite *factors)
{
    add_loop_test(factors, a_failure_stays_and_is_inherited, METHOD_COUNT * 2);
    add_loop_test(factors, a_factor_inherits_the_failure_of_its_matrix, METHOD_COUNT);
    add_test(factors, bad_arguments_are_refused);
    add_loop_test(factors, the_matrix_is_needed_only_in_place, METHOD_COUNT * 2);
    add_loop_test(factors, a_dry_run_counts_the_tasks_and_changes_nothing, METHOD_COUNT * 2);
    if (this_launch)
        return;
    add_loop_test(factors, threads_share_a_factor_without_cutting_it_anew, METHOD_COUNT * 2);
    add_loop_test(factors, a_small_factor_does_not_cut_many_right_hand_sides_into_crumbs, METHOD_COUNT);
    if (current_placement()->workers != CORES_ONLY)
        return;
    add_loop_test(factors, nothing_waits_and_a_factor_is_freed_in_flight, METHOD_COUNT * 2);
    add_loop_test(factors, a_solve_passes_an_earlier_one_that_is_held_up, METHOD_COUNT);
    add_loop_test(factors, a_factor_outlives_a_restart, METHOD_COUNT);
}

/* A dry run leaves real work alone, and refuses what needs elements. */
#include "tests/dry/dry_runs.h"
#include "tests/support/problems.h"
#include "tests/support/suite_parts.h"

#include <pthread.h>
#include <stdlib.h>

/* ---- What it leaves alone ---- */

static void collect_line(tg_log_kind kind, const char *message, void *lines)
{
    (void)kind;
    (void)fprintf(lines, "%s\n", message);
}

START_TEST(tilings_and_failures_stay)
{
    const view A = failing_at(context, 7);
    assert_error(tg_check(A.handle), TG_NOT_POSITIVE_DEFINITE, 7);
    cut_plainly(SMALL_TILE + 1);
    assert_ok(tg_dry_run_begin(context, NULL));
    assert_ok(tg_laset(context, 0, 1, A.handle));
    assert_ok(tg_potrf(context, tg_lower(A.handle)));
    ck_assert_int_eq(ended().tile, SMALL_TILE + 1);
    assert_error(tg_check(A.handle), TG_NOT_POSITIVE_DEFINITE, 7);

    FILE *lines = scratch_file();
    listen_to_log("hints", collect_line, lines);
    assert_ok(tg_potrf(context, tg_lower(A.handle)));
    assert_contains(contents_of(lines), scratch_text("from tiles of %d to tiles of %d", SMALL_TILE, SMALL_TILE + 1));
}
END_TEST

START_TEST(pending_work_goes_on)
{
    cut_plainly(SMALL_TILE);
    const view A = new_in(HOST_MEMORY, TG_DOUBLE, SMALL_ORDER, SMALL_ORDER);
    fill_behind_gate(context, use(A), 3);
    const double progress = tg_progress(context);
    assert_ok(tg_dry_run_begin(context, NULL));
    cut_plainly(SMALL_TILE + 1);
    assert_ok(tg_potrf(context, tg_lower(A.handle)));
    assert_ok(tg_after_stream(context, NULL));
    ck_assert_double_eq(tg_progress(context), progress);
    ck_assert(!tg_ready(A.handle));
    open_gate();
    assert_ok(tg_wait(context));
    assert_equal(result_of(A), constant(SMALL_ORDER, SMALL_ORDER, 3));
    assert_ok(tg_finalize());
    assert_ok(tg_potrf(context, tg_lower(A.handle)));
    ck_assert_int_eq(ended().calls, 2);
}
END_TEST

typedef struct {
    tg_matrix A;
    _Atomic int runs, refusals;
    _Atomic bool stops;
} asker;

/* The last dry run is left for the end of the thread to free. */
static void *keep_asking(void *arg)
{
    asker *a = arg;
    for (tg_plan plan; !tg_dry_run_begin(NULL, NULL) && !a->stops; a->runs++)
        a->refusals += tg_set(NULL, "tile", a->runs % 2 ? "5" : "7") || tg_getrf(NULL, a->A, TG_NONE) ||
                       tg_dry_run_end(NULL, &plan) || plan.tasks == 0;
    return NULL;
}

START_TEST(other_threads_carry_on)
{
    cut_plainly(TILE);
    const linear_system system = new_system(_i ? CREATED_MEMORY : HOST_MEMORY, N);
    asker a = {system.A.of->handle};
    use(system.A), use(system.B);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_asking, &a), 0);
    const bool was_asking = reaches(&a.runs, 1);
    const bool failed = tg_potrf(context, system.A.handle) || !reaches(&a.runs, a.runs + 2) ||
                        tg_potrs(context, system.A.handle, system.B.handle) || tg_wait(context);
    a.stops = true;
    pthread_join(thread, NULL);
    ck_assert(was_asking && !failed && a.refusals == 0);
    assert_solution(TG_DOUBLE, system.a, result_of(system.B), system.b);
}
END_TEST

/* ---- Hollow matrices ---- */

static void never_called(tg_status status, void *arg)
{
    (void)status, (void)arg;
    abort();
}

static void assert_refused_as_hollow(tg_status status)
{
    ck_assert_int_eq(status, TG_INVALID_ARGUMENT);
    assert_contains(tg_last_error()->message, "was created in a dry run");
}

START_TEST(hollow_matrices_serve_dry_runs_alone)
{
    tg_matrix made = {0};
    tg_scalar value = 0;
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_rows = 1 + _i}));
    const tg_matrix huge = created(TG_HALF, INT32_MAX, INT32_MAX), A = square(N);
    assert_refused_as_hollow(tg_sync(A));
    ended();
    assert_refused_as_hollow(tg_potrf(context, tg_lower(A)));
    assert_refused_as_hollow(tg_copy(context, square(N), A));
    assert_refused_as_hollow(tg_check(huge));
    assert_refused_as_hollow(tg_peek(A));
    assert_refused_as_hollow(tg_sync_stream(A, NULL));
    assert_refused_as_hollow(tg_then(A, never_called, NULL));
    assert_refused_as_hollow(tg_element(A, 0, 0, &value));
    assert_refused_as_hollow(tg_clone(context, &made, A));
    assert_refused_as_hollow(tg_create_like(context, &made, A, TG_DOUBLE, 1, 1));
    assert_refused_as_hollow(tg_write(context, A, scratch_text("%s/A.npy", scratch_folder())));
    ck_assert_ptr_null(made.storage);
    assert_ok(tg_finalize());

    describe("it lies on the grid of the next machine");
    cut_plainly(TILE);
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_cols = 3}));
    assert_ok(tg_gemm(context, 1, A, square(N), 0, square(N)));
    ck_assert_int_eq(ended().bytes_sent, 2 * SQUARE_BYTES);
}
END_TEST

START_TEST(matrices_may_be_freed_at_any_time)
{
    tg_context *other = NULL;
    tg_matrix real = {0}, hollow = {0}, again = {0};
    assert_ok(tg_context_create(&other));
    assert_ok(tg_create(other, &real, TG_DOUBLE, N, N));
    assert_ok(tg_dry_run_begin(other, NULL));
    assert_ok(tg_clone(other, &hollow, real));
    assert_error(tg_resize(other, &real, 1, 1), TG_UNSUPPORTED, -1);
    ck_assert_int_eq(real.rows, N);
    assert_ok(tg_resize(other, &hollow, N + 1, N));
    const tg_matrix stale = real;
    assert_ok(tg_free(&real));
    assert_ok(tg_create(other, &again, TG_FLOAT, 3, 3));
    assert_ok(tg_potrf(other, tg_lower(again)));
    assert_error(tg_laset(other, 0, 0, stale), TG_INVALID_ARGUMENT, -3);
    assert_ok(tg_free(&again));
    tg_context_free(other);
    assert_ok(tg_free(&hollow));
    ck_assert_ptr_null(hollow.storage);
}
END_TEST

/* ---- Refusals ---- */

START_TEST(begin_and_end_come_in_pairs)
{
    tg_plan plan = {.calls = -1};
    assert_error(tg_dry_run_end(context, &plan), TG_INVALID_ARGUMENT, 0);
    assert_contains(tg_last_error()->message, "not in a dry run");
    ck_assert_int_eq(plan.calls, -1);
    assert_ok(tg_dry_run_begin(context, NULL));
    assert_ok(tg_laset(context, 0, 0, square(1)));
    assert_error(tg_dry_run_begin(context, NULL), TG_INVALID_ARGUMENT, 0);
    assert_contains(tg_last_error()->message, "in a dry run already");
    assert_error(tg_dry_run_end(context, NULL), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_potrf(context, square(N)), TG_INVALID_ARGUMENT, -1);
    plan = ended();
    ck_assert(plan.calls == 1 && plan.tasks == 1);
}
END_TEST

START_TEST(bad_machines_are_refused)
{
    tg_hardware stopped = *h100();
    stopped.clock = -1;
    const struct {
        tg_machine machine;
        const char *message;
    } cases[] = {{{.gpu = &stopped}, "faulty gpu: its clock"},
                 {{.cpu = &(tg_hardware){.is_cpu = true}}, "faulty cpu"},
                 {{.cpu = h100()}, "a GPU as its cpu"},
                 {{.gpu = cores(1)}, "CPU cores as its gpu"},
                 {{.gpu = h100(), .gpus = -1}, "valid values: 0 to"},
                 {{.gpus = 2}, "its gpu is NULL"},
                 {{.grid_rows = -1}, "a grid of -1 x 0"},
                 {{.grid_rows = INT32_MAX, .grid_cols = INT32_MAX}, "at most 16384 ranks"},
                 {{.reserved[7] = 1}, "reserved"}};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_error(tg_dry_run_begin(context, &cases[i].machine), TG_INVALID_ARGUMENT, -1);
        assert_contains(tg_last_error()->message, cases[i].message);
    }
    assert_solver_works();
}
END_TEST

START_TEST(what_needs_elements_is_refused)
{
    tg_matrix A = wrapped(TG_DOUBLE, 2), read = {0};
    const char *path = scratch_text("%s/A.npy", scratch_folder());
    tg_scalar value = 5;
    tg_plan plan;
    assert_ok(tg_dry_run_begin(NULL, NULL));
    const tg_status of_element = tg_element(A, 0, 0, &value);
    assert_ok(tg_dry_run_end(NULL, &plan));
    ck_assert(of_element == TG_UNSUPPORTED && value == 5 && plan.calls == 0);

    assert_ok(tg_write(context, A, path));
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_rows = 2}));
    assert_error(tg_write(context, A, path), TG_UNSUPPORTED, 0);
    assert_error(tg_read(context, &read, TG_DENSE, path), TG_UNSUPPORTED, 0);
    assert_contains(tg_last_error()->message, "in a dry run");
    assert_ok(tg_element(A, 0, 0, &value));
    assert_error(tg_copy(context, A, square(2)), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "only matrices created in a dry run lie on its machine's grid");
}
END_TEST

START_TEST(a_plan_that_would_take_hours_is_refused)
{
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_rows = 1 + 3 * _i}));
    use_tile(100);
    const tg_matrix A = square(200000);
    assert_error(tg_potrf(context, tg_lower(A)), TG_UNSUPPORTED, 0);
    assert_contains(tg_last_error()->message, "about 1.3e+09 tasks");
    assert_error(tg_gemm(context, 1, A, A, 0, square(200000)), TG_UNSUPPORTED, 0);
    use_tile(0);
    const tg_matrix largest = created(TG_FLOAT, 1 << 30, 1 << 30);
    assert_error(tg_getrf(context, largest, TG_NONE), TG_UNSUPPORTED, 0);
    assert_error(tg_laset(context, 0, 0, largest), TG_OUT_OF_MEMORY, 0);
    assert_contains(tg_last_error()->message, "too many to keep track of");
    ck_assert_int_eq(ended().tasks, 0);
}
END_TEST

/* Each of its 10^12 tasks would be dropped, one by one. */
START_TEST(a_refused_real_call_skips_its_loop_nest)
{
    enum { ORDER = 20000 };
    tg_matrix A = {0};
    double never_touched = 0;
    use_tile(1);
    assert_ok(tg_wrap(context, &A, TG_DOUBLE, ORDER, ORDER, &never_touched, ORDER));
    assert_error(tg_potrf(context, tg_lower(A)), TG_OUT_OF_MEMORY, 0);
    assert_ok(tg_free(&A));
}
END_TEST

void add_isolation_tests(Suite *dry_run)
{
    add_test(dry_run, tilings_and_failures_stay);
    add_test(dry_run, pending_work_goes_on);
    add_loop_test(dry_run, other_threads_carry_on, 2);
    add_loop_test(dry_run, hollow_matrices_serve_dry_runs_alone, 2);
    add_test(dry_run, matrices_may_be_freed_at_any_time);
    add_test(dry_run, begin_and_end_come_in_pairs);
    add_test(dry_run, bad_machines_are_refused);
    add_test(dry_run, what_needs_elements_is_refused);
    add_loop_test(dry_run, a_plan_that_would_take_hours_is_refused, 2);
    add_test(dry_run, a_refused_real_call_skips_its_loop_nest);
}

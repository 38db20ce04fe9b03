/* Waiting, callbacks, and the lifetimes of matrices and contexts. */
#include "tests/support/problems.h"

#include <pthread.h>
#include <string.h>

enum { N = SMALL_ORDER };

static const double MOMENT = 0.03;

/* Static, because a callback may outlive a test that fails. */
static struct {
    _Atomic int calls, running, most_running;
    tg_status status, nested_status;
    int64_t info;
    double first_element;
    pthread_t thread;
    tg_matrix matrix;
} noted;

static void forget_callbacks(void)
{
    noted.calls = noted.running = noted.most_running = 0;
}

static view host_matrix(void)
{
    forget_callbacks();
    use_tile(SMALL_TILE);
    return new_padded(TG_DOUBLE, N, N, HOST_MEMORY, 0, N);
}

static double *elements_of(view A)
{
    return A.of->host;
}

static void note_callback(tg_status status, void *elements)
{
    noted.status = status;
    noted.info = tg_last_error()->info;
    noted.first_element = elements ? *(double *)elements : 0;
    noted.thread = pthread_self();
    noted.calls++;
}

static void *open_gate_soon(void *unused)
{
    sleep_seconds(MOMENT);
    open_gate();
    return unused;
}

static void open_gate_in_a_moment(void)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, open_gate_soon, NULL), 0);
    pthread_detach(thread);
}

START_TEST(calls_return_before_their_tasks_run)
{
    view A = host_matrix(), B = host_matrix();
    tg_matrix unrelated = use(host_matrix());
    fill_behind_gate(context, use(A), 2);
    assert_ok(tg_gemm(context, 1, A.handle, A.handle, 0, use(B)));
    ck_assert(!tg_ready(A.handle) && !tg_ready(B.handle));
    ck_assert(tg_ready(unrelated) && tg_ready((tg_matrix){0}));
    assert_ok(tg_check(unrelated));
    assert_ok(tg_wait(scratch_context()));
    open_gate();
    while (!tg_ready(B.handle))
        sleep_seconds(1e-4);
    for (int e = 0; e < N * N; e++)
        ck_assert(elements_of(B)[e] == 4 * N);
}
END_TEST

START_TEST(peek_makes_the_memory_readable)
{
    view A = host_matrix();
    for (int round = 1; round <= 3; round++) {
        assert_ok(tg_laset(context, round, round, use(A)));
        assert_ok(tg_peek(A.handle));
        ck_assert(elements_of(A)[0] == round && elements_of(A)[N * N - 1] == round);
    }
}
END_TEST

START_TEST(sync_waits_for_readers_and_hands_the_memory_back)
{
    view A = host_matrix(), B = host_matrix();
    fill(A, constant(N, N, 1));
    fill_behind_gate(context, use(B), 2);
    assert_ok(tg_gemm(context, 1, use(A), A.handle, 1, B.handle));
    open_gate_in_a_moment();
    assert_ok(tg_sync(tg_block(A.handle, 0, 0, 1, 1)));
    for (int e = 0; e < N * N; e++)
        elements_of(A)[e] = 3;
    assert_ok(tg_gemm(context, 1, A.handle, A.handle, 1, B.handle));
    assert_equal(result_of(B), constant(N, N, 2 + N + 9 * N));
}
END_TEST

START_TEST(wait_counts_finished_tasks_of_its_own_context)
{
    view A = host_matrix();
    tg_context *other = scratch_context();
    fill_behind_gate(other, use(A), 2);
    ck_assert_int_eq(tg_count(other, TG_TASKS_ON_CPU), 0);
    open_gate_in_a_moment();
    assert_ok(tg_wait(other));
    ck_assert_int_gt(tg_count(other, TG_TASKS_ON_CPU), 0);
    ck_assert_int_eq(tg_count(context, TG_TASKS_ON_CPU) + tg_count(context, TG_TASKS_ON_GPU), 0);
}
END_TEST

START_TEST(calls_outlive_their_context)
{
    view A = host_matrix();
    tg_context *brief = NULL;
    assert_ok(tg_context_create(&brief));
    fill_behind_gate(brief, use(A), -2);
    assert_ok(tg_potrf(brief, tg_lower(A.handle)));
    tg_context_free(brief);
    tg_context_free(NULL);
    ck_assert(!tg_ready(A.handle));
    open_gate();
    assert_error(tg_sync(A.handle), TG_NOT_POSITIVE_DEFINITE, 1);
    ck_assert(elements_of(A)[N * N - N] == -2);
}
END_TEST

START_TEST(generator_argument_is_copied_or_passed_on)
{
    view A = host_matrix(), B = host_matrix(), C = host_matrix();
    dense values = random_dense(TG_DOUBLE, N, N);
    tg_generator copied = generator_of(TG_DOUBLE, values), passed_on = generator_of(TG_DOUBLE, values);
    tg_generator replacement = generator_of(TG_DOUBLE, constant(N, N, 5));
    passed_on.arg_size = 0;
    fill_behind_gate(context, use(A), 0);
    copied.by_row = passed_on.by_row = &A.handle;
    assert_ok(tg_generate(context, &copied, use(B)));
    assert_ok(tg_generate(context, &passed_on, use(C)));
    memcpy((void *)copied.arg, replacement.arg, replacement.arg_size);
    memcpy((void *)passed_on.arg, replacement.arg, replacement.arg_size);
    open_gate();
    assert_equal(result_of(B), values);
    assert_equal(result_of(C), constant(N, N, 5));
}
END_TEST

START_TEST(then_runs_once_when_the_memory_is_readable)
{
    view A = host_matrix(), B = host_matrix();
    fill_behind_gate(context, use(A), 2);
    assert_ok(tg_gemm(context, 1, A.handle, A.handle, 0, use(B)));
    assert_ok(tg_then(B.handle, note_callback, elements_of(B)));
    sleep_seconds(MOMENT);
    ck_assert_int_eq(noted.calls, 0);
    open_gate();
    ck_assert(reaches(&noted.calls, 1));
    assert_ok(noted.status);
    ck_assert(noted.first_element == 4 * N);
    ck_assert(!pthread_equal(noted.thread, pthread_self()));
    assert_ok(tg_sync(B.handle));
    ck_assert_int_eq(noted.calls, 1);
}
END_TEST

START_TEST(then_on_a_matrix_with_nothing_pending)
{
    assert_ok(tg_then(use(host_matrix()), note_callback, NULL));
    ck_assert(reaches(&noted.calls, 1));
    assert_ok(noted.status);
    ck_assert(!pthread_equal(noted.thread, pthread_self()));
}
END_TEST

START_TEST(then_reports_a_failure)
{
    forget_callbacks();
    assert_ok(tg_then(failing_at(context, 6).handle, note_callback, NULL));
    ck_assert(reaches(&noted.calls, 1));
    assert_status(noted.status, TG_NOT_POSITIVE_DEFINITE);
    ck_assert_int_eq(noted.info, 6);
    assert_ok(tg_wait(context));
}
END_TEST

static void linger(tg_status status, void *unused)
{
    (void)status, (void)unused;
    int running = ++noted.running;
    if (running > noted.most_running)
        noted.most_running = running;
    sleep_seconds(1e-3);
    noted.running--;
    noted.calls++;
}

START_TEST(callbacks_run_one_at_a_time)
{
    enum { CALLBACKS = 18 };
    tg_matrix A = use(host_matrix());
    fill_behind_gate(context, A, 1);
    for (int64_t c = 0; c < CALLBACKS; c++)
        assert_ok(tg_then(tg_block(A, c % 3 * SMALL_TILE, c / 6 * SMALL_TILE, 1, 1), linger, NULL));
    open_gate();
    ck_assert(reaches(&noted.calls, CALLBACKS));
    ck_assert_int_eq(noted.most_running, 1);
}
END_TEST

static void compute_and_wait(tg_status status, void *elements)
{
    noted.nested_status = tg_finalize();
    if (status || tg_laset(NULL, 9, 9, noted.matrix) || tg_sync(noted.matrix) ||
        tg_then(noted.matrix, note_callback, elements))
        note_callback(tg_last_error()->status, NULL);
}

START_TEST(callbacks_may_call_the_library_but_not_finalize)
{
    view A = host_matrix();
    noted.matrix = use(A);
    assert_ok(tg_laset(context, 1, 1, A.handle));
    assert_ok(tg_then(A.handle, compute_and_wait, elements_of(A)));
    ck_assert(reaches(&noted.calls, 1));
    assert_ok(noted.status);
    ck_assert(noted.first_element == 9);
    assert_status(noted.nested_status, TG_UNSUPPORTED);
}
END_TEST

static void poison_memory(void *elements)
{
    for (int e = 0; e < N * N; e++)
        ((double *)elements)[e] = NAN;
    note_callback(TG_OK, NULL);
}

START_TEST(adopted_memory_is_released_after_its_last_task)
{
    view A = host_matrix(), B = host_matrix();
    assert_ok(tg_adopt(use(A), poison_memory, elements_of(A)));
    fill_behind_gate(context, A.handle, 2);
    assert_ok(tg_gemm(context, 1, A.handle, A.handle, 0, use(B)));
    assert_ok(tg_free(&A.of->handle));
    sleep_seconds(MOMENT);
    ck_assert_int_eq(noted.calls, 0);
    open_gate();
    ck_assert(reaches(&noted.calls, 1));
    ck_assert(!pthread_equal(noted.thread, pthread_self()));
    assert_equal(result_of(B), constant(N, N, 4 * N));
}
END_TEST

START_TEST(adopted_memory_is_released_though_never_used)
{
    view A = host_matrix();
    assert_ok(tg_adopt(A.handle, poison_memory, elements_of(A)));
    ck_assert_int_eq(noted.calls, 0);
    assert_ok(tg_free(&A.of->handle));
    ck_assert(reaches(&noted.calls, 1));
}
END_TEST

START_TEST(freeing_a_created_matrix_does_not_wait)
{
    view B = host_matrix();
    tg_matrix A;
    assert_ok(tg_create(context, &A, TG_DOUBLE, N, N));
    fill_behind_gate(context, A, 2);
    assert_ok(tg_copy(context, A, use(B)));
    assert_ok(tg_free(&A));
    ck_assert(!A.storage && A.rows == 0 && A.cols == 0);
    assert_ok(tg_free(&A));
    ck_assert(!tg_ready(B.handle));
    open_gate();
    assert_equal(result_of(B), constant(N, N, 2));
}
END_TEST

START_TEST(freeing_a_wrap_brings_its_values_home)
{
    view A = host_matrix();
    fill_behind_gate(context, use(A), 2);
    open_gate_in_a_moment();
    assert_ok(tg_free(&A.of->handle));
    for (int e = 0; e < N * N; e++)
        ck_assert(elements_of(A)[e] == 2);
}
END_TEST

Suite *futures_suite(void)
{
    Suite *suite = suite_create("futures");
    add_test(suite, calls_return_before_their_tasks_run);
    add_test(suite, peek_makes_the_memory_readable);
    add_test(suite, sync_waits_for_readers_and_hands_the_memory_back);
    add_test(suite, wait_counts_finished_tasks_of_its_own_context);
    add_test(suite, calls_outlive_their_context);
    add_test(suite, generator_argument_is_copied_or_passed_on);
    add_test(suite, then_runs_once_when_the_memory_is_readable);
    add_test(suite, then_on_a_matrix_with_nothing_pending);
    add_test(suite, then_reports_a_failure);
    add_test(suite, callbacks_run_one_at_a_time);
    add_test(suite, callbacks_may_call_the_library_but_not_finalize);
    add_test(suite, adopted_memory_is_released_after_its_last_task);
    add_test(suite, adopted_memory_is_released_though_never_used);
    add_test(suite, freeing_a_created_matrix_does_not_wait);
    add_test(suite, freeing_a_wrap_brings_its_values_home);
    return suite;
}

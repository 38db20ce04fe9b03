/* A process that exits with work in flight ends with its own status, and without a word. */
#include "endings.h"
#include "promises.h"
#include "tests/support/model.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { STATUS = 7, WRONG_STATUS = 8 };

static tg_matrix A;
static _Atomic int rounds, callbacks;
static pthread_t submitter;
static const tg_device_info *gpu;

static tg_status submit_round(void)
{
    rounds++;
    const tg_status status = tg_laset(context, 1, (double)A.rows, A);
    return status ? status : tg_potrf(context, tg_lower(A));
}

static void *submit_until_refused(void *unused)
{
    while (submit_round() == TG_OK)
        continue;
    return unused;
}

static void start_submitter(void)
{
    ck_assert_int_eq(pthread_create(&submitter, NULL, submit_until_refused, NULL), 0);
    ck_assert(reaches(&rounds, 3));
}

static void count_callback(tg_status status, void *unused)
{
    (void)unused;
    tg_scalar value = 0;
    callbacks += status == TG_OK && tg_element(A, 0, 0, &value) == TG_OK;
}

static void exit_with_a_callback_pending(void)
{
    assert_ok(tg_then(A, count_callback, NULL));
    exit(STATUS);
}

/* CUDA has shut down by now. */
static void check_callback_and_go_on(void)
{
    const tg_status expected = gpu ? TG_UNSUPPORTED : TG_OK;
    if (callbacks != 1 || submit_round() != expected || tg_free(&A) != expected || tg_finalize() != expected)
        _exit(WRONG_STATUS);
}

static void exit_beside_a_submitter(void)
{
    start_submitter();
    exit(STATUS);
}

static void join_submitter(void)
{
    pthread_join(submitter, NULL);
}

static void *exit_soon(void *unused)
{
    (void)reaches(&rounds, 3);
    exit(STATUS);
    return unused;
}

static void exit_on_another_thread(void)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, exit_soon, NULL), 0);
    submit_until_refused(NULL);
}

static void call_exit(tg_status status, void *unused)
{
    (void)status;
    exit_soon(unused);
}

static void exit_in_a_callback(void)
{
    assert_ok(tg_then(A, call_exit, NULL));
    submit_until_refused(NULL);
}

static void call_back_again(tg_status status, void *unused)
{
    if (status == TG_OK && submit_round() == TG_OK)
        (void)tg_then(A, call_back_again, unused);
}

static void exit_beside_endless_callbacks(void)
{
    assert_ok(tg_then(A, call_back_again, NULL));
    exit_soon(NULL);
}

static void exit_for_first_tile(const tg_tile *tile, const void *unused)
{
    (void)unused;
    if (tile->row == 0 && tile->col == 0)
        exit(STATUS);
}

static void exit_in_a_task(void)
{
    assert_ok(tg_generate(context, &(tg_generator){.cpu = exit_for_first_tile}, A));
    submit_until_refused(NULL);
    pause();
}

static void exit_on_signal(int number)
{
    (void)number;
    exit(STATUS); /* NOLINT(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c): careless programs do */
}

static void raise_signal(tg_log_kind kind, const char *message, void *unused)
{
    (void)kind, (void)message, (void)unused;
    (void)raise(SIGUSR1);
}

static void exit_in_a_call(void)
{
    (void)signal(SIGUSR1, exit_on_signal);
    listen_to_log("calls", raise_signal, NULL);
    submit_until_refused(NULL);
}

static void signal_the_submitter(const tg_tile *tile, const void *unused)
{
    (void)unused;
    if (tile->row != 0 || tile->col != 0 || !reaches(&callbacks, 1))
        return;
    sleep_seconds(0.5);
    pthread_kill(submitter, SIGUSR1);
    sleep_seconds(0.1);
}

static void exit_in_a_wait(void)
{
    (void)signal(SIGUSR1, exit_on_signal);
    submitter = pthread_self();
    assert_ok(tg_generate(context, &(tg_generator){.cpu = signal_the_submitter}, A));
    for (int round = 0; round < 5; round++)
        assert_ok(submit_round());
    callbacks++;
    (void)tg_wait(context);
}

static void check_refusal(void)
{
    if (tg_free(&A) != TG_UNSUPPORTED || tg_finalize() != TG_UNSUPPORTED)
        _exit(WRONG_STATUS);
}

static const struct {
    const char *name;
    void (*run)(void);
    void (*after_tegulas_handler)(void);
} cases[] = {{"with a callback pending", exit_with_a_callback_pending, check_callback_and_go_on},
             {"beside a thread that submits", exit_beside_a_submitter},
             {"and wait for that thread", exit_beside_a_submitter, join_submitter},
             {"on another thread", exit_on_another_thread},
             {"in a callback", exit_in_a_callback},
             {"beside endless callbacks", exit_beside_endless_callbacks},
             {"in a task", exit_in_a_task, check_refusal},
             {"in a call", exit_in_a_call, check_refusal},
             {"in a wait", exit_in_a_wait, check_refusal}};

static void run_the_case(void)
{
    if (cases[case_number()].after_tegulas_handler)
        ck_assert_int_eq(atexit(cases[case_number()].after_tegulas_handler), 0);
    assert_ok(tg_device(1, &gpu));
    const int64_t tile = gpu ? 512 : 50;
    use_tile(tile);
    assert_ok(tg_create(context, &A, TG_DOUBLE, 10 * tile, 10 * tile));
    assert_ok(submit_round());
    cases[case_number()].run();
    ck_abort_msg("the process has gone on");
}

START_TEST(a_process_may_exit_with_work_in_flight)
{
    if (is_fresh_process)
        run_the_case();
    set_variable("TEGULA_STREAMS", "2");
    for (int i = 0; i < COUNT(cases); i++) {
        describe("exit %s", cases[i].name);
        const program_result result = run_case(i, 0, may_use_gpu() ? "TEGULA_CORES=0" : "TEGULA_GPUS=0");
        ck_assert_msg(result.status == STATUS && !*result.out && !*result.err,
                      "exit status %d, after printing:\n%.900s%.900s", result.status, result.out, result.err);
    }
}
END_TEST

Suite *exit_suite(void)
{
    Suite *suite = suite_create("exit");
    add_test(suite, a_process_may_exit_with_work_in_flight);
    return suite;
}

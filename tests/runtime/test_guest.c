/* The library leaves the application's process as it found it. A fresh process passes only if it prints nothing. */
#include "tests/support/files.h"
#include "tests/support/problems.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <starpu.h>
#include <stdlib.h>
#include <string.h>

START_TEST(idle_workers_use_no_cpu_time)
{
    assert_idle_workers_rest();
}
END_TEST

START_TEST(blas_threads_are_restored_once_idle)
{
    int (*get_threads)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "openblas_get_num_threads");
    void (*set_threads)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
    if (!get_threads || !set_threads)
        SKIP("the BLAS is not OpenBLAS");
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0"));
    for (int wanted = 2; wanted <= 3; wanted++) {
        set_threads(wanted);
        int before = get_threads();
        assert_solver_works();
        assert_ok(tg_wait(context));
        for (int waited = 0; waited < 500 && get_threads() != before; waited++)
            sleep_seconds(0.01);
        ck_assert_int_eq(get_threads(), before);
    }
}
END_TEST

static void read_handlers(void (*handlers[NSIG])(int))
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        handlers[number] = sigaction(number, NULL, &action) == 0 ? action.sa_handler : NULL;
    }
}

START_TEST(signal_handlers_and_cpu_mask_stay_as_they_were)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0"));
    void (*before[NSIG])(int), (*after[NSIG])(int);
    cpu_set_t mask_before, mask_after;
    read_handlers(before);
    ck_assert_int_eq(sched_getaffinity(0, sizeof mask_before, &mask_before), 0);
    assert_solver_works();
    read_handlers(after);
    ck_assert_int_eq(sched_getaffinity(0, sizeof mask_after, &mask_after), 0);
    for (int number = 1; number < NSIG; number++)
        ck_assert_msg(before[number] == after[number], "signal %d has a new handler", number);
    ck_assert(CPU_EQUAL(&mask_before, &mask_after));
}
END_TEST

static _Atomic bool keeps_reading;

static void *read_variable(void *name)
{
    while (keeps_reading) {
        const char *value = getenv(name);
        if (!value || strcmp(value, "kept") != 0)
            return name;
    }
    return NULL;
}

START_TEST(another_thread_may_read_the_environment_while_workers_start)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0"));
    for (int start = 0; start < 100; start++) {
        /* This puts the environment on the heap, where a further variable may move it. */
        char *name = scratch_text("APPLICATION_%d", start);
        ck_assert_int_eq(setenv(name, "kept", 1), 0);
        pthread_t reader;
        keeps_reading = true;
        ck_assert_int_eq(pthread_create(&reader, NULL, read_variable, name), 0);
        const tg_device_info *device = NULL;
        assert_ok(tg_device(0, &device));
        assert_ok(tg_finalize());
        keeps_reading = false;
        void *misread = NULL;
        pthread_join(reader, &misread);
        ck_assert_ptr_null(misread);
        ck_assert_ptr_null(getenv("STARPU_SCHED"));
    }
}
END_TEST

static void restore_mask(void *mask)
{
    (void)sched_setaffinity(0, sizeof(cpu_set_t), mask);
}

/* The last, since a library that ignores the mask binds its first worker to the first. */
static void keep_to_last_cpu(void)
{
    cpu_set_t *original = scratch(sizeof *original), narrow;
    ck_assert_int_eq(sched_getaffinity(0, sizeof *original, original), 0);
    at_test_end(restore_mask, original);
    int last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, original))
        last--;
    CPU_ZERO(&narrow);
    CPU_SET(last, &narrow);
    ck_assert_int_eq(sched_setaffinity(0, sizeof narrow, &narrow), 0);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

START_TEST(workers_keep_to_the_launchers_cpu_mask)
{
    keep_to_last_cpu();
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0", "TEGULA_CORES", "STARPU_NCPU"));
    cpu_set_t allowed, mask;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    assert_solver_works();
    const tg_device_info *host = NULL;
    assert_ok(tg_device(0, &host));
    ck_assert_int_eq(host->workers, 1);
    DIR *threads = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(threads);
    at_test_end(close_folder, threads);
    for (const struct dirent *thread = readdir(threads); thread; thread = readdir(threads))
        if (sched_getaffinity((pid_t)strtol(thread->d_name, NULL, 10), sizeof mask, &mask) == 0)
            ck_assert_msg(CPU_EQUAL(&mask, &allowed), "thread %s has left the mask", thread->d_name);
}
END_TEST

static void set_flag(void *buffers[], void *flag)
{
    (void)buffers;
    *(_Atomic int *)flag = 1;
}

static void assert_own_task_runs(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {set_flag}};
    _Atomic int *has_run = scratch(sizeof *has_run);
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = (void *)has_run;
    ck_assert_int_eq(starpu_task_submit(task), 0);
    ck_assert(reaches(has_run, 1));
}

#define CONTINUE_WITH_OWN_STARPU()                                                          \
    CONTINUE_IN_FRESH_PROCESS(STRINGS("STARPU_SILENT=1", "STARPU_NCPU=2", "STARPU_NCUDA=0", \
                                      scratch_text("STARPU_HOME=%s", scratch_folder())));   \
    ck_assert_int_eq(starpu_init(NULL), 0)

/* A chain of light calls, which a StarPU of our own would run as trains, with loops that idle cores share. */
static void assert_sparse_calls_work(void)
{
    enum { N = 3, ROUNDS = 20 };
    static const int32_t offsets[] = {0, 1, 3, 5}, columns[] = {0, 0, 1, 1, 2};
    static double values[] = {2, 1, 2, 1, 2};
    const tg_pattern pattern = {TG_CSR, TG_INT32, .entries = COUNT(values), .offsets = offsets, .col_indices = columns};
    tg_matrix *S = scratch_matrix();
    assert_ok(tg_wrap_sparse(context, S, TG_DOUBLE, N, N, &pattern, values));
    const view x = new_holding(TG_DOUBLE, constant(N, 1, 1)), y = new_in(CREATED_MEMORY, TG_DOUBLE, N, 1);
    for (int round = 0; round < ROUNDS; round++) {
        assert_ok(tg_spmv(context, 2, *S, use(x), 0, use(y), use(y)));
        assert_ok(tg_spsm(context, 1, tg_lower(*S), use(y), use(x)));
    }
    starpu_task_wait_for_all();
    assert_equal(result_of(x), constant(N, 1, 1 << ROUNDS));
}

START_TEST(joins_the_applications_starpu)
{
    CONTINUE_WITH_OWN_STARPU();
    assert_solver_works();
    assert_sparse_calls_work();
    assert_ok(tg_wait(context));
    sleep_seconds(0.1);
    assert_own_task_runs();
    assert_ok(tg_finalize());
    ck_assert(starpu_is_initialized());
    assert_own_task_runs();
    starpu_shutdown();
}
END_TEST

START_TEST(the_application_may_stop_its_starpu_first)
{
    CONTINUE_WITH_OWN_STARPU();
    use_tile(SMALL_TILE);
    const linear_system system = new_system(CREATED_MEMORY, 60);
    assert_ok(tg_potrf(context, use(system.A)));
    starpu_shutdown();
    assert_sparse_calls_work();
    assert_ok(tg_finalize());
    ck_assert(!starpu_is_initialized());

    assert_ok(tg_set(NULL, "gpus", "0"));
    assert_ok(tg_potrs(context, use(system.A), use(system.B)));
    assert_solution(TG_DOUBLE, system.a, result_of(system.B), system.b);
    assert_idle_workers_rest();
    assert_ok(tg_finalize());
    ck_assert_int_eq(starpu_init(NULL), 0);
    assert_own_task_runs();
    starpu_shutdown();
}
END_TEST

START_TEST(first_run_is_silent_even_when_calls_fail)
{
    CONTINUE_IN_FRESH_PROCESS(first_run_with("TEGULA_GPUS=0"));
    assert_solver_works();
    assert_status(tg_check(failing_at(context, 3).handle), TG_NOT_POSITIVE_DEFINITE);
    assert_status(tg_potrf(context, (tg_matrix){0}), TG_INVALID_ARGUMENT);
    assert_ok(tg_finalize());
}
END_TEST

Suite *guest_suite(void)
{
    Suite *suite = suite_create("guest");
    add_test(suite, idle_workers_use_no_cpu_time);
    add_test(suite, blas_threads_are_restored_once_idle);
    add_test(suite, signal_handlers_and_cpu_mask_stay_as_they_were);
    add_test(suite, another_thread_may_read_the_environment_while_workers_start);
    add_test(suite, workers_keep_to_the_launchers_cpu_mask);
    add_test(suite, joins_the_applications_starpu);
    add_test(suite, the_application_may_stop_its_starpu_first);
    add_test(suite, first_run_is_silent_even_when_calls_fail);
    return suite;
}

/* The library leaves the application's process as it found it. A fresh process passes only if it prints nothing. */
#include "problems.h"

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

START_TEST(joins_the_applications_starpu)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("STARPU_SILENT=1", "STARPU_NCPU=1", "STARPU_NCUDA=0",
                                      scratch_text("STARPU_HOME=%s", scratch_folder())));
    ck_assert_int_eq(starpu_init(NULL), 0);
    assert_solver_works();
    assert_ok(tg_wait(context));
    sleep_seconds(0.1);
    assert_own_task_runs();
    assert_ok(tg_finalize());
    ck_assert(starpu_is_initialized());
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

START_TEST(runs_without_a_home_to_write_in)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0", "HOME=/dev/null", "XDG_CACHE_HOME", "STARPU_HOME"));
    assert_solver_works();
}
END_TEST

START_TEST(process_may_end_with_calls_pending)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0"));
    tg_matrix A;
    use_tile(50);
    assert_ok(tg_create(context, &A, TG_DOUBLE, 1000, 1000));
    assert_ok(tg_laset(context, 1, 1000, A));
    assert_ok(tg_potrf(context, tg_lower(A)));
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
    add_test(suite, first_run_is_silent_even_when_calls_fail);
    add_test(suite, runs_without_a_home_to_write_in);
    add_test(suite, process_may_end_with_calls_pending);
    return suite;
}

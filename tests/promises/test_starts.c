/* Starting the workers: wherever the process can write, beside other processes, and again and again. */
#include "endings.h"
#include "promises.h"
#include "tests/support/problems.h"

#include <glob.h>
#include <linux/capability.h>
#include <malloc.h>
#include <starpu.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Calls visit, if given, for each path that matches. */
static int64_t for_paths(const char *pattern, void (*visit)(const char *path))
{
    glob_t found = {0};
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; visit && i < count; i++)
        visit(found.gl_pathv[i]);
    globfree(&found);
    return (int64_t)count;
}

/* Root writes anywhere until it has given up its capabilities. The threads that it starts later lack them too. */
static void obey_permissions(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3];
    ck_assert_int_eq(syscall(SYS_capget, &header, held), 0);
    held[0].effective &= ~(1U << CAP_DAC_OVERRIDE);
    held[0].permitted &= ~(1U << CAP_DAC_OVERRIDE);
    ck_assert_int_eq(syscall(SYS_capset, &header, held), 0);
}

START_TEST(the_home_may_be_missing_or_read_only)
{
    if (is_fresh_process) {
        obey_permissions();
        ck_assert_int_ne(mkdir(scratch_text("%s/new", getenv("TEGULA_TEST_READ_ONLY")), S_IRWXU), 0);
        assert_solver_works();
        return;
    }
    const char *read_only = scratch_folder(), *temporary = scratch_folder();
    ck_assert_int_eq(chmod(read_only, S_IRUSR | S_IXUSR), 0);
    set_variable("TEGULA_TEST_READ_ONLY", read_only);
    set_variable("TEGULA_GPUS", "0");
    set_variable("TMPDIR", temporary);
    const char *const variables[] = {"HOME", "XDG_CACHE_HOME", "STARPU_HOME", "STARPU_PERF_MODEL_DIR"};
    for (int i = 0; i < COUNT(variables); i++)
        set_variable(variables[i], NULL);
    ck_assert(passed_in_fresh_process(NULL));
    ck_assert(passed_in_fresh_process(STRINGS(scratch_text("HOME=%s/absent", read_only))));
    for (int i = 0; i < COUNT(variables); i++) {
        describe("%s", variables[i]);
        set_variable(variables[i], read_only);
        ck_assert(passed_in_fresh_process(NULL));
    }
    ck_assert_int_gt(for_paths(scratch_text("%s/tegula-*/bus/*", temporary), NULL), 0);
}
END_TEST

START_TEST(processes_may_start_at_once_on_an_empty_cache)
{
    static const char six_at_once[] =
        "for i in 1 2 3 4 5 6; do { \"$@\" || echo \"process $i ended with $?\"; } & done; wait";
    if (is_fresh_process) {
        assert_solver_works();
        return;
    }
    const char *const *test = command_for_this_test();
    const char *const choices[] = {NULL, scratch_text("STARPU_PERF_MODEL_DIR=%s/not/yet", scratch_folder())};
    set_variable("TEGULA_GPUS", "0");
    for (int i = 0; i < COUNT(choices); i++) {
        const program_result result = run_program(
            STRINGS("sh", "-c", six_at_once, "sh", test[0], test[1], test[2], test[3]), first_run_with(choices[i]));
        ck_assert_msg(result.status == 0 && !*result.out && !*result.err, "%.900s%.900s", result.out, result.err);
    }
}
END_TEST

static void empty_file(const char *path)
{
    ck_assert_int_eq(truncate(path, 0), 0);
}

START_TEST(a_start_that_was_cut_short_does_not_spoil_the_next)
{
    const char *folder = scratch_folder();
    stop_workers();
    set_variable("STARPU_PERF_MODEL_DIR", folder);
    assert_solver_works();
    stop_workers();
    ck_assert_int_gt(for_paths(scratch_text("%s/bus/*", folder), empty_file), 0);
    assert_solver_works();
    stop_workers();
}
END_TEST

Suite *starts_suite(void)
{
    Suite *suite = suite_create("starts");
    add_test(suite, the_home_may_be_missing_or_read_only);
    add_test(suite, processes_may_start_at_once_on_an_empty_cache);
    add_test(suite, a_start_that_was_cut_short_does_not_spoil_the_next);
    return suite;
}

enum { WARM_UP = 3 };

typedef struct {
    int64_t threads, descriptors, bytes;
} holdings;

static holdings holdings_now(void)
{
    /* A thread that has been joined is still listed for a moment. */
    sleep_seconds(0.1);
    const struct mallinfo2 heap = mallinfo2();
    return (holdings){for_paths("/proc/self/task/*", NULL), for_paths("/proc/self/fd/*", NULL),
                      (int64_t)(heap.uordblks + heap.hblkhd)};
}

static void start_and_stop(int times)
{
    for (int i = 0; i < times; i++) {
        describe("start %d", i);
        assert_solver_works();
        clean_up();
        assert_ok(tg_finalize());
    }
}

/* StarPU and its hwloc leave a little behind by themselves. */
static int64_t bytes_lost_in_a_bare_start(void)
{
    enum { TIMES = 20 };
    stop_workers();
    set_variable("STARPU_HOME", scratch_folder());
    set_variable("STARPU_SCHED", tg_get(NULL, "scheduler"));
    set_variable("STARPU_SILENT", "1");
    set_variable("STARPU_NCUDA", "0");
    set_variable("STARPU_CATCH_SIGNALS", "0");
    int64_t before = 0;
    for (int i = -WARM_UP; i < TIMES; i++) {
        before = i == 0 ? holdings_now().bytes : before;
        ck_assert_int_eq(starpu_init(NULL), 0);
        starpu_shutdown();
    }
    const int64_t lost = holdings_now().bytes - before;
    clean_up();
    return lost / TIMES;
}

START_TEST(starting_and_stopping_leaves_nothing_behind)
{
    enum { UNEVENNESS_OF_THE_HEAP = 64 };
    /* What malloc keeps for a thread would count as in use. */
    CONTINUE_IN_FRESH_PROCESS(STRINGS("GLIBC_TUNABLES=glibc.malloc.tcache_count=0"));
    const int times = machine_has_gpu() ? 10 : 100;
    start_and_stop(WARM_UP);
    const holdings before = holdings_now();
    start_and_stop(times);
    const holdings after = holdings_now();
    ck_assert_int_eq(after.threads, before.threads);
    ck_assert_int_eq(after.descriptors, before.descriptors);
    /* StarPU alone might reset a GPU that the other tests use. */
    if (machine_has_gpu())
        return;
    const int64_t by_starpu = bytes_lost_in_a_bare_start();
    ck_assert_int_lt((after.bytes - before.bytes) / times, by_starpu + UNEVENNESS_OF_THE_HEAP);
}
END_TEST

Suite *restarts_suite(void)
{
    Suite *suite = suite_create("restarts");
    add_test(suite, starting_and_stopping_leaves_nothing_behind);
    return suite;
}

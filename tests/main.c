/* Runs the suites that the arguments name, or all of them. */
#include "dense.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WATCHDOG_SECONDS = 60, LINE_SIZE = 512 };

static const char FRESH_FLAG[] = "--fresh";

/* Grouped by workers, which are slow to start on a GPU. */
static const placement placements[] = {
    {"default", CORES_AND_GPUS, ANY_MEMORY},
    {"gpu, host memory", GPUS_ONLY, HOST_MEMORY},
    {"gpu, device memory", GPUS_ONLY, DEVICE_MEMORY},
    {"gpu, created", GPUS_ONLY, CREATED_MEMORY},
    {"cpu", CORES_ONLY, ANY_MEMORY},
};

enum {
    ON_CORES = 1 << CORES_ONLY,
    ON_GPUS = 1 << GPUS_ONLY,
    BY_DEFAULT = 1 << CORES_AND_GPUS,
    EVERYWHERE = ON_CORES | ON_GPUS | BY_DEFAULT
};

typedef struct {
    const char *name;
    Suite *(*create)(void);
    int where;
} suite_entry;

static const suite_entry suites[] = {
    {"copy", copy_suite, EVERYWHERE},
    {"generate", generate_suite, EVERYWHERE},
    {"norm", norm_suite, EVERYWHERE},
    {"blas", blas_suite, EVERYWHERE},
    {"cholesky", cholesky_suite, EVERYWHERE},
    {"failures", failures_suite, EVERYWHERE},
    {"pipelines", pipelines_suite, EVERYWHERE},
    {"futures", futures_suite, ON_CORES | BY_DEFAULT},
    {"heuristics", heuristics_suite, BY_DEFAULT},
    {"refusals", refusals_suite, BY_DEFAULT},
    {"streams", streams_suite, BY_DEFAULT},
    {"reading", reading_suite, BY_DEFAULT},
    {"writing", writing_suite, BY_DEFAULT},
    {"command", command_suite, BY_DEFAULT},
    {"gpu", gpu_suite, BY_DEFAULT},
    {"limits", limits_suite, ON_CORES},
    {"options", options_suite, ON_CORES},
    {"log", log_suite, ON_CORES},
    {"workers", workers_suite, ON_CORES},
    {"guest", guest_suite, ON_CORES},
};

tg_context *context;
bool is_fresh_process;

static SRunner *runner;
static const char *suite_name = "start-up";
static char description[LINE_SIZE];
static int passed, failed, skipped, failures_shown;

static void write_text(const char *text)
{
    if (write(STDOUT_FILENO, text, strlen(text)) < 0)
        _exit(EXIT_FAILURE);
}

static void name_last_test(int signal_number)
{
    const char *test = tcase_name();
    const char *const *words = STRINGS(signal_number == SIGALRM ? "HUNG " : "CRASHED ", suite_name, ": ",
                                       test ? test : "", " [", description, "]\n");
    while (*words)
        write_text(*words++);
    kill_running_program();
    (void)raise(signal_number);
}

static void name_last_test_on(int signal_number)
{
    sigaction(signal_number, &(struct sigaction){.sa_handler = name_last_test, .sa_flags = SA_RESETHAND}, NULL);
}

void describe(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(description, sizeof description, format, arguments);
    va_end(arguments);
    alarm(WATCHDOG_SECONDS);
}

void report_skip(const char *reason)
{
    printf("skip %s: %s: %s\n", suite_name, tcase_name(), reason);
    skipped++;
    passed--;
}

static bool show_new_failure(void)
{
    if (srunner_ntests_failed(runner) == failures_shown)
        return false;
    TestResult **failures = srunner_failures(runner);
    TestResult *failure = failures[failures_shown++];
    printf("FAIL %s (%s): %s [%s]\n     %s:%d: %s\n", suite_name, current_placement()->name, tr_tcname(failure),
           description, tr_lfile(failure), tr_lno(failure), tr_msg(failure));
    free((void *)failures);
    return true;
}

/* Check records a result after the teardown, so each test is wound up when the next begins. */
static void finish_test(void)
{
    open_gate();
    if (show_new_failure())
        stop_workers();
    clean_up();
    tg_context_free(context);
    context = NULL;
    while (tg_wait(NULL) != TG_OK)
        continue;
    (void)tg_set(NULL, "tile", NULL);
    if (!is_fresh_process)
        use_placement(current_placement());
}

static void begin_test(void)
{
    if (context)
        finish_test();
    describe("%s", "");
    seed_random((uint64_t)srunner_ntests_run(runner) * COUNT(placements) + current_placement()->memory);
    assert_ok(tg_context_create(&context));
}

void add_loop_test(Suite *suite, const TTest *test, int count)
{
    TCase *test_case = tcase_create(test->name);
    tcase_add_checked_fixture(test_case, begin_test, NULL);
    tcase_add_loop_test(test_case, test, 0, count);
    suite_add_tcase(suite, test_case);
}

void add_test(Suite *suite, const TTest *test)
{
    add_loop_test(suite, test, 1);
}

bool passed_in_fresh_process(const char *const environment[])
{
    if (is_fresh_process)
        return false;
    program_result result = run_program(STRINGS(test_program(), FRESH_FLAG, suite_name, tcase_name()), environment);
    ck_assert_msg(result.status == 0 && !*result.out && !*result.err, "exit status %d, after printing:\n%.900s%.900s",
                  result.status, result.out, result.err);
    return true;
}

static void run_tests(const suite_entry *suite, const char *only_test)
{
    suite_name = suite->name;
    failures_shown = 0;
    runner = srunner_create(suite->create());
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run(runner, NULL, only_test, CK_SILENT);
    finish_test();
    while (show_new_failure())
        continue;
    failed += srunner_ntests_failed(runner);
    passed += srunner_ntests_run(runner) - srunner_ntests_failed(runner);
    srunner_free(runner);
}

static void run_placed(const suite_entry *suite, const placement *place)
{
    if (!(suite->where & 1 << place->workers))
        return;
    if (place->workers == GPUS_ONLY && !machine_has_gpu()) {
        skipped++;
        return;
    }
    bool repeats_cpu_run = place->workers == CORES_AND_GPUS && suite->where & ON_CORES && !machine_has_gpu();
    if (repeats_cpu_run)
        return;
    double start = seconds_now();
    use_placement(place);
    run_tests(suite, NULL);
    printf("%-10s %-19s %5.1f s\n", suite->name, place->name, seconds_now() - start);
}

static const suite_entry *find_suite(const char *name)
{
    for (int s = 0; s < COUNT(suites); s++)
        if (strcmp(suites[s].name, name) == 0)
            return &suites[s];
    (void)fprintf(stderr, "There is no suite \"%s\". The suites are:", name);
    for (int s = 0; s < COUNT(suites); s++)
        (void)fprintf(stderr, " %s", suites[s].name);
    (void)fputc('\n', stderr);
    exit(2);
}

int main(int argc, char **argv)
{
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    name_last_test_on(SIGALRM);
    alarm(WATCHDOG_SECONDS);
    if (argc == 4 && strcmp(argv[1], FRESH_FLAG) == 0) {
        is_fresh_process = true;
        run_tests(find_suite(argv[2]), argv[3]);
        return passed == 1 && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    name_last_test_on(SIGSEGV);
    name_last_test_on(SIGABRT);

    bool is_named[COUNT(suites)] = {false};
    for (int a = 1; a < argc; a++)
        is_named[find_suite(argv[a]) - suites] = true;
    if (!machine_has_gpu())
        puts("skip every suite's runs on a GPU: there is none");
    for (int p = 0; p < COUNT(placements); p++)
        for (int s = 0; s < COUNT(suites); s++)
            if (argc == 1 || is_named[s])
                run_placed(&suites[s], &placements[p]);
    stop_workers();
    printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

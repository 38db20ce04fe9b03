/* Runs the suites that the arguments name, or all of them; in the launches on grids that they name, or in this process
 * and all launches. The name "local" stands for this process, "local-gpu" for its runs on a GPU alone, and that of a
 * placement for one run. */
#include "tests/promises/promises.h"
#include "tests/support/dense.h"
#include "tests/support/ranks.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
enum { WATCHDOG_SECONDS = 240 };
#else
enum { WATCHDOG_SECONDS = 60 };
#endif
enum { LINE_SIZE = 512 };

static const char FRESH_FLAG[] = "--fresh";

/* Grouped by workers, which are slow to start on a GPU. */
static const placement placements[] = {
    {"default", CORES_AND_GPUS, ANY_MEMORY},  {"gpu-host", GPUS_ONLY, HOST_MEMORY},
    {"gpu-device", GPUS_ONLY, DEVICE_MEMORY}, {"gpu-created", GPUS_ONLY, CREATED_MEMORY},
    {"cpu", CORES_ONLY, ANY_MEMORY},
};

enum {
    ON_GRIDS_ALONE = 0,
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
    {"elements", elements_suite, EVERYWHERE},
    {"blas", blas_suite, EVERYWHERE},
    {"split", split_suite, EVERYWHERE},
    {"math", math_suite, EVERYWHERE},
    {"symmetric", symmetric_suite, EVERYWHERE},
    {"thin", thin_suite, EVERYWHERE},
    {"cholesky", cholesky_suite, EVERYWHERE},
    {"lu", lu_suite, EVERYWHERE},
    {"qr", qr_suite, EVERYWHERE},
    {"least_squares", least_squares_suite, EVERYWHERE},
    {"inverse", inverse_suite, EVERYWHERE},
    {"factors", factors_suite, EVERYWHERE},
    {"eigen", eigen_suite, EVERYWHERE},
    {"svd", svd_suite, EVERYWHERE},
    {"newton_schulz", newton_schulz_suite, EVERYWHERE},
    {"sparse_products", sparse_products_suite, EVERYWHERE},
    {"sparse_solves", sparse_solves_suite, EVERYWHERE},
    {"sparse_sampled", sparse_sampled_suite, EVERYWHERE},
    {"sparse_values", sparse_values_suite, EVERYWHERE},
    {"sparse_analysis", sparse_analysis_suite, EVERYWHERE},
    {"sparse_pipelines", sparse_pipelines_suite, EVERYWHERE},
    {"sparse_refusals", sparse_refusals_suite, BY_DEFAULT},
    {"sparse_limits", sparse_limits_suite, EVERYWHERE},
    {"chains", chains_suite, EVERYWHERE},
    {"failures", failures_suite, EVERYWHERE},
    {"extremes", extremes_suite, EVERYWHERE},
    {"pipelines", pipelines_suite, EVERYWHERE},
    {"determinism", determinism_suite, ON_CORES | BY_DEFAULT},
    {"futures", futures_suite, ON_CORES | BY_DEFAULT},
    {"heuristics", heuristics_suite, BY_DEFAULT},
    {"hardware", hardware_suite, BY_DEFAULT},
    {"matmul", matmul_suite, BY_DEFAULT},
    {"kernels", kernels_suite, BY_DEFAULT},
    {"dry_run", dry_run_suite, ON_CORES | BY_DEFAULT},
    {"refusals", refusals_suite, BY_DEFAULT},
    {"streams", streams_suite, BY_DEFAULT},
    {"reading", reading_suite, BY_DEFAULT},
    {"writing", writing_suite, BY_DEFAULT},
    {"coordinate_files", coordinate_files_suite, ON_CORES | BY_DEFAULT},
    {"hostile_files", hostile_files_suite, BY_DEFAULT},
    {"allocations", allocations_suite, ON_CORES},
    {"memory_limits", memory_limits_suite, ON_CORES},
    {"odd_names", odd_names_suite, BY_DEFAULT},
    {"command", command_suite, BY_DEFAULT},
    {"collection", collection_suite, BY_DEFAULT},
    {"examples", examples_suite, BY_DEFAULT},
    {"lapack", lapack_suite, ON_CORES | BY_DEFAULT},
    {"gpu", gpu_suite, BY_DEFAULT},
    {"streaming", streaming_suite, ON_CORES | ON_GPUS},
    {"sparse_streaming", sparse_streaming_suite, ON_CORES | ON_GPUS},
    {"crowded", crowded_suite, ON_GPUS},
    {"huge", huge_suite, ON_GPUS},
    {"gpu_errors", gpu_errors_suite, BY_DEFAULT},
    {"limits", limits_suite, ON_CORES},
    {"options", options_suite, ON_CORES},
    {"log", log_suite, ON_CORES},
    {"trace", trace_suite, ON_CORES},
    {"progress", progress_suite, ON_CORES},
    {"workers", workers_suite, ON_CORES},
    {"schedulers", schedulers_suite, ON_CORES},
    {"guest", guest_suite, ON_CORES},
    {"starts", starts_suite, ON_CORES},
    {"restarts", restarts_suite, BY_DEFAULT},
    {"exit", exit_suite, BY_DEFAULT},
    {"fork", fork_suite, BY_DEFAULT},
#ifdef HAVE_MPI
    {"layouts", layouts_suite, ON_CORES},
    {"tiny", tiny_suite, ON_GRIDS_ALONE},
    {"grids", grids_suite, ON_GRIDS_ALONE},
    {"agreement", agreement_suite, ON_GRIDS_ALONE},
    {"traffic", traffic_suite, ON_GRIDS_ALONE},
    {"sparse_traffic", sparse_traffic_suite, ON_GRIDS_ALONE},
    {"overflow", overflow_suite, ON_GRIDS_ALONE},
    {"endurance", endurance_suite, ON_GRIDS_ALONE},
    {"threads", threads_suite, ON_GRIDS_ALONE},
    {"job_endings", job_endings_suite, ON_CORES},
    {"mpi_errors", mpi_errors_suite, ON_GRIDS_ALONE},
    {"nccl_errors", nccl_errors_suite, ON_GRIDS_ALONE},
#endif
#ifdef HAVE_SCALAPACK
    {"scalapack", scalapack_suite, ON_GRIDS_ALONE},
#endif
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

static void restart_watchdog(void)
{
    const char *seconds = getenv("TEGULA_TEST_WATCHDOG");
    name_last_test_on(SIGALRM);
    alarm(seconds ? (unsigned)strtoul(seconds, NULL, 10) : WATCHDOG_SECONDS);
}

void describe(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(description, sizeof description, format, arguments);
    va_end(arguments);
    /* Check takes the signal for each suite, and would kill the whole process group without a word. */
    restart_watchdog();
}

void report_skip(const char *reason)
{
    if (own_rank == 0)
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
    if (this_launch)
        abort_launch();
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
    seed_random((uint64_t)srunner_ntests_run(runner) * COUNT(placements) + current_placement()->memory +
                (this_launch ? 1000 * (uint64_t)(1 + this_launch - launch_at(0)) : 0));
    assert_ok(tg_context_create(&context));
    carry_test_grid(context);
    if (this_launch && this_launch->nccl)
        assert_ok(tg_set(context, "nccl", this_launch->nccl));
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

const char *const *command_for_this_test(void)
{
    const char *words[] = {test_program(), FRESH_FLAG, suite_name, tcase_name(), NULL};
    return (const char *const *)memcpy(scratch(sizeof words), (const void *)words, sizeof words);
}

bool passed_in_fresh_process(const char *const environment[])
{
    if (is_fresh_process)
        return false;
    program_result result = run_program(command_for_this_test(), environment);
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

static void run_and_time(const suite_entry *suite, const placement *place)
{
    double start = seconds_now();
    use_placement(place);
    run_tests(suite, NULL);
    if (own_rank == 0)
        printf("%-10s %-19s %5.1f s\n", suite->name, place->name, seconds_now() - start);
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
    if (!repeats_cpu_run)
        run_and_time(suite, place);
}

static const suite_entry *find_suite(const char *name)
{
    for (int s = 0; s < COUNT(suites); s++)
        if (strcmp(suites[s].name, name) == 0)
            return &suites[s];
    (void)fprintf(stderr, "There is no suite \"%s\". The suites are:", name);
    for (int s = 0; s < COUNT(suites); s++)
        (void)fprintf(stderr, " %s", suites[s].name);
    (void)fputs("\nThe places are: local local-gpu", stderr);
    for (int p = 0; p < COUNT(placements); p++)
        (void)fprintf(stderr, " %s", placements[p].name);
    for (int l = 0; launch_at(l); l++)
        (void)fprintf(stderr, " %s", launch_at(l)->place.name);
    (void)fputc('\n', stderr);
    exit(2);
}

static const launch *find_launch(const char *name)
{
    for (int l = 0; launch_at(l); l++)
        if (strcmp(launch_at(l)->place.name, name) == 0)
            return launch_at(l);
    return NULL;
}

/* Of words between blanks. A list without any holds them all. */
static bool holds(const char *list, const char *word)
{
    char padded_list[LINE_SIZE], padded_word[LINE_SIZE];
    (void)snprintf(padded_list, sizeof padded_list, " %s ", list);
    (void)snprintf(padded_word, sizeof padded_word, " %s ", word);
    return !*list || strstr(padded_list, padded_word);
}

static bool is_wanted(const launch *in, const char *named_suites, const suite_entry *suite)
{
    return holds(in->suites, suite->name) && holds(named_suites, suite->name);
}

static int run_as_rank(const launch *chosen, const char *named_suites)
{
    join_launch(chosen);
    for (int s = 0; s < COUNT(suites); s++)
        if (is_wanted(chosen, named_suites, &suites[s]))
            run_and_time(&suites[s], &chosen->place);
    leave_launch((score){passed, skipped});
    return EXIT_SUCCESS;
}

static const launch *next_launch;
static const char *next_suites;

START_TEST(every_rank_ends_well)
{
    describe("%s", next_launch->place.name);
    const score result = run_launch(next_launch, next_suites);
    passed += result.passed;
    skipped += result.skipped;
}
END_TEST

static Suite *launch_suite(void)
{
    Suite *suite = suite_create("launch");
    add_test(suite, every_rank_ends_well);
    return suite;
}

static void run_launches(const char *named_places, const char *named_suites, bool has_gpu)
{
    next_suites = named_suites;
    for (int l = 0; (next_launch = launch_at(l)); l++) {
        bool has_work = false;
        for (int s = 0; s < COUNT(suites) && holds(named_places, next_launch->place.name); s++)
            has_work |= is_wanted(next_launch, named_suites, &suites[s]);
        if (has_work && next_launch->nccl && !has_gpu)
            skipped++;
        else if (has_work)
            run_tests(&(suite_entry){"launch", launch_suite}, NULL);
    }
    next_suites = NULL;
}

static bool is_named(const char *named_places, const placement *place)
{
    return holds(named_places, "local") || holds(named_places, place->name) ||
           (place->workers == GPUS_ONLY && holds(named_places, "local-gpu"));
}

static bool is_place(const char *name)
{
    for (int p = 0; p < COUNT(placements); p++)
        if (strcmp(placements[p].name, name) == 0)
            return true;
    return holds("local local-gpu", name) || find_launch(name);
}

static void run_named(char **names)
{
    char named_suites[LINE_SIZE] = "", named_places[LINE_SIZE] = "";
    for (; *names; names++) {
        char *list = is_place(*names) ? named_places : named_suites;
        (void)snprintf(list + strlen(list), LINE_SIZE - strlen(list), " %s",
                       is_place(*names) ? *names : find_suite(*names)->name);
    }
    const bool has_gpu = machine_has_gpu();
    if (!has_gpu)
        puts("skip every suite's runs on a GPU: there is none");
    for (int p = 0; p < COUNT(placements); p++)
        for (int s = 0; s < COUNT(suites) && is_named(named_places, &placements[p]); s++)
            if (holds(named_suites, suites[s].name))
                run_placed(&suites[s], &placements[p]);
    stop_workers();
    run_launches(named_places, named_suites, has_gpu);
}

int main(int argc, char **argv)
{
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    restart_watchdog();
    if (argc == 4 && strcmp(argv[1], FRESH_FLAG) == 0) {
        is_fresh_process = true;
        run_tests(find_suite(argv[2]), argv[3]);
        return passed == 1 && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    setenv("TEGULA_PROFILE", "off", 1);
    name_last_test_on(SIGSEGV);
    name_last_test_on(SIGABRT);

    if (argc == 4 && strcmp(argv[1], RANK_FLAG) == 0)
        return run_as_rank(find_launch(argv[2]), argv[3]);
    run_named(argv + 1);
    printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* What every suite shares. All tests run in one process, and a failed assertion leaves its test by longjmp: so only
 * the main thread asserts, and whatever a test acquires is given back through at_test_end. */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include "tegula/heuristics.h"

#include <check.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define FORMAT(index) __attribute__((format(printf, index, (index) + 1)))
/* A list of strings that ends with NULL. */
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* ---- Suites ---- */

Suite *blas_suite(void);
Suite *chains_suite(void);
Suite *cholesky_suite(void);
Suite *command_suite(void);
Suite *collection_suite(void);
Suite *examples_suite(void);
Suite *copy_suite(void);
Suite *failures_suite(void);
Suite *futures_suite(void);
Suite *generate_suite(void);
Suite *gpu_suite(void);
Suite *guest_suite(void);
Suite *log_suite(void);
Suite *norm_suite(void);
Suite *options_suite(void);
Suite *pipelines_suite(void);
Suite *reading_suite(void);
Suite *refusals_suite(void);
Suite *streams_suite(void);
Suite *workers_suite(void);
Suite *writing_suite(void);
Suite *coordinate_files_suite(void);
Suite *heuristics_suite(void);
Suite *limits_suite(void);
Suite *trace_suite(void);
Suite *progress_suite(void);
Suite *lu_suite(void);
Suite *qr_suite(void);
Suite *least_squares_suite(void);
Suite *eigen_suite(void);
Suite *svd_suite(void);
Suite *newton_schulz_suite(void);
Suite *inverse_suite(void);
Suite *factors_suite(void);
Suite *symmetric_suite(void);
Suite *thin_suite(void);
Suite *elements_suite(void);
Suite *hardware_suite(void);
Suite *matmul_suite(void);
Suite *kernels_suite(void);
Suite *dry_run_suite(void);
Suite *math_suite(void);
Suite *split_suite(void);
Suite *sparse_products_suite(void);
Suite *sparse_solves_suite(void);
Suite *sparse_sampled_suite(void);
Suite *sparse_values_suite(void);
Suite *sparse_analysis_suite(void);
Suite *sparse_pipelines_suite(void);
Suite *sparse_refusals_suite(void);
Suite *sparse_limits_suite(void);
Suite *lapack_suite(void);
/* With MPI. All but the first run on grids alone. */
Suite *layouts_suite(void);
Suite *agreement_suite(void);
Suite *endurance_suite(void);
Suite *grids_suite(void);
Suite *overflow_suite(void);
Suite *scalapack_suite(void);
Suite *sparse_traffic_suite(void);
Suite *threads_suite(void);
Suite *tiny_suite(void);
Suite *traffic_suite(void);

/* Use these rather than tcase_add_test: they bring the watchdog and the clean-up. A loop's _i runs from 0. */
void add_test(Suite *suite, const TTest *test);
void add_loop_test(Suite *suite, const TTest *test, int count);

/* ---- Inside a test ---- */

/* A new context for each test. */
extern tg_context *context;

void report_skip(const char *reason);
#define SKIP(reason)         \
    do {                     \
        report_skip(reason); \
        return;              \
    } while (0)

/* Names the case at hand, should it fail or hang, and winds up the watchdog. */
void describe(const char *format, ...) FORMAT(1);

void assert_status_at(const char *file, int line, const char *call, tg_status status, tg_status expected);
#define assert_status(call, expected) assert_status_at(__FILE__, __LINE__, #call, call, expected)
#define assert_ok(call) assert_status(call, TG_OK)

void assert_error_at(const char *file, int line, const char *call, tg_status status, tg_status expected, int64_t info);
/* The call gives that status, and tg_last_error has it too, with that info. */
#define assert_error(call, expected, info) assert_error_at(__FILE__, __LINE__, #call, call, expected, info)

void assert_contains_at(const char *file, int line, const char *whole, const char *part);
#define assert_contains(whole, part) assert_contains_at(__FILE__, __LINE__, whole, part)

/* ---- Things that last until the test ends, or until an earlier clean_up ---- */

/* Latest first. release must not assert. */
void at_test_end(void (*release)(void *arg), void *arg);
void clean_up(void);
void *scratch(size_t bytes); /* zeroed */
char *scratch_text(const char *format, ...) FORMAT(1);
const char *scratch_folder(void); /* new and empty */
FILE *scratch_file(void);
FILE *capture_stderr(void); /* a scratch file that takes its place */
tg_context *scratch_context(void);
void listen_to_log(const char *mask, void (*listener)(tg_log_kind kind, const char *message, void *arg), void *arg);
/* NULL removes the variable. */
void set_variable(const char *name, const char *value);
/* All of an open file, from its start. */
char *contents_of(FILE *file);

/* ---- Other processes ---- */

typedef struct {
    int status; /* the exit status, or 128 plus the signal that ended it */
    const char *out, *err;
} program_result;

/* arguments[0] is the program. environment may be NULL; in it "NAME=value" sets a variable and "NAME" removes one. */
program_result run_program(const char *const arguments[], const char *const environment[]);
/* The absolute path of the running test program. */
const char *test_program(void);
/* Safe in a signal handler. */
void kill_running_program(void);

extern bool is_fresh_process;
/* An environment with a new, empty home, and one more entry or NULL. */
const char *const *first_run_with(const char *entry);
/* Runs the current test again in a new process, which must pass and print nothing. False in that process. */
bool passed_in_fresh_process(const char *const environment[]);
#define CONTINUE_IN_FRESH_PROCESS(environment)    \
    do {                                          \
        if (passed_in_fresh_process(environment)) \
            return;                               \
    } while (0)

/* ---- Where tasks run and matrices live ---- */

typedef enum { HOST_MEMORY, CREATED_MEMORY, DEVICE_MEMORY, ANY_MEMORY } memory_kind;
typedef enum { CORES_ONLY, GPUS_ONLY, CORES_AND_GPUS } worker_kind;

typedef struct {
    const char *name;
    worker_kind workers;
    memory_kind memory;
} placement;

const placement *current_placement(void);
/* Restarts the workers only if it must. */
void use_placement(const placement *wanted);
/* Stops the workers, so that the process's options can be set. The next test has its placement back. */
void stop_workers(void);
const tg_option_info *option_named(const char *name);
/* Whether the default options find one. */
bool machine_has_gpu(void);
/* In the current placement. */
bool may_use_gpu(void);
tg_hardware named_card(const char *name);
/* A fresh process does not ask, which would start its workers: its parent already has. */
#define SKIP_WITHOUT_GPU()                           \
    do {                                             \
        if (!is_fresh_process && !machine_has_gpu()) \
            SKIP("there is no GPU");                 \
    } while (0)
/* Waits for ctx. Some of its tasks have run, and none where the placement forbids it. */
void assert_ran_as_placed(tg_context *ctx);
/* For a call that pauses for its input's size, its bounds and its verdict. Each time a task on the host takes them. */
void expect_pauses(void);
/* Waits for the test's context, and counts its tasks on all ranks. */
int64_t tasks_so_far(void);

/* ---- Time ---- */

double seconds_now(void);
void sleep_seconds(double seconds);
/* Whether a count that other threads raise gets there within a generous time. */
bool reaches(const _Atomic int *count, int target);

/* One gate, to keep work pending for as long as a test needs. It opens at the test's end at the latest. */
void close_gate(void);
void open_gate(void);
void wait_at_gate(void *unused);

#endif

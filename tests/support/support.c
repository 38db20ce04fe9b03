#include "tests/support/support.h"
#include "tests/support/ranks.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const double PATIENCE_SECONDS = 15;

/* ---- Assertions. Unlike Check's own, these cost nothing when they hold. ---- */

void assert_status_at(const char *file, int line, const char *call, tg_status status, tg_status expected)
{
    if (status != expected)
        _ck_assert_failed(file, line, call, "%s gave \"%s\", not \"%s\" (last error: %s)", call,
                          tg_status_string(status), tg_status_string(expected), tg_last_error()->message);
}

void assert_error_at(const char *file, int line, const char *call, tg_status status, tg_status expected, int64_t info)
{
    assert_status_at(file, line, call, status, expected);
    const tg_error *error = tg_last_error();
    if (error->status != expected || error->info != info)
        _ck_assert_failed(file, line, call, "%s left \"%s\" with info %lld, not %lld", call, error->message,
                          (long long)error->info, (long long)info);
}

void assert_contains_at(const char *file, int line, const char *whole, const char *part)
{
    if (!whole || !strstr(whole, part))
        _ck_assert_failed(file, line, part, "\"%s\" is not in \"%.1500s\"", part, whole ? whole : "(null)");
}

/* ---- Clean-up ---- */

typedef struct duty {
    void (*release)(void *arg);
    void *arg;
    struct duty *earlier;
} duty;

static duty *latest_duty;

void at_test_end(void (*release)(void *arg), void *arg)
{
    duty *added = malloc(sizeof *added);
    if (!added)
        abort();
    *added = (duty){release, arg, latest_duty};
    latest_duty = added;
}

void clean_up(void)
{
    while (latest_duty) {
        duty *done = latest_duty;
        latest_duty = done->earlier;
        done->release(done->arg);
        free(done);
    }
}

void *scratch(size_t bytes)
{
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!memory)
        abort();
    at_test_end(free, memory);
    return memory;
}

char *scratch_text(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    at_test_end(free, text);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static void remove_folder(void *path)
{
    (void)nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = scratch_text("%s/tegula-tests-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(path));
    at_test_end(remove_folder, path);
    return path;
}

static void free_context(void *ctx)
{
    tg_context_free(ctx);
}

static void stop_logging(void *unused)
{
    (void)unused;
    (void)tg_set(NULL, "log_mask", NULL);
    tg_log_to_file(NULL);
}

void listen_to_log(const char *mask, void (*listener)(tg_log_kind kind, const char *message, void *arg), void *arg)
{
    at_test_end(stop_logging, NULL);
    tg_log_to_callback(listener, arg);
    assert_ok(tg_set(NULL, "log_mask", mask));
}

tg_context *scratch_context(void)
{
    tg_context *ctx = NULL;
    assert_ok(tg_context_create(&ctx));
    at_test_end(free_context, ctx);
    return ctx;
}

typedef struct {
    const char *name, *value;
} variable;

static void assign_variable(void *arg)
{
    const variable *assigned = arg;
    if (assigned->value)
        setenv(assigned->name, assigned->value, 1);
    else
        unsetenv(assigned->name);
}

void set_variable(const char *name, const char *value)
{
    const char *old_value = getenv(name);
    variable *old = scratch(sizeof *old);
    *old = (variable){scratch_text("%s", name), old_value ? scratch_text("%s", old_value) : NULL};
    at_test_end(assign_variable, old);
    assign_variable(&(variable){name, value});
}

char *contents_of(FILE *file)
{
    ck_assert_int_eq(fseek(file, 0, SEEK_END), 0);
    long size = ftell(file);
    ck_assert_int_ge(size, 0);
    ck_assert_int_eq(fseek(file, 0, SEEK_SET), 0);
    char *contents = scratch((size_t)size + 1);
    ck_assert_uint_eq(fread(contents, 1, (size_t)size, file), (size_t)size);
    return contents;
}

static void restore_stderr(void *saved)
{
    dup2(*(int *)saved, STDERR_FILENO);
    close(*(int *)saved);
}

FILE *capture_stderr(void)
{
    FILE *captured = scratch_file();
    int *saved = scratch(sizeof *saved);
    *saved = dup(STDERR_FILENO);
    at_test_end(restore_stderr, saved);
    dup2(fileno(captured), STDERR_FILENO);
    return captured;
}

/* ---- Other processes ---- */

static volatile pid_t running_program;

static int count_strings(const char *const strings[])
{
    int count = 0;
    while (strings && strings[count])
        count++;
    return count;
}

static bool is_overridden(const char *entry, const char *const changes[])
{
    for (int c = 0; c < count_strings(changes); c++) {
        size_t length = strcspn(changes[c], "=");
        if (strncmp(entry, changes[c], length) == 0 && entry[length] == '=')
            return true;
    }
    return false;
}

static char **environment_with(const char *const changes[])
{
    int inherited = count_strings((const char *const *)environ), changed = count_strings(changes), count = 0;
    char **entries = (char **)scratch((size_t)(inherited + changed + 1) * sizeof *entries);
    for (int e = 0; e < inherited; e++)
        if (!is_overridden(environ[e], changes))
            entries[count++] = environ[e];
    for (int c = 0; c < changed; c++)
        if (strchr(changes[c], '='))
            entries[count++] = scratch_text("%s", changes[c]);
    return entries;
}

static void close_file(void *file)
{
    (void)fclose(file);
}

FILE *scratch_file(void)
{
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    at_test_end(close_file, file);
    return file;
}

program_result run_program(const char *const arguments[], const char *const environment[])
{
    FILE *out = scratch_file(), *err = scratch_file();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(err), STDERR_FILENO);
    pid_t child = 0;
    int error =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environment_with(environment));
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_msg(error == 0, "cannot run %s: %s", arguments[0], strerror(error));

    int ending = 0;
    running_program = child;
    pid_t ended = waitpid(child, &ending, 0);
    running_program = 0;
    ck_assert_int_eq(ended, child);
    return (program_result){WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending), contents_of(out),
                            contents_of(err)};
}

const char *const *first_run_with(const char *entry)
{
    const char *home = scratch_folder();
    const char *entries[] = {scratch_text("HOME=%s", home),
                             scratch_text("XDG_CACHE_HOME=%s/cache", home),
                             "STARPU_HOME",
                             "STARPU_PERF_MODEL_DIR",
                             entry,
                             NULL};
    return (const char *const *)memcpy(scratch(sizeof entries), (const void *)entries, sizeof entries);
}

const char *test_program(void)
{
    static char path[PATH_MAX];
    ck_assert_ptr_nonnull(realpath("/proc/self/exe", path));
    return path;
}

void kill_running_program(void)
{
    if (running_program)
        kill(running_program, SIGKILL);
}

/* ---- Placements ---- */

static const placement as_started = {"as started", CORES_AND_GPUS, HOST_MEMORY};
static const placement *placement_in_use = &as_started;
static bool workers_were_stopped;

const placement *current_placement(void)
{
    return placement_in_use;
}

void stop_workers(void)
{
    (void)tg_finalize();
    workers_were_stopped = true;
}

void use_placement(const placement *wanted)
{
    if (workers_were_stopped || wanted->workers != placement_in_use->workers) {
        (void)tg_finalize();
        for (int o = 0; tg_option(o); o++)
            (void)tg_set(NULL, tg_option(o)->name, NULL);
        if (wanted->workers != CORES_AND_GPUS)
            (void)tg_set(NULL, wanted->workers == CORES_ONLY ? "gpus" : "cores", "0");
    }
    workers_were_stopped = false;
    placement_in_use = wanted;
}

const tg_option_info *option_named(const char *name)
{
    for (int o = 0; tg_option(o); o++)
        if (strcmp(tg_option(o)->name, name) == 0)
            return tg_option(o);
    ck_abort_msg("there is no option %s", name);
    return NULL;
}

bool machine_has_gpu(void)
{
    static bool asked, found;
    if (!asked) {
        const tg_device_info *device = NULL;
        found = tg_device(1, &device) == TG_OK && device && device->is_gpu;
        asked = true;
    }
    return found;
}

bool may_use_gpu(void)
{
    return placement_in_use->workers != CORES_ONLY && machine_has_gpu();
}

tg_hardware named_card(const char *name)
{
    tg_hardware card;
    assert_ok(tg_hardware_named(name, &card));
    return card;
}

static int64_t tasks_of_pauses;

void expect_pauses(void)
{
    tasks_of_pauses += 3;
}

void assert_ran_as_placed(tg_context *ctx)
{
    while (tg_wait(ctx) != TG_OK)
        continue;
    int64_t on_cpu = sum_over_ranks(tg_count(ctx, TG_TASKS_ON_CPU));
    int64_t on_gpu = sum_over_ranks(tg_count(ctx, TG_TASKS_ON_GPU));
    ck_assert_int_gt(on_cpu + on_gpu, 0);
    if (placement_in_use->workers == CORES_ONLY)
        ck_assert_int_eq(on_gpu, 0);
    if (placement_in_use->workers == GPUS_ONLY)
        ck_assert_int_le(on_cpu, sum_over_ranks(tasks_of_pauses));
    tasks_of_pauses = 0;
}

int64_t tasks_so_far(void)
{
    assert_ok(tg_wait(context));
    return sum_over_ranks(tg_count(context, TG_TASKS_ON_CPU) + tg_count(context, TG_TASKS_ON_GPU));
}

/* ---- Time ---- */

static _Atomic int gate_is_open = 1;

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void sleep_seconds(double seconds)
{
    usleep((useconds_t)(1e6 * seconds));
}

bool reaches(const _Atomic int *count, int target)
{
    double deadline = seconds_now() + PATIENCE_SECONDS;
    while (*count < target && seconds_now() < deadline)
        sleep_seconds(1e-4);
    return *count >= target;
}

void close_gate(void)
{
    gate_is_open = 0;
}

void open_gate(void)
{
    gate_is_open = 1;
}

void wait_at_gate(void *unused)
{
    (void)unused;
    (void)reaches(&gate_is_open, 1);
}

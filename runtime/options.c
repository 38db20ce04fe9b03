#include "runtime/options.h"

#include "runtime/context.h"
#include "runtime/cutoff.h"
#include "runtime/grid/grid.h"
#include "runtime/log.h"
#include "runtime/option_values.h"
#include "runtime/types.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "TEGULA_"

typedef enum { OF_CONTEXT, OF_WORKERS, OF_LOG } option_scope;

static const struct {
    tg_option_info info;
    option_scope scope;
    const char *fallback, *starpu_variable;
    bool (*parse)(const char *text, int64_t *number);
} table[OPTION_COUNT] = {
    [OPTION_TILE] = {{"tile", PREFIX "TILE", "auto, or a number from 1", "rows and columns of a tile"},
                     OF_CONTEXT,
                     "auto",
                     NULL,
                     parse_positive_or_auto},
    [OPTION_SPLIT_K] = {{"split_k", PREFIX "SPLIT_K", "auto, or a number from 1",
                         "partial sums into which a product's inner size is split"},
                        OF_CONTEXT,
                        "auto",
                        NULL,
                        parse_positive_or_auto},
    [OPTION_MATH] =
        {{"math", PREFIX "MATH", MATH_MODES, "how a GPU multiplies floats"}, OF_CONTEXT, "default", NULL, parse_math},
    [OPTION_MAX_ITERATIONS] = {{"max_iterations", PREFIX "MAX_ITERATIONS", "auto, or a number from 1",
                                "the most iterations of a polar decomposition or an SVD"},
                               OF_CONTEXT,
                               "auto",
                               NULL,
                               parse_positive_or_auto},
    [OPTION_ANALYSIS] = {{"analysis", PREFIX "ANALYSIS", ANALYSES, "how much is spent on a sparse pattern, once"},
                         OF_CONTEXT,
                         "thorough",
                         NULL,
                         parse_analysis},
    [OPTION_CORES] = {{"cores", PREFIX "CORES", "auto, or a number from 0", "CPU cores that run tasks"},
                      OF_WORKERS,
                      "auto",
                      "STARPU_NCPU",
                      parse_count_or_auto},
    [OPTION_GPUS] = {{"gpus", PREFIX "GPUS", "auto, or a number from 0", "GPUs that run tasks"},
                     OF_WORKERS,
                     "auto",
                     "STARPU_NCUDA",
                     parse_count_or_auto},
    [OPTION_STREAMS] = {{"streams", PREFIX "STREAMS", "auto, or a number from 1 to 32",
                         "tasks that a GPU runs at once"},
                        OF_WORKERS,
                        "auto",
                        "STARPU_NWORKER_PER_CUDA",
                        parse_streams},
    [OPTION_GPU_MEMORY] = {{"gpu_memory", PREFIX "GPU_MEMORY", "auto, or a size such as 512M or 2G",
                            "memory for tiles on each GPU"},
                           OF_WORKERS,
                           "auto",
                           "STARPU_LIMIT_CUDA_MEM",
                           parse_mebibytes},
    [OPTION_SCHEDULER] = {{"scheduler", PREFIX "SCHEDULER", SCHEDULERS, "StarPU's scheduling policy"},
                          OF_WORKERS,
                          "dmdas",
                          "STARPU_SCHED",
                          parse_scheduler},
    [OPTION_DETERMINISTIC] = {{"deterministic", PREFIX "DETERMINISTIC", "on, off",
                               "whether plans and placement are fixed, so that every run gives the same bits"},
                              OF_WORKERS,
                              "off",
                              NULL,
                              parse_toggle},
    [OPTION_PROFILE] = {{"profile", PREFIX "PROFILE", "auto, off, or a path",
                         "what tegula tune has measured, which corrects the model"},
                        OF_WORKERS,
                        "auto",
                        NULL,
                        parse_path},
    [OPTION_NCCL] = {{"nccl", PREFIX "NCCL", "auto, on, off", "whether a new grid moves tiles between GPUs by NCCL"},
                     OF_CONTEXT,
                     "auto",
                     NULL,
                     parse_toggle_or_auto},
    [OPTION_CHECK_CALLS] = {{"check_calls", PREFIX "CHECK_CALLS", "on, off",
                             "whether a new grid checks that its ranks make the same calls"},
                            OF_CONTEXT,
                            "off",
                            NULL,
                            parse_toggle},
    [OPTION_COMPAT_MIN_SIZE] = {{"compat_min_size", PREFIX "COMPAT_MIN_SIZE", "auto, or a number from 0",
                                 "the smallest problem that the drop-in LAPACK and ScaLAPACK take"},
                                OF_WORKERS,
                                "auto",
                                NULL,
                                parse_count_or_auto},
    [OPTION_LOG_LEVEL] = {{"log_level", PREFIX "LOG_LEVEL", "off, " LOG_KINDS ", or 0 to 4",
                           "logs this kind of message and those before it"},
                          OF_LOG,
                          "off",
                          NULL,
                          parse_log_level},
    [OPTION_LOG_MASK] = {{"log_mask", PREFIX "LOG_MASK", "any of " LOG_KINDS " joined by commas, or 0 to 15",
                          "logs these kinds too"},
                         OF_LOG,
                         "0",
                         NULL,
                         parse_log_mask},
    [OPTION_LOG_FILE] = {{"log_file", PREFIX "LOG_FILE", "a path", "where the log is appended, in place of stderr"},
                         OF_LOG,
                         "",
                         NULL,
                         parse_path},
    [OPTION_TRACE] = {{"trace", PREFIX "TRACE", "a path", "where a timeline of the tasks is written, for Perfetto"},
                      OF_WORKERS,
                      "",
                      NULL,
                      parse_path},
    [OPTION_GRAPH] = {{"graph", PREFIX "GRAPH", "a path", "where the graph of the tasks is written, for Graphviz"},
                      OF_WORKERS,
                      "",
                      NULL,
                      parse_path},
    [OPTION_STATS] = {{"stats", PREFIX "STATS", "on, off", "whether totals of what ran are printed to stderr"},
                      OF_WORKERS,
                      "off",
                      NULL,
                      parse_toggle},
};

/* Module systems and build scripts name installations this way. */
static const char not_options[] = "ROOT, HOME, DIR, PREFIX, PATH, VERSION, INCLUDE, LIB, LIBS, CFLAGS";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
WATCH_AT_FORK(lock)
static option_values of_process, of_our_variables, of_starpu_variables;
static bool frozen;
static bool lacks_a_variable; /* there was no memory to copy it */
static int log_file_errno;

static const char *text_of(const tg_context *ctx, option_id id)
{
    if (process_is_cut_off())
        return table[id].fallback;
    const char *by_precedence[] = {ctx ? ctx->options.texts[id] : NULL, of_process.texts[id],
                                   of_our_variables.texts[id], of_starpu_variables.texts[id]};
    for (int i = 0; i < COUNT_OF(by_precedence); i++)
        if (by_precedence[i])
            return by_precedence[i];
    return table[id].fallback;
}

static int64_t number_of(const tg_context *ctx, option_id id)
{
    int64_t number = 0;
    if (!table[id].parse(text_of(ctx, id), &number))
        table[id].parse(table[id].fallback, &number);
    return number;
}

int64_t option_number(const tg_context *ctx, option_id id)
{
    pthread_mutex_lock(&lock);
    const int64_t number = number_of(ctx, id);
    pthread_mutex_unlock(&lock);
    return number;
}

const char *option_text(option_id id)
{
    return text_of(NULL, id);
}

void option_copy(option_id id, char *text, size_t size)
{
    pthread_mutex_lock(&lock);
    snprintf(text, size, "%s", text_of(NULL, id));
    pthread_mutex_unlock(&lock);
}

bool option_is_ours(option_id id)
{
    return of_process.texts[id] || of_our_variables.texts[id];
}

void option_values_free(option_values *values)
{
    for (int id = 0; id < OPTION_COUNT; id++)
        free(values->texts[id]);
}

static void apply_log_mask(void)
{
    log_set_mask((unsigned)(number_of(NULL, OPTION_LOG_LEVEL) | number_of(NULL, OPTION_LOG_MASK)));
}

/* Returns whether the copy changed. An empty variable counts as unset. */
static bool copy_variable(char **copy, const char *name)
{
    const char *text = name ? getenv(name) : NULL;
    if (text && !*text)
        text = NULL;
    if (text && *copy ? strcmp(text, *copy) == 0 : text == *copy)
        return false;
    free(*copy);
    *copy = text ? strdup(text) : NULL;
    lacks_a_variable |= text && !*copy;
    return true;
}

static void read_environment(void)
{
    if (frozen)
        return;
    lacks_a_variable = false;
    for (int id = 0; id < OPTION_COUNT; id++) {
        const bool changed = copy_variable(&of_our_variables.texts[id], table[id].info.variable);
        copy_variable(&of_starpu_variables.texts[id], table[id].starpu_variable);
        if (id == OPTION_LOG_FILE && (changed || log_file_errno) && !of_process.texts[id])
            log_file_errno = log_to_path(text_of(NULL, OPTION_LOG_FILE));
    }
    apply_log_mask();
}

void options_refresh(void)
{
    if (process_is_cut_off())
        return;
    pthread_mutex_lock(&lock);
    read_environment();
    pthread_mutex_unlock(&lock);
}

tg_status option_check(const char *routine, option_id id, const char *source, const char *text)
{
    int64_t number = 0;
    if (!text || table[id].parse(text, &number))
        return TG_OK;
    return report(TG_INVALID_ARGUMENT, strcmp(routine, "tg_set") == 0 ? -2 : 0, routine,
                  "%s cannot be \"%s\"; valid values: %s", source, text, table[id].info.values);
}

static const char *spelling(int id, bool as_variable)
{
    return as_variable ? table[id].info.variable : table[id].info.name;
}

/* Reports the name, with the valid ones, and returns -1 when it is unknown. */
static int find_option(const char *routine, const char *name, size_t length, bool as_variable)
{
    char valid[MESSAGE_SIZE / 2] = "";
    for (int id = 0, used = 0; id < OPTION_COUNT; id++)
        used += snprintf(valid + used, sizeof valid - (size_t)used, "%s%s", id ? ", " : "", spelling(id, as_variable));
    const int id = index_in_list(valid, name, length);
    if (id < 0)
        report(TG_INVALID_ARGUMENT, as_variable ? 0 : -1, routine, "there is no %s \"%.*s\"; valid names: %s",
               as_variable ? "variable" : "option", (int)min64((int64_t)length, INT_MAX / 2), name, valid);
    return id;
}

static tg_status check_variable_names(const char *routine)
{
    const size_t prefix = strlen(PREFIX);
    for (char **entry = environ; entry && *entry; entry++) {
        const size_t length = strcspn(*entry, "=");
        if (strncmp(*entry, PREFIX, prefix) == 0 && strncmp(*entry + prefix, "TEST_", strlen("TEST_")) != 0 &&
            index_in_list(not_options, *entry + prefix, length - prefix) < 0 &&
            find_option(routine, *entry, length, true) < 0)
            return TG_INVALID_ARGUMENT;
    }
    return TG_OK;
}

static void set_frozen(bool value)
{
    pthread_mutex_lock(&lock);
    read_environment();
    frozen = value;
    pthread_mutex_unlock(&lock);
}

tg_status options_freeze(const char *routine)
{
    set_frozen(true);
    tg_status status = lacks_a_variable ? report_no_memory(routine) : check_variable_names(routine);
    for (option_id id = 0; id < OPTION_COUNT && !status; id++) {
        status = option_check(routine, id, table[id].info.variable, of_our_variables.texts[id]);
        if (!status && !option_is_ours(id))
            status = option_check(routine, id, table[id].starpu_variable, of_starpu_variables.texts[id]);
    }
    if (!status && log_file_errno)
        status = report(TG_FILE_ERROR, 0, routine, PREFIX "LOG_FILE: cannot open \"%s\": %s",
                        of_our_variables.texts[OPTION_LOG_FILE], strerror(log_file_errno));
    if (status)
        options_thaw();
    return status;
}

void options_thaw(void)
{
    set_frozen(false);
}

static int find_argument(const char *routine, const char *option)
{
    return find_option(routine, option ? option : "", option ? strlen(option) : 0, false);
}

/* Swaps *text with the value held. Returns 0, EBUSY when it is too late for the option, or the log file's errno. */
static int swap_value(tg_context *ctx, option_id id, char **text)
{
    if (table[id].scope == OF_WORKERS && frozen)
        return EBUSY;
    if (id == OPTION_LOG_FILE) {
        const char *path = *text ? *text : of_our_variables.texts[id];
        const int error = log_to_path(path ? path : "");
        if (error)
            return error;
        log_file_errno = 0;
    }
    char **held = &(table[id].scope == OF_CONTEXT ? &ctx->options : &of_process)->texts[id];
    char *previous = *held;
    *held = *text;
    *text = previous;
    apply_log_mask();
    return 0;
}

tg_status tg_set(tg_context *ctx, const char *option, const char *value)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    const int id = find_argument(__func__, option);
    if (id < 0 || option_check(__func__, (option_id)id, option, value))
        return TG_INVALID_ARGUMENT;
    ctx = context_or_own(ctx);
    char *text = value ? strdup(value) : NULL;
    if (!ctx || (value && !text)) {
        free(text);
        return report_no_memory(__func__);
    }

    pthread_mutex_lock(&lock);
    read_environment();
    const int error = swap_value(ctx, (option_id)id, &text);
    pthread_mutex_unlock(&lock);
    free(text);
    if (error && id == OPTION_LOG_FILE)
        return report(TG_FILE_ERROR, -2, __func__, "cannot open the log_file \"%s\": %s", value ? value : "",
                      strerror(error));
    if (error)
        return report(TG_INVALID_ARGUMENT, -1, __func__,
                      "%s belongs to the process, and the workers have started; %scall tg_finalize first", option,
                      grids_are_open() ? "free the grids and " : "");
    return TG_OK;
}

const char *tg_get(tg_context *ctx, const char *option)
{
    static _Thread_local char value[PATH_MAX];
    const int id = refuse_if_cut_off(__func__) ? -1 : find_argument(__func__, option);
    if (id < 0)
        return NULL;
    ctx = context_or_own(ctx);
    pthread_mutex_lock(&lock);
    read_environment();
    snprintf(value, sizeof value, "%s", text_of(ctx, (option_id)id));
    pthread_mutex_unlock(&lock);
    return value;
}

const tg_option_info *tg_option(int index)
{
    return index >= 0 && index < OPTION_COUNT ? &table[index].info : NULL;
}

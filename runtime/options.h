/* The one table of options, behind tg_set, the environment and tg_option. */
#ifndef RUNTIME_OPTIONS_H
#define RUNTIME_OPTIONS_H

#include "tegula.h"

typedef enum {
    OPTION_TILE,
    OPTION_SPLIT_K,
    OPTION_MATH,
    OPTION_MAX_ITERATIONS,
    OPTION_ANALYSIS,
    OPTION_CORES,
    OPTION_GPUS,
    OPTION_STREAMS,
    OPTION_GPU_MEMORY,
    OPTION_SCHEDULER,
    OPTION_DETERMINISTIC,
    OPTION_PROFILE,
    OPTION_NCCL,
    OPTION_CHECK_CALLS,
    OPTION_COMPAT_MIN_SIZE,
    OPTION_LOG_LEVEL,
    OPTION_LOG_MASK,
    OPTION_LOG_FILE,
    OPTION_TRACE,
    OPTION_GRAPH,
    OPTION_STATS,
    OPTION_COUNT
} option_id;

enum { AUTO = -1 };

typedef struct {
    char *texts[OPTION_COUNT]; /* NULL where not given */
} option_values;

void option_values_free(option_values *values);

/* ctx may be NULL for an option of the process. */
int64_t option_number(const tg_context *ctx, option_id id);
/* Lasts while the options are frozen. */
const char *option_text(option_id id);
/* Of an option of the process, at any time. */
void option_copy(option_id id, char *text, size_t size);
/* Whether the value comes from tg_set or a TEGULA_ variable, and not from StarPU's or the default. */
bool option_is_ours(option_id id);
tg_status option_check(const char *routine, option_id id, const char *source, const char *text);

/* Reads the environment again, unless frozen. */
void options_refresh(void);
/* Checks the environment and, if all is well, fixes the options of the process until options_thaw. */
tg_status options_freeze(const char *routine);
void options_thaw(void);

#endif

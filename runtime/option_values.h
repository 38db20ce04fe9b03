/* Parsers of option values. Each tells whether the text is valid, and gives its number. */
#ifndef RUNTIME_OPTION_VALUES_H
#define RUNTIME_OPTION_VALUES_H

#include <stdbool.h>
#include <stdint.h>

/* Those of StarPU's schedulers that respect a task's mask of processors and pass the suite. */
#define SCHEDULERS                                                                                                     \
    "dmdas, dmda, dmdap, dmdar, dmdasd, dm, lws, ws, prio, eager, random, modular-dmda, modular-dmdas, modular-heft, " \
    "modular-prio, modular-ws"
/* In the order of math_mode. */
#define MATH_MODES "default, tf32, emulated, emulated_eager"
#define ANALYSES "quick, thorough"
#define LOG_KINDS "errors, calls, hints, decisions"

typedef enum { TOGGLE_OFF, TOGGLE_ON, TOGGLE_AUTO } toggle;
typedef enum { QUICK_ANALYSIS, THOROUGH_ANALYSIS } analysis;

bool parse_positive_or_auto(const char *text, int64_t *number);
bool parse_count_or_auto(const char *text, int64_t *number);
bool parse_streams(const char *text, int64_t *number);
bool parse_mebibytes(const char *text, int64_t *number);
bool parse_scheduler(const char *text, int64_t *number);
bool parse_math(const char *text, int64_t *number);
bool parse_analysis(const char *text, int64_t *number);
bool parse_toggle(const char *text, int64_t *number);
bool parse_toggle_or_auto(const char *text, int64_t *number);
/* Both give a mask of tg_log_kind. */
bool parse_log_level(const char *text, int64_t *number);
bool parse_log_mask(const char *text, int64_t *number);
bool parse_path(const char *text, int64_t *number);

/* The place of the first `length` characters of word in a list such as "a, b, c", or -1. */
int index_in_list(const char *list, const char *word, unsigned long length);

#endif

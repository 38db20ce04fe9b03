/* The log: which kinds of message are on, and where they go. */
#ifndef RUNTIME_LOG_H
#define RUNTIME_LOG_H

#include "runtime/error.h"

bool log_is_on(tg_log_kind kind);
void log_line(tg_log_kind kind, const char *format, ...) PRINTF_LIKE(2);
void log_set_mask(unsigned mask);
/* Appends to the file, or to stderr for an empty path. Returns 0, or errno and changes nothing. */
int log_to_path(const char *path);

#endif

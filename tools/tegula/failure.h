/* How the command fails: one line on stderr, and an exit status. */
#ifndef TOOLS_TEGULA_FAILURE_H
#define TOOLS_TEGULA_FAILURE_H

#include "tegula.h"

typedef enum { SUCCESS, NUMERICAL_FAILURE, BAD_INPUT } outcome;

/* Both give false, so that steps chain with &&. The first failure decides the exit status. */
bool refuse(const char *reason, ...) __attribute__((format(printf, 1, 2)));
bool fail_numerically(const char *reason, ...) __attribute__((format(printf, 1, 2)));
/* Unless status is TG_OK, tells the library's last error and gives false. */
bool succeeded(tg_status status);
/* The library's last error, for the command's user. */
const char *last_error_text(void);
/* A line on stderr that changes no exit status. */
void warn(const char *reason, ...) __attribute__((format(printf, 1, 2)));
outcome exit_status(void);
/* NULL while there is none. */
const char *first_failure_message(void);

#endif

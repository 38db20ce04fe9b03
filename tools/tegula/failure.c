#include "tools/tegula/failure.h"

#include "runtime/printable.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>

static outcome first_failure;
static char first_message[PATH_MAX];

static void tell(outcome failure, const char *reason, va_list arguments)
{
    char later_message[sizeof first_message], *message = first_failure == SUCCESS ? first_message : later_message;
    vformat_shortened(message, sizeof first_message, reason, arguments);
    if (first_failure == SUCCESS)
        first_failure = failure;
    if (!is_leader())
        return;
    fflush(stdout);
    fprintf(stderr, "tegula: %s\n", as_line(message));
}

bool refuse(const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    tell(BAD_INPUT, reason, arguments);
    va_end(arguments);
    return false;
}

bool fail_numerically(const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    tell(NUMERICAL_FAILURE, reason, arguments);
    va_end(arguments);
    return false;
}

void warn(const char *reason, ...)
{
    char message[sizeof first_message];
    va_list arguments;
    va_start(arguments, reason);
    vformat_shortened(message, sizeof message, reason, arguments);
    va_end(arguments);
    fflush(stdout);
    if (is_leader())
        fprintf(stderr, "tegula: warning: %s\n", as_line(message));
}

/* The command's user called no routine, so its name and the place of an argument would mean nothing. */
const char *last_error_text(void)
{
    static char text[sizeof first_message];
    const char *message = tg_last_error()->message, *colon = strstr(message, ": ");
    if (colon && strncmp(message, "tg_", 3) == 0)
        message = colon + 2;
    char name[32];
    int used = 0;
    if (sscanf(message, "argument %*[0-9] (%31[^)])%n", name, &used) != 1 || used == 0)
        return message;
    snprintf(text, sizeof text, "%s%s", name, message + used);
    return text;
}

bool succeeded(tg_status status)
{
    switch (status) {
    case TG_OK:
        return true;
    case TG_NOT_POSITIVE_DEFINITE:
    case TG_SINGULAR:
    case TG_NOT_FINITE:
    case TG_NO_CONVERGENCE:
        return fail_numerically("%s", last_error_text());
    default:
        return refuse("%s", last_error_text());
    }
}

outcome exit_status(void)
{
    return first_failure;
}

const char *first_failure_message(void)
{
    return first_failure == SUCCESS ? NULL : first_message;
}

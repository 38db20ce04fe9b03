#include "runtime/log.h"

#include "runtime/cutoff.h"
#include "runtime/options.h"
#include "runtime/printable.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    FILE *file;
    bool owns_file;
    void (*callback)(tg_log_kind kind, const char *message, void *arg);
    void *arg;
} destination;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
WATCH_AT_FORK(lock)
static destination current;
static atomic_uint kinds;
static atomic_bool disabled;

static void send_to(destination next)
{
    if (process_is_cut_off())
        return;
    pthread_mutex_lock(&lock);
    if (current.owns_file)
        fclose(current.file);
    current = next;
    pthread_mutex_unlock(&lock);
}

static const char *label(tg_log_kind kind)
{
    return kind == TG_LOG_ERRORS ? "error" : kind == TG_LOG_CALLS ? "call" : kind == TG_LOG_HINTS ? "hint" : "decision";
}

bool log_is_on(tg_log_kind kind)
{
    return (kinds & kind) && !disabled && !process_is_cut_off();
}

void log_line(tg_log_kind kind, const char *format, ...)
{
    if (!log_is_on(kind))
        return;
    char text[MESSAGE_SIZE], message[LONGEST_ESCAPE * MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vformat_shortened(text, sizeof text, format, arguments);
    va_end(arguments);
    escape_line(message, sizeof message, text);

    pthread_mutex_lock(&lock);
    if (current.callback) {
        current.callback(kind, message, current.arg);
    } else {
        FILE *file = current.file ? current.file : stderr;
        fprintf(file, "[tegula %s] %s\n", label(kind), message);
        fflush(file);
    }
    pthread_mutex_unlock(&lock);
}

void log_set_mask(unsigned mask)
{
    kinds = mask;
}

int log_to_path(const char *path)
{
    FILE *file = NULL;
    if (*path && !disabled) {
        file = fopen(path, "ae");
        if (!file)
            return errno;
    }
    send_to((destination){.file = file, .owns_file = file != NULL});
    return 0;
}

void tg_log_to_file(FILE *file)
{
    send_to((destination){.file = file});
}

void tg_log_to_callback(void (*log)(tg_log_kind kind, const char *message, void *arg), void *arg)
{
    send_to((destination){.callback = log, .arg = arg});
}

void tg_log_disable(void)
{
    disabled = true;
    send_to((destination){0});
}

bool tg_log_is_on(tg_log_kind kind)
{
    options_refresh();
    return log_is_on(kind);
}

void tg_log_message(tg_log_kind kind, const char *message)
{
    if (message && tg_log_is_on(kind))
        log_line(kind, "%s", message);
}

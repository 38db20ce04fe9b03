#include "compat/policy.h"

#include "compat/dialect.h"
#include "compat/tally.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { BY_FAMILY = -1, MOST_CREDIT_FOR_LENGTH = 8 };

static pthread_once_t once = PTHREAD_ONCE_INIT;
static tg_context *context;
static int64_t asked_size = BY_FAMILY;
static atomic_bool has_workers, is_unsafe;

/* The workers stay behind in the parent. */
static void enter_child(void)
{
    is_unsafe = is_unsafe || has_workers;
    tally_stop();
}

static void read_settings(void)
{
    is_unsafe = tg_context_create(&context) || pthread_atfork(NULL, NULL, enter_child);
    const char *text = is_unsafe ? NULL : tg_get(context, "compat_min_size");
    char *end = NULL;
    const int64_t number = text ? strtoll(text, &end, 10) : BY_FAMILY;
    if (text && end != text && number >= 0)
        asked_size = number;
    tally_start(context);
}

double size_of_problem(const entry *e, void *const words[])
{
    int64_t least = INT64_MAX, most = 0;
    for (int i = 0; i < e->routine->size_count; i++) {
        const int64_t size = integer_at(e->integer_type, words[e->routine->first_size + i], 0);
        least = size < least ? size : least;
        most = size > most ? size : most;
    }
    const family kind = e->routine->family;
    if (least <= 0 || most == least || (kind != QR && kind != SVD))
        return (double)least;
    /* The order of a square that takes as long. */
    return (double)least * fmin(cbrt((double)most / (double)least), MOST_CREDIT_FOR_LENGTH);
}

bool gains(const routine *mapped, double size, bool has_gpu)
{
    const int64_t by_family =
        has_gpu ? dialect.thresholds[mapped->family].with_gpu : dialect.thresholds[mapped->family].on_cores;
    return size > 0 && size >= (double)(asked_size == BY_FAMILY ? by_family : asked_size);
}

bool may_gain(const routine *mapped, double size)
{
    pthread_once(&once, read_settings);
    return gains(mapped, size, true) || gains(mapped, size, false);
}

bool is_unsafe_here(void)
{
    return is_unsafe;
}

bool has_started(tg_status status)
{
    static atomic_bool has_warned;
    has_workers = has_workers || !status;
    /* Whoever has misspelt a variable would otherwise never learn why nothing is faster. */
    if ((status == TG_INVALID_ARGUMENT || status == TG_FILE_ERROR) && !atomic_exchange(&has_warned, true))
        fprintf(stderr, "%s passes all calls on: %s\n", dialect.library, tg_last_error()->message);
    return !status;
}

tg_context *own_context(void)
{
    return context;
}

#include "compat/policy.h"

#include "compat/dialect.h"
#include "compat/tally.h"
#include "runtime/printable.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BY_FAMILY = -1, MOST_CREDIT_FOR_LENGTH = 8 };

static tg_context *context;
static int64_t asked_size = BY_FAMILY;

static void create_context(void)
{
    if (load_tegula())
        tegula.context_create(&context);
}

tg_context *own_context(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_context);
    return context;
}

static bool may_have_options(void)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, "TEGULA_", strlen("TEGULA_")) == 0)
            return true;
    return program_has_tegula();
}

static void read_settings(void)
{
    if (!may_have_options() || !own_context())
        return;
    const char *text = tegula.get(context, "compat_min_size");
    char *end = NULL;
    const int64_t number = text ? strtoll(text, &end, 10) : BY_FAMILY;
    if (text && end != text && number >= 0)
        asked_size = number;
    tally_start();
}

double size_of_problem(const entry *e, void *const words[])
{
    int64_t least = INT64_MAX, most = 0;
    for (int i = 0; i < e->routine->size_count; i++) {
        const int64_t size = integer_at(e->integer_type, words[e->routine->first_size + i], 0);
        least = lesser(least, size);
        most = greater(most, size);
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
        has_gpu ? dialect.families[mapped->family].least_with_gpu : dialect.families[mapped->family].least_on_cores;
    return size > 0 && size >= (double)(asked_size == BY_FAMILY ? by_family : asked_size);
}

bool may_gain(const routine *mapped, double size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return gains(mapped, size, true) || gains(mapped, size, false);
}

bool has_started(tg_status status)
{
    static atomic_bool has_warned;
    /* Whoever has misspelt a variable would otherwise never learn why nothing is faster. */
    if ((status == TG_INVALID_ARGUMENT || status == TG_FILE_ERROR) && !atomic_exchange(&has_warned, true)) {
        char line[BUFSIZ];
        escape_line(line, sizeof line, tegula.last_error()->message);
        fprintf(stderr, "%s passes all calls on: %s\n", dialect.library, line);
    }
    return !status;
}

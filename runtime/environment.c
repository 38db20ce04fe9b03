#include "runtime/environment.h"

#include "runtime/types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct {
    const char *name;
    char *value;
} saved[24];
static int saved_count;

void environment_override(const char *name, const char *value)
{
    const char *previous = getenv(name);
    if (saved_count == COUNT_OF(saved))
        return;
    saved[saved_count].name = name;
    saved[saved_count++].value = previous ? strdup(previous) : NULL;
    setenv(name, value, 1);
}

void environment_override_number(const char *name, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    environment_override(name, text);
}

void environment_suggest(const char *name, const char *value)
{
    if (!getenv(name))
        environment_override(name, value);
}

void environment_restore(void)
{
    while (saved_count > 0) {
        saved_count--;
        if (saved[saved_count].value)
            setenv(saved[saved_count].name, saved[saved_count].value, 1);
        else
            unsetenv(saved[saved_count].name);
        free(saved[saved_count].value);
    }
}

#include "runtime/environment.h"

#include "runtime/types.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_OVERRIDES = 24, ENTRY_SIZE = 64 };

static struct {
    const char *name;
    char *value;
    char empty_entry[ENTRY_SIZE];
} saved[MOST_OVERRIDES];
static int saved_count;
static bool has_failed;

/* To add a variable, setenv moves the array of entries and frees the one that another thread may be reading. So the
 * environment gets an array with room to spare, which lasts until the program itself has replaced it. */
static void append(char *entry)
{
    static char **roomy;
    static size_t capacity;
    size_t count = 0;
    while (environ && environ[count])
        count++;
    if (!roomy || environ != roomy) {
        char **copy = (char **)malloc((count + MOST_OVERRIDES + 1) * sizeof *copy);
        if (!copy)
            return;
        for (size_t i = 0; i < count; i++)
            copy[i] = environ[i];
        copy[count] = NULL;
        atomic_thread_fence(memory_order_release);
        environ = copy;
        free((void *)roomy);
        roomy = copy;
        capacity = count + MOST_OVERRIDES;
    }
    if (count == capacity)
        return;
    roomy[count + 1] = NULL;
    atomic_thread_fence(memory_order_release);
    roomy[count] = entry;
}

void environment_override(const char *name, const char *value)
{
    const char *previous = getenv(name);
    char *copy = previous ? strdup(previous) : NULL;
    if (saved_count == COUNT_OF(saved) || (previous && !copy)) {
        free(copy);
        has_failed = true;
        return;
    }
    if (!previous) {
        snprintf(saved[saved_count].empty_entry, ENTRY_SIZE, "%s=", name);
        append(saved[saved_count].empty_entry);
    }
    saved[saved_count].name = name;
    saved[saved_count++].value = copy;
    has_failed |= setenv(name, value, 1) != 0;
}

bool environment_is_as_asked(void)
{
    return !has_failed;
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
    has_failed = false;
    while (saved_count > 0) {
        saved_count--;
        if (saved[saved_count].value)
            setenv(saved[saved_count].name, saved[saved_count].value, 1);
        else
            unsetenv(saved[saved_count].name);
        free(saved[saved_count].value);
    }
}

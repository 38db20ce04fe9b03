#include "runtime/option_values.h"

#include "runtime/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int index_in_list(const char *list, const char *word, unsigned long length)
{
    for (int index = 0; *list; index++) {
        const size_t item = strcspn(list, ",");
        if (item == length && strncmp(list, word, length) == 0)
            return index;
        list += item;
        list += strspn(list, ", ");
    }
    return -1;
}

/* Returns what follows the digits, or NULL. */
static const char *parse_digits(const char *text, int64_t *number)
{
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 12)
        return NULL;
    *number = strtoll(text, NULL, 10);
    return text + digits;
}

static bool parse_between(const char *text, int64_t least, int64_t most, int64_t *number)
{
    const char *rest = parse_digits(text, number);
    return rest && !*rest && *number >= least && *number <= most;
}

static bool parse_auto(const char *text, int64_t *number)
{
    *number = AUTO;
    return strcmp(text, "auto") == 0;
}

bool parse_positive_or_auto(const char *text, int64_t *number)
{
    return parse_auto(text, number) || parse_between(text, 1, INT32_MAX, number);
}

bool parse_count_or_auto(const char *text, int64_t *number)
{
    return parse_auto(text, number) || parse_between(text, 0, INT32_MAX, number);
}

bool parse_streams(const char *text, int64_t *number)
{
    return parse_auto(text, number) || parse_between(text, 1, 32, number);
}

bool parse_mebibytes(const char *text, int64_t *number)
{
    if (parse_auto(text, number))
        return true;
    const char *unit = parse_digits(text, number);
    if (!unit)
        return false;
    if (strcasecmp(unit, "G") == 0 || strcasecmp(unit, "GiB") == 0)
        *number *= 1024;
    else if (*unit && strcasecmp(unit, "M") != 0 && strcasecmp(unit, "MiB") != 0)
        return false;
    return *number >= 1 && *number <= INT32_MAX;
}

bool parse_scheduler(const char *text, int64_t *number)
{
    *number = index_in_list(SCHEDULERS, text, strlen(text));
    return *number >= 0;
}

bool parse_math(const char *text, int64_t *number)
{
    *number = index_in_list(MATH_MODES, text, strlen(text));
    return *number >= 0;
}

bool parse_analysis(const char *text, int64_t *number)
{
    *number = index_in_list(ANALYSES, text, strlen(text));
    return *number >= 0;
}

bool parse_toggle(const char *text, int64_t *number)
{
    *number = index_in_list("off, on", text, strlen(text));
    return *number >= 0 || parse_between(text, TOGGLE_OFF, TOGGLE_ON, number);
}

bool parse_toggle_or_auto(const char *text, int64_t *number)
{
    *number = TOGGLE_AUTO;
    return strcmp(text, "auto") == 0 || parse_toggle(text, number);
}

bool parse_log_level(const char *text, int64_t *number)
{
    int64_t level = index_in_list("off, " LOG_KINDS, text, strlen(text));
    if (level < 0 && !parse_between(text, 0, 4, &level))
        return false;
    *number = (1 << level) - 1;
    return true;
}

bool parse_log_mask(const char *text, int64_t *number)
{
    if (parse_between(text, 0, 15, number))
        return true;
    *number = 0;
    while (*text) {
        const size_t length = strcspn(text, ", ");
        const int kind = index_in_list(LOG_KINDS, text, length);
        if (kind < 0)
            return false;
        *number |= 1 << kind;
        text += length;
        text += strspn(text, ", ");
    }
    return *number != 0;
}

bool parse_path(const char *text, int64_t *number)
{
    *number = 0;
    return strlen(text) < PATH_MAX;
}

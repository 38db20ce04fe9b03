#include "tools/tegula/report.h"

#include "runtime/printable.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 8 };

static bool wanted, is_incomplete, needs_comma;
static FILE *members;
static char *members_text;
static size_t members_length;
static char closers[DEEPEST];
static int depth;

void set_json(bool is_wanted)
{
    wanted = is_wanted;
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!wanted)
        vprintf(format, arguments);
    va_end(arguments);
}

const char *as_line(const char *text)
{
    static char line[LONGEST_ESCAPE * PATH_MAX];
    return escape_line(line, sizeof line, text);
}

__attribute__((format(printf, 1, 2))) static void put(const char *format, ...)
{
    if (!wanted)
        return;
    if (!members)
        members = open_memstream(&members_text, &members_length);
    va_list arguments;
    va_start(arguments, format);
    is_incomplete |= !members || vfprintf(members, format, arguments) < 0;
    va_end(arguments);
}

/* A file's name, and what a message quotes from one, can hold any bytes. */
static void put_string(const char *text)
{
    put("\"");
    for (const char *next = text; *next;) {
        const int length = character_length(next);
        if (length == 0 || (unsigned char)*next < ' ')
            put("\\u%04x", length == 0 ? 0xfffdU : (unsigned char)*next);
        else
            put("%s%.*s", strchr("\"\\", *next) ? "\\" : "", length, next);
        next += length > 0 ? length : 1;
    }
    put("\"");
}

static void begin_value(const char *name)
{
    put("%s", needs_comma ? ", " : "");
    needs_comma = true;
    if (name) {
        put_string(name);
        put(": ");
    }
}

void json_text(const char *name, const char *text)
{
    begin_value(name);
    if (text)
        put_string(text);
    else
        put("null");
}

void json_integer(const char *name, int64_t value)
{
    begin_value(name);
    put("%" PRId64, value);
}

static void json_digits(const char *name, double value, int significant)
{
    begin_value(name);
    if (isfinite(value))
        put("%.*g", significant, value);
    else
        put("null");
}

void json_number(const char *name, double value)
{
    json_digits(name, value, 9);
}

void json_truth(const char *name, bool value)
{
    begin_value(name);
    put("%s", value ? "true" : "false");
}

static void open_with(const char *name, const char brackets[2])
{
    begin_value(name);
    put("%c", brackets[0]);
    closers[depth++] = brackets[1];
    needs_comma = false;
}

void json_open_object(const char *name)
{
    open_with(name, "{}");
}

void json_open_list(const char *name)
{
    open_with(name, "[]");
}

void json_close(void)
{
    put("%c", closers[--depth]);
    needs_comma = true;
}

void report_values(const char *title, const char *name, const double *values, int64_t count, int digits, bool is_listed)
{
    if (is_listed)
        say("%s:\n", title);
    json_open_list(name);
    for (int64_t i = 0; i < count; i++) {
        json_digits(NULL, values[i], digits);
        if (is_listed)
            say("%.*g\n", digits, values[i]);
    }
    json_close();
}

bool json_print(int status, const char *error)
{
    while (depth > 0)
        json_close();
    json_integer("status", status);
    json_text("error", error);
    is_incomplete |= members && fclose(members) != 0;
    if (wanted && !is_incomplete)
        printf("{%s}\n", members_text);
    free(members_text);
    return !is_incomplete;
}

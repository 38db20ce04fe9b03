#include "runtime/profile_text.h"

#include "heuristics/hardware/hardware.h"
#include "runtime/printable.h"
#include "runtime/types.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAGIC "tegula-profile"
#define BLANKS " \t"
#define MEASURED(member) offsetof(tg_hardware, measured.member)

enum { LINE_SIZE = 256 };

static const struct {
    const char *key;
    size_t offset;
    double least, most;
} figures[] = {
    {"fp64", MEASURED(rates.fp64), 1e6, 1e18},
    {"fp32", MEASURED(rates.fp32), 1e6, 1e18},
    {"tf32", MEASURED(rates.tf32), 1e6, 1e19},
    {"fp16", MEASURED(rates.fp16), 1e6, 1e19},
    {"fp8", MEASURED(rates.fp8), 1e6, 1e19},
    {"fp4", MEASURED(rates.fp4), 1e6, 1e19},
    {"int8", MEASURED(rates.int8), 1e6, 1e19},
    {"memory_bandwidth", MEASURED(memory_bandwidth), 1e6, 1e16},
    {"bus_bandwidth", MEASURED(bus_bandwidth), 1e7, 1e14},
    {"task_seconds", MEASURED(task_seconds), 1e-8, 0.1},
};

typedef struct {
    profile *p;
    size_t start, next; /* of this line and of the next */
    int number;
    char line[LINE_SIZE];
    unsigned seen; /* a bit for each figure of this section */
} reader;

static void mask_unprintable(char *text)
{
    while (*text) {
        if (*text != '\t' && printable_length(text) == 0)
            *text = '?';
        text += character_length(text);
    }
}

bool profile_fail(profile *p, const char *cause, ...)
{
    p->lacks_memory = false;
    va_list arguments;
    va_start(arguments, cause);
    vsnprintf(p->fault, sizeof p->fault, cause, arguments);
    va_end(arguments);
    mask_unprintable(p->fault);
    return false;
}

#define FAIL_AT(r, cause, ...) profile_fail((r)->p, "line %d: " cause, (r)->number, __VA_ARGS__)

static char *trimmed(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        text[--length] = 0;
    return text + strspn(text, BLANKS);
}

/* Skips blank lines and comments. What a message may quote has no control characters, and is cut short. */
static bool next_line(reader *r)
{
    while (r->next < r->p->size) {
        const char *start = r->p->text + r->next, *end = start + strcspn(start, "\r\n");
        const char *first = start + strspn(start, BLANKS);
        r->start = r->next;
        r->next += (size_t)(end - start) + (strncmp(end, "\r\n", 2) == 0 ? 2 : 1);
        r->number++;
        if (first == end || *first == '#')
            continue;
        snprintf(r->line, sizeof r->line, "%.*s", (int)(end - first), first);
        mask_unprintable(r->line);
        if (*r->line != '[')
            r->line[strcspn(r->line, "#")] = 0;
        /* A line that is cut short must not pass for a number. */
        const char *rest = first + strlen(r->line) + strspn(first + strlen(r->line), BLANKS);
        if (rest < end && *rest != '#')
            r->line[LINE_SIZE - 2] = '?';
        trimmed(r->line);
        return true;
    }
    return false;
}

static bool read_version(reader *r)
{
    char *end = NULL;
    const bool has_magic = next_line(r) && strncasecmp(r->line, MAGIC, strlen(MAGIC)) == 0;
    const long version = has_magic ? strtol(r->line + strlen(MAGIC), &end, 10) : 0;
    if (version < 1 || (version == PROFILE_VERSION && *end))
        return profile_fail(r->p, "it is not a profile, which is UTF-8 and begins with \"" MAGIC " %d\"",
                            PROFILE_VERSION);
    r->p->version = version;
    return version <= PROFILE_VERSION ||
           profile_fail(r->p, "it has format %ld, from a later Tegula; this one reads format %d", version,
                        PROFILE_VERSION);
}

static bool close_section(const reader *r)
{
    if (r->p->count == 0)
        return true;
    profile_section *last = &r->p->sections[r->p->count - 1];
    last->end = r->start;
    return last->hardware.multiprocessors > 0 ||
           FAIL_AT(r, "the section [%s] ends without multiprocessors", last->hardware.name);
}

/* The first that only a comment follows, for a name and a comment may both have brackets. */
static char *closing_bracket(char *line)
{
    for (char *bracket = strchr(line, ']'); bracket; bracket = strchr(bracket + 1, ']')) {
        const char next = bracket[1 + strspn(bracket + 1, BLANKS)];
        if (!next || next == '#')
            return bracket;
    }
    return NULL;
}

static bool open_section(reader *r)
{
    char *bracket = closing_bracket(r->line);
    if (!bracket)
        return FAIL_AT(r, "\"%.64s\" must be a name in brackets", r->line);
    *bracket = 0;
    const char *name = trimmed(r->line + 1);
    if (!*name || strlen(name) >= sizeof r->p->sections->hardware.name)
        return FAIL_AT(r, "a name must have 1 to %zu bytes", sizeof r->p->sections->hardware.name - 1);
    if (profile_find(r->p, name))
        return FAIL_AT(r, "there is a section [%s] already", name);
    if (r->p->count == MOST_SECTIONS)
        return FAIL_AT(r, "there are more than %d sections", MOST_SECTIONS);
    profile_section *section = &r->p->sections[r->p->count++];
    *section = (profile_section){.start = r->start};
    memcpy(section->hardware.name, name, strlen(name) + 1);
    r->seen = 0;
    return true;
}

/* NaN unless all of the text is a number. */
static double number_in(const char *text)
{
    char *end = NULL;
    const double number = strtod(text, &end);
    return end > text && !*end ? number : (double)NAN;
}

static bool read_multiprocessors(const reader *r, tg_hardware *hardware, const char *text)
{
    const double count = number_in(text);
    if (hardware->multiprocessors > 0)
        return FAIL_AT(r, "%s is given twice", "multiprocessors");
    if (!(count >= 1 && count <= MOST_MULTIPROCESSORS && count == floor(count)))
        return FAIL_AT(r, "multiprocessors is \"%.32s\", but must be a whole number from 1 to %d", text,
                       MOST_MULTIPROCESSORS);
    hardware->multiprocessors = (int)count;
    return true;
}

static bool read_figure(reader *r, tg_hardware *hardware, int index, const char *text)
{
    const double value = number_in(text);
    if (r->seen & 1U << index)
        return FAIL_AT(r, "%s is given twice", figures[index].key);
    if (value != 0 && !(value >= figures[index].least && value <= figures[index].most))
        return FAIL_AT(r, "%s is \"%.32s\", but must be a number from %g to %g", figures[index].key, text,
                       figures[index].least, figures[index].most);
    r->seen |= 1U << index;
    memcpy((char *)hardware + figures[index].offset, &value, sizeof value);
    return true;
}

static bool read_entry(reader *r)
{
    const size_t length = strspn(r->line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    char *equals = r->line + length + strspn(r->line + length, BLANKS);
    if (length == 0 || *equals != '=' || r->p->count == 0)
        return FAIL_AT(r, "\"%.64s\" is not \"[name]\", \"key = value\" under one, or \"end\"", r->line);
    r->line[length] = 0;
    const char *key = r->line, *value = trimmed(equals + 1);
    tg_hardware *hardware = &r->p->sections[r->p->count - 1].hardware;
    if (strcasecmp(key, "multiprocessors") == 0)
        return read_multiprocessors(r, hardware, value);
    for (int i = 0; i < COUNT_OF(figures); i++)
        if (strcasecmp(key, figures[i].key) == 0)
            return read_figure(r, hardware, i, value);
    /* A later release has added it. */
    return true;
}

static bool read_lines(profile *p)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const size_t mark = strlen(byte_order_mark);
    reader r = {.p = p, .next = strncmp(p->text, byte_order_mark, mark) == 0 ? mark : 0};
    if (!read_version(&r))
        return false;
    if (strlen(p->text) != p->size)
        return profile_fail(p, "it has a NUL byte");
    while (next_line(&r)) {
        if (strcasecmp(r.line, "end") == 0) {
            p->last_line = r.start;
            return close_section(&r) && (!next_line(&r) || FAIL_AT(&r, "\"%.64s\" comes after \"end\"", r.line));
        }
        if (*r.line == '[' ? !close_section(&r) || !open_section(&r) : !read_entry(&r))
            return false;
    }
    return profile_fail(p, "it is cut short: its last line must be \"end\"");
}

bool profile_parse(profile *p)
{
    p->text[p->size] = 0;
    p->version = p->count = 0;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale) {
        profile_fail(p, "there is no memory to read it");
        p->lacks_memory = true;
        return false;
    }
    locale_t previous = uselocale(c_locale);
    const bool is_sound = read_lines(p);
    freelocale(uselocale(previous));
    return is_sound;
}

const profile_section *profile_find(const profile *p, const char *name)
{
    for (int i = 0; i < p->count; i++)
        if (strcmp(p->sections[i].hardware.name, name) == 0)
            return &p->sections[i];
    return NULL;
}

static void print_section(FILE *stream, const tg_hardware *hardware)
{
    fprintf(stream, "[%s]\nmultiprocessors = %d\n", hardware->name, hardware->multiprocessors);
    for (int i = 0; i < COUNT_OF(figures); i++) {
        double value;
        memcpy(&value, (const char *)hardware + figures[i].offset, sizeof value);
        if (value != 0)
            fprintf(stream, "%s = %.4g\n", figures[i].key, value);
    }
    fputc('\n', stream);
}

static bool is_among(const char *name, const tg_hardware *hardware, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(hardware[i].name, name) == 0)
            return true;
    return false;
}

void profile_print(FILE *stream, const profile *old, const tg_hardware *hardware, int count)
{
    if (old)
        fwrite(old->text, 1, old->count > 0 ? old->sections[0].start : old->last_line, stream);
    else
        fprintf(stream, MAGIC " %d\n# Operations a second, bytes a second, and seconds.\n\n", PROFILE_VERSION);
    for (int i = 0; old && i < old->count; i++) {
        const profile_section *kept = &old->sections[i];
        if (!is_among(kept->hardware.name, hardware, count))
            fwrite(old->text + kept->start, 1, kept->end - kept->start, stream);
    }
    for (int i = 0; i < count; i++)
        print_section(stream, &hardware[i]);
    fputs(old ? old->text + old->last_line : "end\n", stream);
}

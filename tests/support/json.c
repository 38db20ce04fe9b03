#include "tests/support/json.h"

#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

/* Check's own assertions would write a line to a file for each character. */
static void expect(bool holds, const char *what, const char *at)
{
    if (!holds)
        ck_abort_msg("JSON needs %s at \"%.200s\"", what, at);
}

static bool take(const char **at, const char *word)
{
    const bool is_there = strncmp(*at, word, strlen(word)) == 0;
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

static void skip_blanks(const char **at)
{
    *at += strspn(*at, " \t\r\n");
}

static bool take_token(const char **at, const char *token)
{
    skip_blanks(at);
    return take(at, token);
}

static void take_digits(const char **at)
{
    expect(strspn(*at, DIGITS) > 0, "a digit", *at);
    *at += strspn(*at, DIGITS);
}

static double read_number(const char **at)
{
    const char *start = *at;
    take(at, "-");
    if (!take(at, "0"))
        take_digits(at);
    if (take(at, "."))
        take_digits(at);
    if (take(at, "e") || take(at, "E")) {
        if (!take(at, "+"))
            take(at, "-");
        take_digits(at);
    }
    return strtod(start, NULL);
}

/* Writes UTF-8, and returns its end. */
static char *read_escape(const char **at, char *out)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (!take(at, "u")) {
        const char *letter = strchr(letters, **at);
        expect(letter && *letter, "an escape", *at);
        ++*at;
        *out++ = meanings[letter - letters];
        return out;
    }
    expect(strspn(*at, "0123456789abcdefABCDEF") >= 4, "four hexadecimal digits", *at);
    const long code = strtol(scratch_text("%.4s", *at), NULL, 16);
    *at += 4;
    const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : 2;
    *out++ = (char)((const int[]){0, 0xc0, 0xe0}[following] | code >> 6 * following);
    for (int byte = following - 1; byte >= 0; byte--)
        *out++ = (char)(0x80 | (code >> 6 * byte & 0x3f));
    return out;
}

/* After the opening quote. */
static const char *read_text(const char **at)
{
    const char *end = *at;
    for (; *end != '"'; end += *end == '\\' && end[1] ? 2 : 1)
        expect((unsigned char)*end >= ' ', "a closing quote", *at);
    char *text = scratch((size_t)(end - *at) + 1), *out = text;
    while (!take(at, "\"")) {
        if (take(at, "\\"))
            out = read_escape(at, out);
        else
            *out++ = *(*at)++;
    }
    return text;
}

static json *read_value(const char **at);

static const char *read_name(const char **at, const json *object)
{
    expect(take_token(at, "\""), "a name", *at);
    const char *name = read_text(at);
    expect(!find_member(object, name), "a new name", name);
    expect(take_token(at, ":"), "a colon", *at);
    return name;
}

static void read_children(const char **at, json *parent, json_kind kind, const char *closer)
{
    parent->kind = kind;
    for (json **link = &parent->first; !take_token(at, closer); link = &(*link)->next) {
        expect(!parent->first || take(at, ","), "a comma", *at);
        const char *name = kind == JSON_OBJECT ? read_name(at, parent) : NULL;
        *link = read_value(at);
        (*link)->name = name;
    }
}

static json *read_value(const char **at)
{
    json *value = scratch(sizeof *value);
    if (take_token(at, "{"))
        read_children(at, value, JSON_OBJECT, "}");
    else if (take(at, "["))
        read_children(at, value, JSON_LIST, "]");
    else if (take(at, "\""))
        *value = (json){JSON_TEXT, .text = read_text(at)};
    else if (take(at, "true"))
        value->kind = JSON_TRUE;
    else if (take(at, "false"))
        value->kind = JSON_FALSE;
    else if (!take(at, "null"))
        *value = (json){JSON_NUMBER, .number = read_number(at)};
    return value;
}

const json *parse_json(const char *text)
{
    const json *value = read_value(&text);
    skip_blanks(&text);
    expect(!*text, "to end", text);
    return value;
}

const json *find_member(const json *object, const char *name)
{
    expect(object->kind == JSON_OBJECT, "an object", name);
    const json *found = object->first;
    while (found && strcmp(found->name, name) != 0)
        found = found->next;
    return found;
}

const json *member(const json *object, const char *name)
{
    const json *found = find_member(object, name);
    expect(found, "a member", name);
    return found;
}

const char *text_in(const json *object, const char *name)
{
    expect(member(object, name)->kind == JSON_TEXT, "a text", name);
    return member(object, name)->text;
}

double number_in(const json *object, const char *name)
{
    expect(member(object, name)->kind == JSON_NUMBER, "a number", name);
    return member(object, name)->number;
}

int64_t integer_in(const json *object, const char *name)
{
    const double number = number_in(object, name);
    expect(number == (double)(int64_t)number, "an integer", name);
    return (int64_t)number;
}

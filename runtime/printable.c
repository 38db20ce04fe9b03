#include "runtime/printable.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4 };

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static int decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char lead = (unsigned char)*text;
    *code = lead;
    if (lead < 0xc0 || lead >= 0xf8)
        return lead < 0x80;
    const int length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if (!continues_character(text[i]))
            return 0;
        *code = *code << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    return *code >= least[length] && *code <= 0x10ffff && (*code < 0xd800 || *code > 0xdfff) ? length : 0;
}

int character_length(const char *text)
{
    uint32_t code;
    return decode(text, &code);
}

int printable_length(const char *text)
{
    enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
    uint32_t code;
    const int length = decode(text, &code);
    const bool is_control = code < ' ' || (code > '~' && code < 0xa0);
    return is_control || code == LINE_SEPARATOR || code == PARAGRAPH_SEPARATOR ? 0 : length;
}

char *escape_line(char *line, size_t size, const char *text)
{
    size_t used = 0;
    while (*text) {
        const size_t length = (size_t)printable_length(text);
        char shown[LONGEST_ESCAPE + 1] = "";
        if (*text == '\\')
            shown[0] = shown[1] = '\\';
        else if (length > 0)
            memcpy(shown, text, length);
        else
            snprintf(shown, sizeof shown, "\\x%02x", (unsigned char)*text);
        if (used + strlen(shown) >= size)
            break;
        used = (size_t)(stpcpy(line + used, shown) - line);
        text += length > 0 ? length : 1;
    }
    line[used] = '\0';
    return line;
}

/* The nearest place in that direction which is not inside a character. */
static size_t between_characters(const char *text, size_t place, int direction)
{
    for (int steps = 1; steps < LONGEST_CHARACTER && continues_character(text[place]); steps++)
        place += (size_t)direction;
    return place;
}

void vformat_shortened(char *text, size_t size, const char *format, va_list arguments)
{
    static const char gap[] = "...";
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(text, size, format, arguments);
    if (length >= 0 && (size_t)length >= size) {
        const size_t room = size - sizeof gap, head = between_characters(text, room / 3, -1);
        char *whole = malloc((size_t)length + 1);
        const char *tail = "";
        if (whole) {
            vsnprintf(whole, (size_t)length + 1, format, again);
            tail = whole + between_characters(whole, (size_t)length - (room - head), 1);
        }
        snprintf(text + head, size - head, "%s%s", gap, tail);
        free(whole);
    }
    va_end(again);
}

void format_shortened(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vformat_shortened(text, size, format, arguments);
    va_end(arguments);
}

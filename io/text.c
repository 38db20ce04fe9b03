#include "io/text.h"

enum { NO_BREAK_SPACE = 0xA0, MINUS_SIGN = 0x2212, BYTE_ORDER_MARK = 0xFEFF };

static int read_unit(text_reader *text)
{
    int first = input_byte(text->in);
    if (first == EOF || text->encoding == TEXT_UTF8)
        return first;
    int second = input_byte(text->in);
    if (second == EOF) {
        input_fail(text->in, "the file ends in the middle of a UTF-16 character");
        return EOF;
    }
    return text->encoding == TEXT_UTF16_LITTLE ? second << 8 | first : first << 8 | second;
}

static int next_unit(text_reader *text)
{
    int unit = text->unit_ahead;
    if (unit != EOF)
        text->unit_ahead = read_unit(text);
    return unit;
}

/* A byte that starts no UTF-8 sequence stands for itself, so comments may be in any 8-bit encoding. */
static int finish_utf8(text_reader *text, int lead)
{
    int expected = 1 + (lead >= 0xE0) + (lead >= 0xF0);
    int character = lead & (0x3F >> expected);
    for (int i = 0; i < expected; i++) {
        if ((text->unit_ahead & 0xC0) != 0x80)
            return lead;
        character = character << 6 | (next_unit(text) & 0x3F);
    }
    return character >= 0x80 ? character : lead;
}

/* Gives every line end as '\n' and every blank as ' '. */
static int next_character(text_reader *text)
{
    int character = next_unit(text);
    if (character >= 0xC0 && text->encoding == TEXT_UTF8)
        character = finish_utf8(text, character);
    switch (character) {
    case '\0':
        input_fail(text->in, "a NUL byte: the file is damaged, or is neither Matrix Market nor NumPy");
        return EOF;
    case '\r':
        if (text->unit_ahead == '\n')
            next_unit(text);
        return '\n';
    case '\t':
    case '\v':
    case '\f':
    case NO_BREAK_SPACE:
    case BYTE_ORDER_MARK:
        return ' ';
    case MINUS_SIGN:
        return '-';
    default:
        return character;
    }
}

/* UTF-16 without a byte order mark shows in the zero bytes of its ASCII. */
static text_encoding detect_encoding(const input_file *in)
{
    const unsigned char *head = in->head;
    bool long_enough = in->head_size >= 4;
    if (input_starts_with(in, "\xFF\xFE") || (long_enough && head[0] && !head[1] && head[2] && !head[3]))
        return TEXT_UTF16_LITTLE;
    if (input_starts_with(in, "\xFE\xFF") || (long_enough && !head[0] && head[1] && !head[2] && head[3]))
        return TEXT_UTF16_BIG;
    return TEXT_UTF8;
}

void text_begin(text_reader *text, input_file *in)
{
    text->in = in;
    text->encoding = detect_encoding(in);
    text->unit_ahead = read_unit(text);
}

static bool ends_line(int character)
{
    return character == '\n' || character == EOF;
}

static bool is_comment_mark(int character)
{
    return character == '%' || character == '#';
}

/* Takes the field that starts with `character`, and gives the character after it. */
static int read_field(text_reader *text, int character)
{
    char unkept[TEXT_FIELD_SIZE];
    char *field = text->count < TEXT_FIELDS ? text->fields[text->count] : unkept;
    size_t length = 0;
    for (; character != ' ' && !ends_line(character); character = next_character(text)) {
        bool printable = character > ' ' && character <= '~', fits = length + 1 < TEXT_FIELD_SIZE;
        if (text->marks == 0 && !(printable && fits)) {
            if (printable)
                input_fail(text->in, "'%.20s...' is too long to be a number", field);
            else
                input_fail(text->in, "unexpected character U+%04X outside a comment", (unsigned)character);
            return EOF;
        }
        if (fits)
            field[length++] = (char)(printable ? character : '?');
    }
    field[length] = '\0';
    text->count++;
    return character;
}

bool text_next_line(text_reader *text)
{
    if (text->unit_ahead == EOF || text->in->status)
        return false;
    text->in->line++;
    text->count = text->marks = 0;
    int character = next_character(text);
    while (!ends_line(character)) {
        if (character == ' ') {
            character = next_character(text);
        } else if (!is_comment_mark(character)) {
            character = read_field(text, character);
        } else if (text->count == 0) {
            text->marks++;
            character = next_character(text);
        } else {
            while (!ends_line(character))
                character = next_character(text);
        }
    }
    return !text->in->status;
}

bool text_next_data_line(text_reader *text)
{
    while (text_next_line(text))
        if (text->count > 0 && text->marks == 0)
            return true;
    return false;
}

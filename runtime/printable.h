/* Paths, names and values come from users, and may be any bytes of any length. These keep them text. The command and
 * the drop-in libraries compile this too, so it needs nothing but the C library. */
#ifndef RUNTIME_PRINTABLE_H
#define RUNTIME_PRINTABLE_H

#include <stdarg.h>
#include <stddef.h>

enum { LONGEST_ESCAPE = 4 };

/* The bytes of the character that the text starts with, or 0 if that is not UTF-8. */
int character_length(const char *text);
/* Likewise, but 0 for a control character or a line separator too. */
int printable_length(const char *text);

/* For a line of the log or of a terminal: a backslash is doubled, and each byte of what is not printable becomes \xNN.
 * LONGEST_ESCAPE bytes for each are enough; with less, it ends after a whole character or escape. Gives line. */
char *escape_line(char *line, size_t size, const char *text);

/* As snprintf, but what is too long loses whole characters from its middle, since a cause comes after its path. */
void format_shortened(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
void vformat_shortened(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

#endif

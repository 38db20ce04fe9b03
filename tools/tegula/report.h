/* The report on stdout. A subcommand gives it both as text and as the members of a JSON object, which is printed at the
 * end. Only one of the two appears. */
#ifndef TOOLS_TEGULA_REPORT_H
#define TOOLS_TEGULA_REPORT_H

#include <stdbool.h>
#include <stdint.h>

void set_json(bool is_wanted);

void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A path or a message, escaped for the text. It lasts until the next. */
const char *as_line(const char *text);

/* Each adds to the innermost open object or, with a NULL name, list. */
void json_text(const char *name, const char *text); /* null for NULL */
void json_integer(const char *name, int64_t value);
void json_number(const char *name, double value); /* null unless finite */
void json_truth(const char *name, bool value);
void json_open_object(const char *name);
void json_open_list(const char *name);
void json_close(void);

/* As a list in JSON and, if it is_listed, one on each line under the title. */
void report_values(const char *title, const char *name, const double *values, int64_t count, int digits,
                   bool is_listed);

/* Closes what is open, and adds the outcome. `error` is NULL after a success. False when memory has run out. */
bool json_print(int status, const char *error);

#endif

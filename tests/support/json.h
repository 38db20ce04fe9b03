/* A strict reader of JSON. Its values are scratch memory, and whatever is malformed or missing fails the test. */
#ifndef TESTS_SUPPORT_JSON_H
#define TESTS_SUPPORT_JSON_H

#include "tests/support/support.h"

typedef enum { JSON_NULL, JSON_FALSE, JSON_TRUE, JSON_NUMBER, JSON_TEXT, JSON_LIST, JSON_OBJECT } json_kind;

typedef struct json {
    json_kind kind;
    const char *name; /* of a member */
    const char *text;
    double number;
    struct json *first, *next; /* its first element or member, and its parent's next */
} json;

/* One value, with nothing but blanks after it. */
const json *parse_json(const char *text);

/* NULL if there is none. */
const json *find_member(const json *object, const char *name);
const json *member(const json *object, const char *name);
const char *text_in(const json *object, const char *name);
double number_in(const json *object, const char *name);
int64_t integer_in(const json *object, const char *name);

#endif

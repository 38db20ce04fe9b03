/* Splits text into lines of fields, in whichever encoding and with whichever line ends it was saved. */
#ifndef IO_TEXT_H
#define IO_TEXT_H

#include "io/input.h"

/* A field holds any double written out exactly, which takes up to 1385 characters. */
enum { TEXT_FIELDS = 6, TEXT_FIELD_SIZE = 1536 };

typedef enum { TEXT_UTF8, TEXT_UTF16_LITTLE, TEXT_UTF16_BIG } text_encoding;

typedef struct {
    input_file *in;
    text_encoding encoding;
    int unit_ahead;
    int64_t marks; /* the % or # that start the line, whose fields are then the words of a comment */
    int64_t count; /* of fields, even those past TEXT_FIELDS, which are not kept */
    char fields[TEXT_FIELDS][TEXT_FIELD_SIZE];
} text_reader;

void text_begin(text_reader *text, input_file *in);
/* Each gives false at the end of the file, or after a failure. A comment after the fields is dropped. */
bool text_next_line(text_reader *text);
bool text_next_data_line(text_reader *text);

#endif

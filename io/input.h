/* A file that tg_read goes through once, front to back, so that a pipe does as well. It keeps its first failure. */
#ifndef IO_INPUT_H
#define IO_INPUT_H

#include "io/array.h"
#include "runtime/error.h"

enum { INPUT_HEAD_SIZE = 8 };
/* The empty rows of a sparse matrix take memory and time, but no room in its file. So it may have only so many. */
enum { FREE_ROWS = 1 << 24, ROWS_OF_AN_ENTRY = 32 };

typedef struct {
    const char *path;
    FILE *stream;
    unsigned char head[INPUT_HEAD_SIZE]; /* read ahead to tell the format */
    size_t head_size, head_used;
    int64_t line; /* for messages; 0 where a file has no lines */
    tg_status status;
} input_file;

/* Those that return bool give false once the file has failed. Close it even if it did not open. */
bool input_open(input_file *in, const char *path);
void input_close(input_file *in);
bool input_starts_with(const input_file *in, const char *magic);
/* EOF at the end, and after a failure to read. */
int input_byte(input_file *in);
/* Gives the number of bytes read. */
size_t input_bytes(input_file *in, void *bytes, size_t count);
bool input_check_sparse_shape(input_file *in, const host_array *shape, int64_t entries);
/* As their namesakes in array.h. */
bool input_check_room(input_file *in, const host_array *array);
bool input_allocate(input_file *in, host_array *array);
bool input_grow(input_file *in, host_array *array, size_t length);
/* Reports "path:line: cause" as TG_FILE_ERROR, unless the file has failed before. */
bool input_fail(input_file *in, const char *cause, ...) PRINTF_LIKE(2);

#endif

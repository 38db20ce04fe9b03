/* Writes a file whole or not at all. */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include "io/array.h"

/* Gives false, with errno, if the stream fails. */
typedef bool array_writer(FILE *stream, const host_array *array);

/* Gives 0 or an errno. After a failure a regular file at path is as it was, and no other is left behind. */
int output_write(const char *path, array_writer *writer, const host_array *array);

#endif

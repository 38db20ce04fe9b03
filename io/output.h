/* Writes a file whole or not at all. */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* Gives false, with errno, if the stream fails. */
typedef bool file_writer(FILE *stream, const void *contents);

/* Gives 0 or an errno. After a failure a regular file at path is as it was, and no other is left behind. */
int output_write(const char *path, file_writer *writer, const void *contents);

#endif

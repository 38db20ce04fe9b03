/* The numbers in the kernel's files. Reading them allocates nothing, so it works when memory has run out. */
#ifndef RUNTIME_SYSTEM_FILE_H
#define RUNTIME_SYSTEM_FILE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char text[4096]; /* the file's start */
} system_file;

bool system_file_read(system_file *file, const char *path);
/* The number after the label that starts a line, or -1. */
int64_t system_file_number(const system_file *file, const char *label);

#endif

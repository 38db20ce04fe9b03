/* A text file to which several processes add entries, and which is whole after each addition: a head, the entries, and
 * a tail. The first process to open it empties it, and those that come while that one lives join in. */
#ifndef RUNTIME_TRACE_SHARED_FILE_H
#define RUNTIME_TRACE_SHARED_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct shared_file shared_file;

/* Returns why it failed, or NULL. The file stays open for the rest of the process, and opening it again gives the same
 * one. `tail` must be a static string. Without `needs_locks`, a file system that has none will do. */
const char *shared_file_open(shared_file **file, const char *path, const char *head, const char *tail,
                             bool needs_locks);
/* The start of the file, whoever wrote it. */
void shared_file_read_head(const shared_file *f, char *text, size_t size);

/* These take one thread at a time. An entry is shorter than a kilobyte, and reaches the file in one piece. */
void put_text(shared_file *f, const char *text);
void put_number(shared_file *f, const char *before, int64_t number);
void end_entry(shared_file *f);
/* Returns the errno of a write that has failed since the last time, or 0. */
int shared_file_flush(shared_file *f);

#endif

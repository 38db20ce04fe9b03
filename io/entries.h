/* The entries of a sparse view in plain host memory, as coordinates: what a file is written from. */
#ifndef IO_ENTRIES_H
#define IO_ENTRIES_H

#include "io/array.h"
#include "runtime/look.h"

typedef struct {
    tg_type type; /* one of the four floating types */
    int64_t rows, cols, count;
    int64_t *row_of, *col_of; /* as seen, and -1 for padding */
    void *values;
    look look; /* all but its transposition is yet to be applied */
} entry_arrays;

/* The caller frees what these two make, after a failure too. */
/* New arrays, for the type and the count. */
tg_status entries_allocate(entry_arrays *entries, const char *routine);
/* On a grid each rank gets its own, and all the same status. */
tg_status entries_of_view(tg_context *ctx, tg_matrix S, tg_type type, const char *routine, entry_arrays *entries);
void entries_free(entry_arrays *entries);

#endif

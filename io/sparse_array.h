/* A sparse matrix in plain host memory, as compressed rows: what a file is read into. */
#ifndef IO_SPARSE_ARRAY_H
#define IO_SPARSE_ARRAY_H

#include "io/array.h"

typedef struct {
    tg_type type; /* one of the four floating types */
    int64_t rows, cols;
    int64_t *offsets; /* rows + 1, from 0 */
    int32_t *columns;
    void *values;
} sparse_array;

/* The caller frees what these two make, after a failure too, which is reported as routine's, at `place`. */
/* Room for so many entries, in the array's type and shape. The offsets are zeros. */
tg_status sparse_allocate(sparse_array *array, int64_t entries, const char *routine, const char *place);
tg_status sparse_from_nonzeros(sparse_array *array, const host_array *dense, const char *routine, const char *place);
tg_pattern sparse_pattern(const sparse_array *array);
void sparse_free(sparse_array *array);

/* For a counting sort. offsets[row + 1] holds the length of a row, and then its start, so that placing each entry at
 * offsets[row + 1]++ leaves the offsets of the array. */
void counts_to_starts(int64_t *offsets, int64_t rows);

#endif

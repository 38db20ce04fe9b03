/* The operands of a sparse task as its kernels see them, on a core or a GPU. */
#ifndef CODELETS_SPARSE_OPERANDS_H
#define CODELETS_SPARSE_OPERANDS_H

#include "codelets/elements/element.h"
#include "runtime/sparse/tables.h"

/* A GPU loads so many bytes of a dense row at once. */
enum { BUNDLE_BYTES = 16 };

/* Element (i, j) of member k is at i down + j across + k stride. */
typedef struct {
    void *data;
    int64_t down, across, stride;
    tg_type type;
    bool is_copy; /* in the job's scratch memory */
} dense_array;

typedef struct {
    table_sizes sizes;
    const chunk *chunks;
    const split_row *split_rows;
    const level_slice *slices;
    const int32_t *offsets, *row_numbers;
    const int32_t *columns; /* or NULL, and then the next two */
    const int32_t *windows;
    const uint16_t *short_columns;
    dense_array values;
} sparse_block;

#endif

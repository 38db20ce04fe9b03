/* The steps of making a sparse matrix, which local ones and those on a grid share. */
#ifndef RUNTIME_SPARSE_MATRIX_H
#define RUNTIME_SPARSE_MATRIX_H

#include "runtime/sparse/values.h"

typedef struct {
    tg_type type;
    int64_t length;
    bool is_wrapped;
    void *data;
    int position; /* of data, among the call's arguments */
} sparse_memory;

/* The type and the size stand together, from `position`. */
bool require_sparse_arguments(call *c, const tg_matrix *S, int position, tg_type type, int64_t rows, int64_t cols);
/* On the call's grid, if it has one, where a call that is refused already must come here too. */
bool make_sparse_matrix(call *c, tg_matrix *S, sparse_pattern *pattern, sparse_memory values);
/* For a call that has made the pattern, which may be NULL. */
tg_status end_wrapping(call *c, sparse_pattern *pattern);

#endif

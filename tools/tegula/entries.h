/* The entries of a sparse matrix in double precision and plain host memory. Under mpirun each rank has its own. */
#ifndef TOOLS_TEGULA_ENTRIES_H
#define TOOLS_TEGULA_ENTRIES_H

#include "tools/tegula/dense.h"

typedef struct {
    int64_t *rows, *cols;
    dense values; /* a column */
} own_entries;

/* For all ranks. It tells its own failure, after which too the caller frees the copy. */
bool entries_from_matrix(tg_matrix S, bool is_complex, own_entries *copy);
void entries_free(own_entries *entries);

#endif

/* One work on one square matrix, as both the host and a GPU see it. */
#ifndef BENCH_SPARSE_PROBLEM_H
#define BENCH_SPARSE_PROBLEM_H

#include "tegula.h"

/* CSR or, with a block above 1, BSR whose blocks lie row by row. Columns ascend, and the diagonal is complete. */
typedef struct {
    int64_t order, block, entries;
    int32_t *offsets, *columns;
} structure;

/* X and Z have `order` rows and `width` columns. The works are Z = S X, Z = tril(S)^-1 X and, in the entries of S,
 * S = Z X^T, where Z lies by rows whatever X does. */
typedef struct {
    tg_sparse_use use;
    tg_type type;
    structure S;
    int64_t width;
    bool by_columns;
    void *values, *X, *Z;
} problem;

#endif

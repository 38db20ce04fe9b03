/* Orders the rows of a triangle by levels: a row's is one more than the highest of those that it depends on. */
#ifndef RUNTIME_SPARSE_LEVELS_H
#define RUNTIME_SPARSE_LEVELS_H

#include "runtime/sparse/csr.h"

/* For each place in the new order. */
typedef struct {
    int32_t *rows, *levels;
} level_order;

/* Rows and columns are both renumbered, so `ordered` is lower triangular. Each of its rows starts with its entries on
 * the diagonal. False when memory runs out; the results are to be freed either way. */
bool order_by_levels(const csr *A, bool is_lower, csr *ordered, level_order *order);
void level_order_free(level_order *order);
/* That share a row of so many entries. */
int lanes_for_row(int64_t entries);

#endif

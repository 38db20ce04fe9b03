/* The columns that one rank's rows need, as runs. Every rank knows those of all, so there is a limit to their number,
 * beyond which the smallest gaps count as needed. */
#ifndef RUNTIME_SPARSE_NEEDS_H
#define RUNTIME_SPARSE_NEEDS_H

#include "runtime/sparse/pattern.h"

/* Renumbers the pattern's own columns to lie side by side, and sets its shift. The caller frees the runs, which have
 * room for those of any rank. NULL when
 * memory runs out. */
row_run *find_needs(sparse_pattern *p, int *count);

int64_t rows_in_set(row_set set);
/* For free. NULL when memory runs out. */
int32_t *list_rows(row_set set);

#endif

/* The pattern that sparse matrices share, and all that analysis has found out about it. It needs the library's lock. */
#ifndef RUNTIME_SPARSE_PATTERN_H
#define RUNTIME_SPARSE_PATTERN_H

#include "runtime/sparse/indices.h"
#include "runtime/sparse/row_block.h"
#include "runtime/sparse/selection.h"

/* The pattern as the tasks of one view take it. */
typedef struct form {
    selection selection;
    csr rows; /* for ALL_ENTRIES, the arrays are the pattern's */
    row_block *blocks;
    int64_t block_count;
    bool was_shortened;
    struct form *next;
} form;

typedef struct {
    int32_t first, count;
} row_run;

/* Runs that ascend. */
typedef struct {
    const row_run *runs;
    int count;
} row_set;

enum { NOT_LOOKED_FOR = -1 };

typedef struct sparse_pattern {
    int references;
    int64_t rows, cols; /* of the whole matrix */
    int64_t entries;    /* the values of this rank */
    csr own;
    int64_t row_off_diagonal; /* as from first_row_off_diagonal, over all ranks; or NOT_LOOKED_FOR */
    form *forms;
    int64_t claimed_bytes;

    /* On a grid, `own` has this rank's rows and the columns that it needs, side by side. Those of its diagonal are
     * among them, from `shift` on. */
    int64_t first_row, shift;
    int rank;
    row_set *rows_of_ranks, *needs_of_ranks;
    row_run *runs; /* of those sets */
} sparse_pattern;

/* Gives up the lock while it reads, after the work in ctx's streams. NULL once the call has stopped. */
sparse_pattern *pattern_create(pattern_argument given, tg_context *ctx, int64_t rows, int64_t cols, int64_t own_rows);
/* Outside any call, with no references left. Its pending tasks still run. NULL does nothing. */
void pattern_free(sparse_pattern *p);

/* Analyzes it, unless that was done. NULL, with the call refused or failed, when it cannot. */
form *pattern_form(call *c, sparse_pattern *p, selection wanted);
/* The thorough part of the analysis, for products with one column. */
void prepare_for_vectors(call *c, sparse_pattern *p, form *f);

#endif

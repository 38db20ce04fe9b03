/* The values of a sparse matrix, and their copies in the order of each form that a call has used. A copy is gathered
 * anew after the values have changed. All of it needs the library's lock. */
#ifndef RUNTIME_SPARSE_VALUES_H
#define RUNTIME_SPARSE_VALUES_H

#include "runtime/sparse/pattern.h"

typedef struct sparse_values {
    sparse_pattern *pattern;
    bool has_no_spares; /* on a grid: no rank has more values than entries */
    struct ordered_copy *copies;
    struct sparse_values *previous, *next;
} sparse_values;

/* Makes s a sparse matrix. False when memory runs out. */
bool sparse_values_attach(storage *s, sparse_pattern *pattern);
/* Of any storage. Returns its pattern if that is now to be freed. */
sparse_pattern *sparse_values_detach(storage *s);
/* Before the workers stop. */
void sparse_values_drop_all_copies(void);
/* The storage of this rank's values. */
storage *values_under(storage *s);
sparse_pattern *pattern_of(tg_matrix S);

/* A sparse argument of a call. */
typedef struct {
    view outline;
    view_batch values;
    sparse_pattern *pattern;
    int64_t version; /* before the call */
    access_mode mode;
} sparse_view;

/* call_use for it. Its products are to have so many columns. */
sparse_view use_sparse(call *c, tg_matrix S, access_mode mode, int64_t width);
/* Conjugated if the view is. */
view_batch values_as_seen(sparse_view S);

/* Some of its entries, in row blocks. There are none if that has failed. */
typedef struct {
    sparse_view of;
    form *form;
    int64_t block_count;
    struct ordered_copy *copy; /* NULL where the values serve as they are */
} sparse_rows;

/* They are conjugated if the view is. */
sparse_rows select_sparse_rows(call *c, sparse_view S, selection wanted);
view_batch values_of_block(sparse_rows S, int64_t block);
/* After the tasks that have written them. */
void put_values_back(call *c, sparse_rows S);

#endif

/* Sparse matrices under test, each with an image of its values, and views that mirror the library's. */
#ifndef TESTS_SPARSE_SPARSE_MODEL_H
#define TESTS_SPARSE_SPARSE_MODEL_H

#include "tests/sparse/sparse_patterns.h"

typedef struct {
    const sparse_pattern *pattern;
    tg_type type;
    memory_kind memory;
    dense image;                    /* a row for each entry, and a column for each member of a batch */
    int64_t margin, stride, length; /* of this rank's array, in values; the length includes both margins */
    void *host, *device;
    tg_matrix handle, staging;
    bool is_uploaded;
} sparse_specimen;

typedef struct {
    sparse_specimen *of;
    tg_matrix handle;
    int64_t rows, cols;
    bool is_transposed, is_conjugated;
    part part; /* as the view is seen */
} sparse_view;

/* ---- New matrices hold sentinels. ---- */

sparse_view new_sparse_in(memory_kind memory, tg_type type, const sparse_pattern *pattern);
sparse_view new_sparse(tg_type type, const sparse_pattern *pattern);
/* Other values on the library's pattern of `like`. More than one member make a tg_batch. */
sparse_view new_sparse_like(sparse_view like, tg_type type, int64_t members);

/* ---- Views ---- */

sparse_view sparse_oriented(sparse_view S, orientation how);
sparse_view sparse_part(sparse_view S, part which);
/* Both, in either order. The part is that of the result. */
sparse_view sparse_viewed(sparse_view S, orientation how, part which);
bool has_unit_diagonal(sparse_view S);
/* Both are -1 for an entry that the view leaves out. */
position place_of(sparse_view S, int64_t entry);

/* Over the entries that the view covers. */
#define FOR_EACH_ENTRY(S, e, at)                          \
    for (int64_t(e) = 0; (e) < (S).of->image.rows; (e)++) \
        for (position(at) = place_of(S, e); (at).row >= 0; (at).row = -1)

/* ---- The image ---- */

tg_scalar entry_of(sparse_view S, int64_t entry, int64_t member);
void set_entry(sparse_view S, int64_t entry, int64_t member, tg_scalar value);
/* Sets what the view covers to the elements of `values`, which has the shape of the image. */
void fill_entries(sparse_view S, dense values);
void fill_entries_randomly(sparse_view S);
/* The diagonal outweighs the rest of its row and of its column, even if it is taken as ones. */
void fill_dominantly(sparse_view S);
/* A copy of the image as the view sees it, with zeros for what it leaves out. */
dense entries_seen(sparse_view S);
/* The matrix that the first member stands for. */
dense expanded(sparse_view S);

/* ---- The library's side ---- */

/* The first use of a matrix gives it the image's values. */
tg_matrix use_sparse(sparse_view S);
/* Waits for the matrix, and has its next use give it the image's values again. */
void take_back(sparse_view S);
/* Waits for the matrix, which must give that status, and returns the new entries_seen. Other entries and the memory
 * around them must be as they were. */
dense sparse_outcome_of(sparse_view S, tg_status expected);
dense sparse_result_of(sparse_view S);
void assert_sparse_untouched(sparse_view S);

#endif

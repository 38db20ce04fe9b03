/* Where the entries of a sparse matrix under test lie, and the index arrays that say so in each format. */
#ifndef TESTS_SPARSE_SPARSE_PATTERNS_H
#define TESTS_SPARSE_SPARSE_PATTERNS_H

#include "tests/support/model.h"
#include "tests/support/ranks.h"

enum { FORMAT_COUNT = TG_BSR + 1, INDEXING_COUNT = 6, DISORDER_COUNT = 4 };

/* Adds to the description of the case at hand, until the next clean_up. */
void note(const char *format, ...) FORMAT(1);

/* ---- Outlines: a set of positions. In BSR each stands for a block. ---- */

typedef struct {
    int64_t row, col;
} position;

typedef struct {
    int64_t rows, cols, count, capacity;
    position *at;
} outline;

void add_position(outline *o, int64_t row, int64_t col);
/* Exactly so many, spread over the columns before `end`. */
void add_row(outline *o, int64_t row, int64_t length, int64_t end);
/* Rows of up to `longest` entries, some of them empty. */
outline scattered(int64_t rows, int64_t cols, int64_t longest);
outline banded(int64_t n, int64_t half_width);
outline with_diagonal(outline o);
outline mirrored(outline o);

/* ---- Encodings ---- */

typedef struct {
    tg_pattern form; /* without arrays */
    bool is_unsorted, has_duplicates;
} encoding;

/* `indexing` numbers the integer types and bases, and `disorder` the last two members. The block is random and small.
 */
encoding encoding_of(tg_sparse_format format, int64_t indexing, int64_t disorder);
encoding random_encoding_of(tg_sparse_format format);
encoding random_encoding(void);
/* Any but BSR, so that the matrix has exactly its outline. */
encoding random_scalar_encoding(void);
tg_type offset_type_of(const tg_pattern *form);
/* The rows or columns of a matrix that one of its outline stands for. */
int64_t grain_of(encoding how);

/* ---- Patterns. On a grid every rank knows all entries, which are numbered in the order of the ranks. ---- */

typedef struct {
    int64_t rows, cols, entries;
    position *at; /* both are -1 for padding */
    tg_grid *grid;
    int64_t own_rows, first_own, most_entries; /* the last is that of the fullest rank */
    tg_pattern own;
    int64_t offset_count, index_count;
} sparse_pattern;

/* On the test's grid, if there is one, with an uneven split that leaves some ranks without rows. */
sparse_pattern *new_pattern(outline o, encoding how);
/* Every rank gets as many rows. */
sparse_pattern *new_even_pattern(outline o, encoding how, tg_grid *grid);

/* From copies of the index arrays in the placement's memory, which are overwritten as soon as the call returns. */
tg_status wrap_pattern(const sparse_pattern *p, tg_matrix *S, tg_type type, void *values);
/* The placement's, or a random one where it leaves the choice. */
memory_kind some_memory(void);
/* On the rank's GPU, until the next clean_up. */
void *device_scratch(size_t bytes);
/* Between host and device memory, in either direction. */
void copy_across(void *to, const void *from, size_t bytes);

#endif

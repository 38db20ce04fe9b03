/* The rows of a pattern that one task takes, with the tables that share them out among threads. */
#ifndef RUNTIME_SPARSE_ROW_BLOCK_H
#define RUNTIME_SPARSE_ROW_BLOCK_H

#include "runtime/call.h"
#include "runtime/sparse/levels.h"
#include "runtime/sparse/tables.h"

/* Host memory that never changes. From its first use it is also a storage, whose copies on GPUs stay there. */
typedef struct {
    void *data;
    tg_type type;
    int64_t count;
    storage *storage;
} index_array;

typedef struct {
    int64_t first_row, first_entry;
    int64_t first_col, cols; /* its entries lie among these */
    table_sizes sizes;
    index_array columns, sources; /* within those of the pattern */
    index_array table;
    index_array short_columns; /* after their windows; without data unless every chunk has them */
} row_block;

/* Kernels count a block's entries, and a chunk more, in 32 bits. */
enum { LONGEST_ROW = INT32_MAX - 2 * CHUNK_ENTRIES };

/* How many rows from `first` on make a block of about so many entries and rows together. In whole chunks, no sum
 * depends on where the blocks end. */
int64_t rows_of_block(const csr *A, int64_t first, int64_t most_work, bool in_whole_chunks);
/* With an order, for a solve. False when memory runs out. */
bool row_block_create(row_block *b, const csr *A, int64_t first, int64_t rows, const level_order *order);
/* Does nothing where that cannot be done. */
void shorten_columns(row_block *b);
/* With no storage left. */
void row_block_free(row_block *b);
int64_t row_block_bytes(const row_block *b);

/* One tile. */
view index_view(call *c, index_array *array);
/* Ends the block's storages. The call then ends after their tasks, unless it is NULL. */
void row_block_retire(call *c, row_block *b);

#endif

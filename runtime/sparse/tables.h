/* What analysis leaves for the kernels of sparse tasks. Rows and entries count from the start of their row block. */
#ifndef RUNTIME_SPARSE_TABLES_H
#define RUNTIME_SPARSE_TABLES_H

#include "runtime/types.h"

enum { CHUNK_ENTRIES = 2048, CHUNK_ROWS = 1024 };

/* The work of a block of threads, or a step of a core: whole rows, or a piece of a row that is longer than a chunk. */
typedef struct __attribute__((aligned(16))) {
    int32_t row, entry, entries;
    int32_t rows; /* for a piece, minus the number of its partial sum */
} chunk;

HOST_AND_GPU bool is_piece(chunk c)
{
    return c.rows <= 0;
}

typedef struct {
    int32_t row, first_piece, pieces;
} split_row;

/* A short column is the number of one of its chunk's windows, and a place in that. Each window is kept as what must be
 * added to its short columns. */
enum { WINDOWS = 16, WINDOW_BITS = 12 };

enum { SLICE_LANES = 32, TERMS_OF_A_LANE = 4 };

/* The work of a warp in a solve: rows of one level, which depend only on earlier levels. */
typedef struct __attribute__((aligned(16))) {
    int32_t row, rows, lanes, level;
} level_slice;

/* A row block's table holds its chunks, split rows and offsets. For a solve it holds its slices and offsets, and the
 * number that each row has in the matrix. */
typedef struct {
    int32_t rows, entries;
    int32_t usual_entries; /* of a row, in all the blocks */
    int32_t chunks, split_rows, pieces;
    int32_t slices, usual_slices; /* the second of a level */
} table_sizes;

enum { WORDS_OF_A_CHUNK = 4, WORDS_OF_A_SLICE = 4, WORDS_OF_A_SPLIT_ROW = 3 };

static inline int64_t words_before_offsets(table_sizes sizes)
{
    return (int64_t)sizes.chunks * WORDS_OF_A_CHUNK + (int64_t)sizes.slices * WORDS_OF_A_SLICE +
           (int64_t)sizes.split_rows * WORDS_OF_A_SPLIT_ROW;
}

/* Values lie in so many tiles at most, of this length. */
enum { VALUE_TILE_BITS = 30, VALUE_TILE = 1 << VALUE_TILE_BITS, MOST_VALUE_TILES = 64 };
/* In place of the number of a value, on a unit diagonal. */
enum { SOURCE_OF_ONE = -1 };

/* Consecutive rows on their way from one matrix to another. `before` counts those of the earlier segments. */
typedef struct {
    int32_t from, to, rows, before;
} segment;

#endif

/* The parts in which an algorithm computes a result that exceeds a GPU's memory: it takes each through all its steps
 * before the next. Any other result is one part. The updates of a tile keep their order, so the parts change no sum. */
#ifndef RUNTIME_STREAMING_BLOCKS_H
#define RUNTIME_STREAMING_BLOCKS_H

#include "runtime/call.h"

/* Whether the call's matrices and temporaries exceed what its GPUs offer. All ranks of a grid agree. */
bool exceeds_gpu_memory(const call *c);

/* Rows or columns of tiles. */
typedef struct {
    int64_t first, end;
} span;

static inline bool is_within(span s, int64_t index)
{
    return index >= s.first && index < s.end;
}

static inline bool covers(span s, tiles A)
{
    return s.first == 0 && s.end == A.nt;
}

/* Each starts from a zeroed part. */
/* Of A's columns, which each step updates with one panel of A's height. */
bool next_span(call *c, span *s, tiles A);
/* The same for a triangle, from its longest column on, and with so many panels. */
bool next_span_of_triangle(call *c, span *s, tiles A, int panels);

typedef struct {
    span rows, cols;
} tile_block;

/* Of C, which each step updates with so many products of a column and a row of tiles. Their inner size is A's. */
bool next_block(call *c, tile_block *b, tiles C, tiles A, int terms);

/* How many operands of one size stay together, beside one of `passing_bytes`. */
int64_t operands_that_stay(call *c, int64_t count, double bytes, double passing_bytes);

#endif

/* What the loops of sparse tasks on cores have in common. */
#ifndef CODELETS_SPARSE_ON_CORES_H
#define CODELETS_SPARSE_ON_CORES_H

#include "codelets/sparse/launches.h"
#include "codelets/sparse/staging.h"
#include "codelets/widest_vectors.h"
#include "runtime/crew.h"

/* The dense row of so many entries later is prefetched, since the hardware cannot foresee it. */
enum { ROWS_AHEAD = 8, CACHE_LINE = 64 };

ALWAYS_INLINE int64_t end_row_of(chunk c)
{
    return c.row + (is_piece(c) ? 1 : c.rows);
}

/* Within the chunk. */
ALWAYS_INLINE int64_t start_of_row(const sparse_block *S, chunk c, int64_t row)
{
    return is_piece(c) ? c.entry : S->offsets[row];
}

ALWAYS_INLINE int64_t end_of_row(const sparse_block *S, chunk c, int64_t row)
{
    return is_piece(c) ? c.entry + c.entries : S->offsets[row + 1];
}

ALWAYS_INLINE void prefetch_bytes(const void *start, int bytes)
{
#pragma GCC unroll 4
    for (int done = 0; done < bytes; done += CACHE_LINE)
        __builtin_prefetch((const char *)start + done);
    __builtin_prefetch((const char *)start + bytes - 1);
}

#endif

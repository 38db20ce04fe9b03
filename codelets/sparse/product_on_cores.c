#include "codelets/sparse/on_cores.h"

enum { STREAM_AHEAD = 2048, MOST_VECTORS = 8, FEW_COLUMNS = 8, SPLIT_ROWS_OF_A_SHARE = 64 };

/* With windows, from its short column. */
ALWAYS_INLINE int64_t column_at(const sparse_block *S, const int32_t *windows, int64_t entry)
{
    return windows ? (int64_t)windows[S->short_columns[entry] >> WINDOW_BITS] + S->short_columns[entry]
                   : S->columns[entry];
}

/* The hardware's prefetchers stop at the end of each page. */
ALWAYS_INLINE void prefetch_entries(const sparse_block *S, const int32_t *windows, const void *value, int64_t entry)
{
    __builtin_prefetch((const char *)value + STREAM_AHEAD);
    __builtin_prefetch((windows ? (const char *)(S->short_columns + entry) : (const char *)(S->columns + entry)) +
                       STREAM_AHEAD / 2);
}

#define LOOPS "codelets/sparse/product_loops.h"
#include "codelets/sparse/each_type.h"

void multiply_on_cores(const job *j, const sparse_product *p)
{
    const tg_type type = p->Z.type;
    share_loop(j, p->cols == 1 ? FOR_TYPE(type, times_vector) : FOR_TYPE(type, times_matrix), p, p->S.sizes.chunks,
               chunks_of_a_share(p->S.sizes, p->cols));
    share_loop(j, FOR_TYPE(type, add_pieces), p, p->S.sizes.split_rows, SPLIT_ROWS_OF_A_SHARE);
}

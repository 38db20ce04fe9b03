/* The loops of a sampled product on a core, for each_type.h. */

#if IS_REAL
typedef NUMBER TYPED(vector) __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(NUMBER)), may_alias));
typedef NUMBER TYPED(half_vector) __attribute__((vector_size(VECTOR_BYTES / 2)));

ALWAYS_INLINE NUMBER TYPED(sum_of_lanes)(const TYPED(vector) * sums)
{
    TYPED(half_vector) halves[2];
    memcpy(halves, sums, sizeof halves);
    const TYPED(half_vector) both = halves[0] + halves[1];
    const int last = (int)(sizeof both / sizeof(NUMBER)) - 1;
    return last == 1 ? both[0] + both[1] : (both[0] + both[last - 1]) + (both[1] + both[last]);
}
#endif

/* `next` is a row that a later entry needs. */
ALWAYS_INLINE NUMBER TYPED(dot)(const NUMBER *a, const NUMBER *b, const NUMBER *next, int64_t depth)
{
    NUMBER sum = 0;
    int64_t k = 0;
#if IS_REAL
    const int64_t lanes = VECTOR_BYTES / sizeof(NUMBER);
    TYPED(vector) even = {0}, odd = {0};
    for (; k + 4 * lanes <= depth; k += 4 * lanes) {
        const TYPED(vector) *left = (const TYPED(vector) *)(a + k), *right = (const TYPED(vector) *)(b + k);
        __builtin_prefetch(next + k);
        __builtin_prefetch(next + k + 2 * lanes);
        even += left[0] * right[0] + left[2] * right[2];
        odd += left[1] * right[1] + left[3] * right[3];
    }
    for (; k + lanes <= depth; k += lanes)
        even += *(const TYPED(vector) *)(a + k) * *(const TYPED(vector) *)(b + k);
    even += odd;
    sum = TYPED(sum_of_lanes)(&even);
#endif
    if (depth > 0)
        __builtin_prefetch(next + depth - 1);
    for (; k < depth; k++)
        sum += a[k] * b[k];
    return sum;
}

ALWAYS_INLINE void TYPED(sample_chunk)(const sampled_product *p, int64_t index, chunk c, int64_t depth)
{
    const NUMBER *A = (const NUMBER *)p->A.data + index * p->A.stride;
    const NUMBER *B = (const NUMBER *)p->B.data + index * p->B.stride;
    NUMBER *values = (NUMBER *)p->S.values.data + index * p->S.values.stride;
    const NUMBER alpha = SCALAR(p->alpha), beta = SCALAR(p->beta);
    const int32_t *columns = p->S.columns;
    const int64_t last = p->S.sizes.entries - 1, ahead = depth > SHORT_ROW ? ROWS_AHEAD : 2 * ROWS_AHEAD;
    for (int64_t row = c.row, e = c.entry; row < end_row_of(c); row++) {
        for (const int64_t end = end_of_row(&p->S, c, row); e < end; e++) {
            const NUMBER sum = TYPED(dot)(A + row * p->A.down, B + columns[e] * p->B.down,
                                          B + columns[min64(e + ahead, last)] * p->B.down, depth);
            values[e] = p->adds ? alpha * sum + beta * values[e] : alpha * sum;
        }
    }
}

FOR_WIDEST_VECTORS static void TYPED(sample_chunks)(const void *arg, int first, int end)
{
    const sampled_product p = *(const sampled_product *)arg;
    for (int k = first; k < end; k++) {
        const chunk c = p.S.chunks[k % p.S.sizes.chunks];
        /* At this usual depth, the loops' own cost would show. */
        if (IS_REAL && p.depth == SHORT_ROW)
            TYPED(sample_chunk)(&p, k / p.S.sizes.chunks, c, SHORT_ROW);
        else
            TYPED(sample_chunk)(&p, k / p.S.sizes.chunks, c, p.depth);
    }
}

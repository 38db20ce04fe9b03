/* The loops of a sparse product on a core, for each_type.h. */

ALWAYS_INLINE void TYPED(finish)(const sparse_product *p, int64_t row, int64_t col, NUMBER sum)
{
    sum *= SCALAR(p->alpha);
    if (p->adds)
        sum += SCALAR(p->beta) * ((const NUMBER *)p->Y.data)[row * p->Y.down + col];
    ((NUMBER *)p->Z.data)[row * p->Z.down + col] = sum;
}

ALWAYS_INLINE void TYPED(deliver)(const sparse_product *p, chunk c, int64_t row, int64_t col, NUMBER sum)
{
    if (is_piece(c))
        ((NUMBER *)p->partial_sums.data)[-c.rows * p->partial_sums.down + col] = sum;
    else
        TYPED(finish)(p, row, col, sum);
}

/* In two chains, so that an addition need not wait for the one before. */
ALWAYS_INLINE NUMBER TYPED(row_times_vector)(const sparse_product *p, const int32_t *windows, int64_t e, int64_t end)
{
    const NUMBER *values = p->S.values.data, *x = p->X.data;
    NUMBER even = 0, odd = 0;
    for (; e + 4 <= end; e += 4) {
        prefetch_entries(&p->S, windows, values + e, e);
        even += values[e] * x[column_at(&p->S, windows, e)];
        odd += values[e + 1] * x[column_at(&p->S, windows, e + 1)];
        even += values[e + 2] * x[column_at(&p->S, windows, e + 2)];
        odd += values[e + 3] * x[column_at(&p->S, windows, e + 3)];
    }
    if (e + 2 <= end) {
        even += values[e] * x[column_at(&p->S, windows, e)];
        odd += values[e + 1] * x[column_at(&p->S, windows, e + 1)];
        e += 2;
    }
    if (e < end)
        even += values[e] * x[column_at(&p->S, windows, e)];
    return even + odd;
}

ALWAYS_INLINE void TYPED(chunk_times_vector)(const sparse_product *p, int k, bool is_short)
{
    const chunk c = p->S.chunks[k];
    const int32_t *windows = is_short ? p->S.windows + (ptrdiff_t)k * WINDOWS : NULL, *offsets = p->S.offsets;
    if (is_short && !windows)
        __builtin_unreachable();
    if (is_piece(c))
        TYPED(deliver)(p, c, c.row, 0, TYPED(row_times_vector)(p, windows, c.entry, c.entry + c.entries));
    const NUMBER alpha = SCALAR(p->alpha), beta = SCALAR(p->beta), *y = p->Y.data;
    NUMBER *z = p->Z.data;
    for (int64_t row = c.row; row < c.row + c.rows; row++) {
        const NUMBER sum = alpha * TYPED(row_times_vector)(p, windows, offsets[row], offsets[row + 1]);
        z[row] = p->adds ? sum + beta * y[row] : sum;
    }
}

FOR_WIDEST_VECTORS static void TYPED(times_vector)(const void *arg, int first, int end)
{
    const sparse_product p = *(const sparse_product *)arg;
    for (int k = first; k < end; k++) {
        if (p.S.columns)
            TYPED(chunk_times_vector)(&p, k, false);
        else
            TYPED(chunk_times_vector)(&p, k, true);
    }
}

/* At most FEW_COLUMNS, from `col` on. */
ALWAYS_INLINE void TYPED(row_times_few)(const sparse_product *p, chunk c, int64_t row, int64_t col)
{
    const int cols = (int)min64(FEW_COLUMNS, p->cols - col);
    NUMBER sums[FEW_COLUMNS] = {0};
    for (int64_t e = start_of_row(&p->S, c, row), end = end_of_row(&p->S, c, row); e < end; e++) {
        const NUMBER value = ((const NUMBER *)p->S.values.data)[e];
        const NUMBER *x = (const NUMBER *)p->X.data + p->S.columns[e] * p->X.down + col;
        for (int k = 0; k < cols; k++)
            sums[k] += value * x[k];
    }
    for (int k = 0; k < cols; k++)
        TYPED(deliver)(p, c, row, col + k, sums[k]);
}

#if IS_REAL
typedef NUMBER TYPED(vector) __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(NUMBER)), may_alias));

/* The sums stay in registers. Returns the column after them. */
ALWAYS_INLINE int64_t TYPED(row_times_vectors)(const sparse_product *p, chunk c, int64_t row, int64_t col, int count)
{
    const NUMBER *values = p->S.values.data, *X = (const NUMBER *)p->X.data + col;
    const int32_t *columns = p->S.columns;
    const int64_t last = p->S.sizes.entries - 1, ahead = count > MOST_VECTORS / 2 ? ROWS_AHEAD : 2 * ROWS_AHEAD;
    TYPED(vector) sums[MOST_VECTORS] = {0};
    for (int64_t e = start_of_row(&p->S, c, row), end = end_of_row(&p->S, c, row); e < end; e++) {
        const TYPED(vector) *x = (const TYPED(vector) *)(X + columns[e] * p->X.down);
        prefetch_bytes(X + columns[min64(e + ahead, last)] * p->X.down, count * VECTOR_BYTES);
#pragma GCC unroll 8
        for (int k = 0; k < count; k++)
            sums[k] += values[e] * x[k];
    }
    const dense_array *to = is_piece(c) ? &p->partial_sums : &p->Z;
    TYPED(vector) *z = (TYPED(vector) *)((NUMBER *)to->data + (is_piece(c) ? -c.rows : row) * to->down + col);
    const TYPED(vector) *y = (const TYPED(vector) *)((const NUMBER *)p->Y.data + row * p->Y.down + col);
    prefetch_bytes((NUMBER *)z + ahead / 2 * to->down, count * VECTOR_BYTES);
#pragma GCC unroll 8
    for (int k = 0; k < count; k++) {
        if (!is_piece(c))
            sums[k] *= SCALAR(p->alpha);
        if (!is_piece(c) && p->adds)
            sums[k] += SCALAR(p->beta) * y[k];
        z[k] = sums[k];
    }
    return col + count * (int64_t)(VECTOR_BYTES / sizeof(NUMBER));
}
#endif

ALWAYS_INLINE void TYPED(row_times_matrix)(const sparse_product *p, chunk c, int64_t row)
{
    int64_t col = 0;
#if IS_REAL
    const int64_t lanes = VECTOR_BYTES / sizeof(NUMBER);
    while (col + MOST_VECTORS * lanes <= p->cols)
        col = TYPED(row_times_vectors)(p, c, row, col, MOST_VECTORS);
    if (col + 4 * lanes <= p->cols)
        col = TYPED(row_times_vectors)(p, c, row, col, 4);
    if (col + 2 * lanes <= p->cols)
        col = TYPED(row_times_vectors)(p, c, row, col, 2);
    if (col + lanes <= p->cols)
        col = TYPED(row_times_vectors)(p, c, row, col, 1);
#endif
    for (; col < p->cols; col += FEW_COLUMNS)
        TYPED(row_times_few)(p, c, row, col);
}

FOR_WIDEST_VECTORS static void TYPED(times_matrix)(const void *arg, int first, int end)
{
    const sparse_product p = *(const sparse_product *)arg;
    for (const chunk *c = p.S.chunks + first; c < p.S.chunks + end; c++)
        for (int64_t row = c->row; row < end_row_of(*c); row++)
            TYPED(row_times_matrix)(&p, *c, row);
}

static void TYPED(add_pieces)(const void *arg, int first, int end)
{
    const sparse_product *p = arg;
    for (const split_row *r = p->S.split_rows + first; r < p->S.split_rows + end; r++) {
        for (int64_t col = 0; col < p->cols; col++) {
            NUMBER sum = 0;
            for (int64_t k = r->first_piece; k < r->first_piece + r->pieces; k++)
                sum += ((const NUMBER *)p->partial_sums.data)[k * p->partial_sums.down + col];
            TYPED(finish)(p, r->row, col, sum);
        }
    }
}

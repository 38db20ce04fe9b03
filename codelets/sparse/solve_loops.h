/* The loops of a sparse triangular solve on a core, for each_type.h. */

ALWAYS_INLINE void TYPED(solve_row)(const sparse_solve *s, int64_t row, int cols)
{
    const NUMBER *values = s->S.values.data;
    NUMBER *solved = s->solved.data, pivot = 0, sums[PANEL_ON_CORES];
    const int64_t place = s->first_row + row, original = s->S.row_numbers[row], end = s->S.offsets[row + 1];
    int64_t e = s->S.offsets[row];
    for (; e < end && s->S.columns[e] == place; e++)
        pivot += values[e];
    if (pivot == 0)
        note_singular_row(s, original);
    for (int k = 0; k < cols; k++)
        sums[k] = SCALAR(s->alpha) * ((const NUMBER *)s->X.data)[original * s->X.down + k * s->X.across];
    for (; e < end; e++)
        for (int k = 0; k < cols; k++)
            sums[k] -= values[e] * solved[s->S.columns[e] * s->solved.down + k];
    for (int k = 0; k < cols; k++)
        ((NUMBER *)s->Y.data)[original * s->Y.down + k * s->Y.across] = solved[place * s->solved.down + k] =
            sums[k] / pivot;
}

FOR_WIDEST_VECTORS static void TYPED(solve_rows)(const void *arg, int first, int end)
{
    const sparse_solve s = *((const level *)arg)->solve;
    const int64_t start = ((const level *)arg)->first_row;
    for (int64_t row = start + first; row < start + end; row++) {
        if (s.cols == 1)
            TYPED(solve_row)(&s, row, 1);
        else if (s.cols == PANEL_ON_CORES)
            TYPED(solve_row)(&s, row, PANEL_ON_CORES);
        else
            TYPED(solve_row)(&s, row, (int)s.cols);
    }
}

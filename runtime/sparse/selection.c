#include "runtime/sparse/selection.h"

#include "runtime/sparse/tables.h"

selection selection_for(look seen)
{
    const look stored = seen.transposed ? look_transposed(seen) : seen;
    return (stored.lowest < 0 ? BELOW_DIAGONAL : 0U) | (stored.highest > 0 ? ABOVE_DIAGONAL : 0U) |
           (seen.unit ? UNIT_DIAGONAL : ON_DIAGONAL) | (seen.transposed ? TURNED : 0U);
}

typedef struct {
    csr from, to;
    int64_t shift;
    selection wanted;
} filter;

static bool keeps(const filter *f, int64_t row, int64_t col)
{
    const bool is_in_square = col >= f->shift && col < f->shift + f->from.rows;
    return (f->wanted & side_of_diagonal(row + f->shift, col)) &&
           !(f->wanted & (is_in_square ? OUTSIDE_SQUARE : WITHIN_SQUARE));
}

static bool gains_one(const filter *f, int64_t row)
{
    return (f->wanted & UNIT_DIAGONAL) && !(f->wanted & OUTSIDE_SQUARE) && row + f->shift < f->from.cols;
}

static void count_rows(void *arg, int64_t first, int64_t end)
{
    const filter f = *(const filter *)arg;
    for (int64_t i = first; i < end; i++) {
        int64_t count = gains_one(&f, i);
        for (int64_t e = f.from.offsets[i]; e < f.from.offsets[i + 1]; e++)
            count += keeps(&f, i, f.from.columns[e]);
        f.to.offsets[i + 1] = count;
    }
}

static void fill_rows(void *arg, int64_t first, int64_t end)
{
    const filter f = *(const filter *)arg;
    const int64_t first_col = f.wanted & WITHIN_SQUARE ? f.shift : 0;
    for (int64_t i = first, next = f.to.offsets[first]; i < end; i++) {
        if (gains_one(&f, i)) {
            f.to.columns[next] = (int32_t)(i + f.shift - first_col);
            f.to.sources[next++] = SOURCE_OF_ONE;
        }
        for (int64_t e = f.from.offsets[i], past = f.from.offsets[i + 1]; e < past; e++) {
            if (!keeps(&f, i, f.from.columns[e]))
                continue;
            f.to.columns[next] = (int32_t)(f.from.columns[e] - first_col);
            f.to.sources[next++] = source_of(&f.from, e);
        }
    }
}

static bool filter_entries(const csr *A, int64_t shift, selection wanted, csr *kept)
{
    if (!csr_begin(kept, A->rows, wanted & WITHIN_SQUARE ? A->rows : A->cols))
        return false;
    analyze_in_parallel(count_rows, &(filter){*A, *kept, shift, wanted}, A->rows, csr_entries(A));
    if (!csr_make_room(kept))
        return false;
    analyze_in_parallel(fill_rows, &(filter){*A, *kept, shift, wanted}, A->rows, csr_entries(A));
    return true;
}

bool select_entries(const csr *A, int64_t shift, selection wanted, csr *selected)
{
    if (!(wanted & TURNED))
        return filter_entries(A, shift, wanted, selected);
    if (wanted == (ALL_ENTRIES | TURNED))
        return csr_transpose(A, selected);
    csr kept = {0};
    const bool is_made = filter_entries(A, shift, wanted, &kept) && csr_transpose(&kept, selected);
    csr_free(&kept);
    return is_made;
}

int64_t first_row_off_diagonal(const csr *A, int64_t shift, int64_t rows)
{
    for (int64_t i = 0; i < rows; i++) {
        int64_t e = A->offsets[i];
        while (e < A->offsets[i + 1] && A->columns[e] != i + shift)
            e++;
        if (e == A->offsets[i + 1])
            return i + 1;
    }
    return 0;
}

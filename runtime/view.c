#include "runtime/view.h"

#include "runtime/call.h"
#include "runtime/storage.h"

view whole(storage *s)
{
    return (view){s, s->type, 0, 0, s->rows, s->cols, plain_look(), STRAIGHT};
}

view part(view A, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    const int64_t down = A.look.transposed ? col : row, across = A.look.transposed ? row : col;
    A.row += down;
    A.col += is_diagonal(A) ? down : across;
    A.rows = rows;
    A.cols = cols;
    A.look = look_from(A.look, row, col);
    A.look.unit = A.look.unit && look_meets_diagonal(A.look, rows, cols);
    return A;
}

view transposed(view A)
{
    return (view){A.storage, A.type, A.row, A.col, A.cols, A.rows, look_transposed(A.look), A.course};
}

view conjugated(view A)
{
    A.look.conjugated = is_complex(A.type) && !A.look.conjugated;
    return A;
}

view adjoint(view A)
{
    return conjugated(transposed(A));
}

view lower(view A)
{
    A.look.highest = min64(A.look.highest, 0);
    if (!A.look.unit)
        A.look.diagonal = 0;
    return A;
}

view upper(view A)
{
    return transposed(lower(transposed(A)));
}

view unit_lower(view A)
{
    A = lower(A);
    A.look.unit = true;
    return A;
}

view as_lower(view A)
{
    return look_is_lower(A.look) ? A : adjoint(A);
}

view as_stored(view A)
{
    A.look.conjugated = false;
    return A.look.transposed ? transposed(A) : A;
}

view diagonal_of(view A)
{
    view D = {A.storage, A.type, A.row, A.col, min64(A.rows, A.cols), 1, plain_look(), DOWN_A_UNIT_DIAGONAL};
    if (A.look.unit && A.look.diagonal == 0)
        return D;
    D.course = is_diagonal(A) ? A.course : DOWN_A_DIAGONAL;
    D.look.conjugated = A.look.conjugated;
    if (look_keeps_none(A.look, 1, 1)) {
        D.look.lowest = 1;
        D.look.highest = 0;
    }
    return D;
}

view rectangle_around(view A)
{
    A = as_stored(A);
    const int64_t order = A.rows * A.cols;
    return is_diagonal(A) ? (view){A.storage, A.type, A.row, A.col, order, order, {.lowest = 0, .highest = 0}, STRAIGHT}
                          : A;
}

view seen_like(view stored, view B)
{
    return (view){stored.storage, stored.type, stored.row, stored.col, B.rows, B.cols, B.look, stored.course};
}

view within_band_of(view A, view B)
{
    A.look.lowest = max64(A.look.lowest, B.look.lowest);
    A.look.highest = min64(A.look.highest, B.look.highest);
    return A;
}

bool is_empty(view A)
{
    return look_keeps_none(A.look, A.rows, A.cols);
}

bool is_full(view A)
{
    return look_keeps_all(A.look, A.rows, A.cols) && !(A.look.unit && look_meets_diagonal(A.look, A.rows, A.cols));
}

bool is_all_zeros(view A)
{
    return is_empty(A) && !(A.look.unit && look_meets_diagonal(A.look, A.rows, A.cols));
}

bool is_triangle(view A)
{
    const look seen = A.look;
    const bool is_lower = seen.highest == 0 && seen.lowest <= 1 - A.rows;
    const bool is_upper = seen.lowest == 0 && seen.highest >= A.cols - 1;
    return (is_lower || is_upper) && (!seen.unit || seen.diagonal == 0);
}

bool is_diagonal(view A)
{
    return A.course != STRAIGHT;
}

static bool have_one_frame(view A, view B)
{
    return A.storage == B.storage && A.row == B.row && A.col == B.col && A.rows == B.rows && A.cols == B.cols &&
           A.course == B.course;
}

static bool has_band_of(view A, view B)
{
    return A.look.lowest <= max64(B.look.lowest, 1 - B.rows) && A.look.highest >= min64(B.look.highest, B.cols - 1);
}

bool are_one_view(view A, view B)
{
    return have_one_frame(A, B) && has_band_of(A, B) && has_band_of(B, A) && A.look.transposed == B.look.transposed &&
           A.look.conjugated == B.look.conjugated && A.look.unit == B.look.unit &&
           (!A.look.unit || A.look.diagonal == B.look.diagonal);
}

bool start_together(view A, view B)
{
    const int64_t rows = min64(A.rows, B.rows), cols = min64(A.cols, B.cols);
    return are_one_view(part(A, 0, 0, rows, cols), part(B, 0, 0, rows, cols));
}

bool is_mirror_of(view A, view B)
{
    return have_one_frame(A, B) && B.rows == B.cols && is_triangle(B) && has_band_of(A, B) &&
           A.look.transposed != B.look.transposed;
}

double view_bytes(view A)
{
    return (double)A.rows * (double)A.cols * (double)type_size(A.type);
}

/* `r` counts from the corner of A, which is as stored. */
static region in_storage(view A, region r)
{
    if (is_diagonal(A)) {
        const int64_t begin = max64(0, 1 - r.end[DIAGONALS]), end = min64(A.rows, 1 - r.begin[DIAGONALS]);
        r = (region){{begin, begin, 0}, {end, end, 1}};
    }
    return region_moved(r, A.row, A.col);
}

int view_regions(view A, region regions[MOST_VIEW_REGIONS])
{
    if (A.course == DOWN_A_UNIT_DIAGONAL)
        return 0;
    A = as_stored(A);
    region below = {{0, 0, A.look.lowest}, {A.rows, A.cols, A.look.highest + 1}}, above = below;
    int count = 0;
    if (A.look.unit) {
        below.end[DIAGONALS] = min64(below.end[DIAGONALS], A.look.diagonal);
        above.begin[DIAGONALS] = max64(above.begin[DIAGONALS], A.look.diagonal + 1);
        if (!region_is_empty(above))
            regions[count++] = in_storage(A, above);
    }
    if (!region_is_empty(below))
        regions[count++] = in_storage(A, below);
    return count;
}

static bool view_meets(view A, region other)
{
    region regions[MOST_VIEW_REGIONS];
    for (int i = view_regions(A, regions); i-- > 0;)
        if (regions_meet(&regions[i], &other))
            return true;
    return false;
}

static bool meets_moved(view A, view B, int64_t rows, int64_t cols)
{
    region regions[MOST_VIEW_REGIONS];
    for (int i = view_regions(B, regions); i-- > 0;)
        if (view_meets(A, region_moved(regions[i], rows, cols)))
            return true;
    return false;
}

static bool ends_before(view A, view B)
{
    A = rectangle_around(A);
    return (uintptr_t)storage_address(A.storage, A.row + A.rows, A.col + A.cols - 1) <=
           (uintptr_t)storage_address(B.storage, B.row, B.col);
}

/* A and B are in two wraps. */
static bool wraps_overlap(view A, view B)
{
    if (ends_before(A, B) || ends_before(B, A))
        return false;
    const intptr_t distance = (intptr_t)B.storage->data - (intptr_t)A.storage->data;
    if (distance < 0)
        return wraps_overlap(B, A);
    const int64_t size = type_size(A.type), ld = A.storage->ld;
    if (size != type_size(B.type) || ld != B.storage->ld || distance % size != 0)
        return true;
    /* B's columns may straddle the end of A's. */
    const int64_t row = distance / size % ld, col = distance / size / ld;
    return meets_moved(A, B, row, col) || meets_moved(A, B, row - ld, col + 1);
}

bool views_overlap(view A, view B)
{
    if (A.storage == B.storage)
        return meets_moved(A, B, 0, 0);
    return A.storage->data && B.storage->data && !is_empty(A) && !is_empty(B) && wraps_overlap(A, B);
}

tiles cut(view A, int64_t nb)
{
    if (call_has_stopped())
        return (tiles){A, nb, 0, 0};
    return (tiles){A, nb, divide_up(A.rows, nb), divide_up(A.cols, nb)};
}

view tile(tiles A, int64_t i, int64_t j)
{
    const int64_t row = i * A.nb, col = j * A.nb;
    return part(A.whole, row, col, min64(A.nb, A.whole.rows - row), min64(A.nb, A.whole.cols - col));
}

tiles adjoint_tiles(tiles A)
{
    return cut(adjoint(A.whole), A.nb);
}

view_batch alone(view A)
{
    return (view_batch){A, A.rows, A.cols, 1, 0, 0};
}

view member(view_batch A, int64_t index)
{
    return part(A.span, index * A.down, index * A.across, A.rows, A.cols);
}

view_batch transposed_batch(view_batch A)
{
    return (view_batch){transposed(A.span), A.cols, A.rows, A.count, A.across, A.down};
}

view_batch rows_of_each(view_batch A, int64_t row, int64_t rows)
{
    A.span = part(A.span, row, 0, A.span.rows - A.rows + rows, A.span.cols);
    A.rows = rows;
    return A;
}

bool members_overlap(view_batch A)
{
    return A.count > 1 && A.down < A.rows && A.across < A.cols;
}

/* Views as the application holds them, packed into a tg_matrix. */
#include "runtime/dry/shadow.h"
#include "runtime/sparse/values.h"
#include "runtime/storage.h"

enum { SERIAL, ROW, COL, LOWEST, HIGHEST, DIAGONAL, FLAGS, COURSE, STRIDE };
enum { TRANSPOSED = 1, CONJUGATED = 2, UNIT = 4, LEFT_OUT = 8, LENT = 16, IS_SPARSE = 32 };
/* Above the flags lie a fault, and the count of a batch or 0. */
enum { FAULT_SHIFT = 8, COUNT_SHIFT = 16 };

typedef enum {
    SOUND,
    OUT_OF_RANGE,
    TWO_UNIT_DIAGONALS,
    SPARSE_BLOCK,
    BATCH_OUT_OF_RANGE,
    NESTED_BATCH,
    NO_VALUES,
    FAULT_KINDS
} fault;

static const char *const faults[FAULT_KINDS] = {
    [OUT_OF_RANGE] = "is a block that is out of range",
    [TWO_UNIT_DIAGONALS] = "has two different unit diagonals",
    [SPARSE_BLOCK] = "is a block of a sparse matrix, which has none",
    [BATCH_OUT_OF_RANGE] = "is a batch that is empty, or whose members do not all lie within their matrix",
    [NESTED_BATCH] = "is a batch of batches or of diagonals",
    [NO_VALUES] = "is the tg_values of a matrix that is dense, or on a grid"};

const tg_matrix TG_NONE = {.opaque = {[FLAGS] = LEFT_OUT}};

static tg_matrix faulty(tg_matrix parent, fault kind)
{
    return (tg_matrix){.storage = parent.storage,
                       .opaque = {[SERIAL] = parent.opaque[SERIAL], [FLAGS] = (int64_t)kind << FAULT_SHIFT}};
}

static bool holds_block(int64_t size, int64_t start, int64_t length)
{
    return start >= 0 && length >= 0 && start <= size && length <= size - start;
}

bool is_zeroed(tg_matrix A)
{
    return !A.storage && A.opaque[FLAGS] == 0;
}

bool is_none(tg_matrix A)
{
    return A.opaque[FLAGS] & LEFT_OUT;
}

bool is_sparse(tg_matrix A)
{
    return A.opaque[FLAGS] & IS_SPARSE;
}

bool is_batch(tg_matrix A)
{
    return A.opaque[FLAGS] >> COUNT_SHIFT;
}

tg_matrix lent(tg_matrix A)
{
    A.opaque[FLAGS] |= LENT;
    return A;
}

bool is_lent(tg_matrix A)
{
    return (A.opaque[FLAGS] & LENT) || A.storage->is_lent;
}

static view unpacked(tg_matrix A)
{
    const int64_t *packed = A.opaque;
    const look seen = {.lowest = packed[LOWEST],
                       .highest = packed[HIGHEST],
                       .diagonal = packed[DIAGONAL],
                       .transposed = packed[FLAGS] & TRANSPOSED,
                       .conjugated = packed[FLAGS] & CONJUGATED,
                       .unit = packed[FLAGS] & UNIT};
    return (view){A.storage, A.storage->type, packed[ROW], packed[COL], A.rows, A.cols, seen, (course)packed[COURSE]};
}

/* The first member, or of a sparse matrix its values. */
static view first_of(tg_matrix A)
{
    return is_sparse(A) ? part(whole(values_under(A.storage)), 0, 0, pattern_of(A)->entries, 1) : unpacked(A);
}

/* Its steps, with the first member in place of the span. */
static view_batch steps_of(tg_matrix A)
{
    const view first = first_of(A);
    view_batch steps = alone(first);
    if (A.opaque[FLAGS] >> COUNT_SHIFT <= 1)
        return steps;
    const int64_t stride = A.opaque[STRIDE], ld = is_sparse(A) ? INT64_MAX : A.storage->ld;
    steps.count = A.opaque[FLAGS] >> COUNT_SHIFT;
    steps.down = first.look.transposed ? stride / ld : stride % ld;
    steps.across = first.look.transposed ? stride % ld : stride / ld;
    return steps;
}

static bool holds_batch(tg_matrix A)
{
    view_batch steps = steps_of(A);
    if (steps.span.look.transposed)
        steps = transposed_batch(steps);
    const view first = steps.span;
    const int64_t gaps = max64(steps.count - 1, 1);
    return steps.down <= (first.storage->rows - first.row - first.rows) / gaps &&
           steps.across <= (first.storage->cols - first.col - first.cols) / gaps;
}

static bool is_in_range(tg_matrix A)
{
    const bool turned = A.opaque[FLAGS] & TRANSPOSED;
    const bool is_straight = A.opaque[COURSE] == STRAIGHT;
    const int64_t rows = turned ? A.cols : A.rows, cols = turned ? A.rows : A.cols;
    if (is_sparse(A)) {
        const sparse_pattern *p = pattern_of(A);
        return is_straight ? rows == p->rows && cols == p->cols
                           : holds_block(min64(p->rows, p->cols), 0, rows) && holds_block(1, 0, cols);
    }
    return holds_block(A.storage->rows, A.opaque[ROW], rows) &&
           holds_block(A.storage->cols, A.opaque[COL], is_straight ? cols : rows) &&
           (is_straight || holds_block(1, 0, cols));
}

const char *view_fault(tg_matrix A)
{
    const uint8_t kind = (uint8_t)(A.opaque[FLAGS] >> FAULT_SHIFT);
    if (is_none(A))
        return "is TG_NONE, but cannot be left out";
    if (kind != SOUND && kind < FAULT_KINDS)
        return faults[kind];
    if (!A.storage)
        return "is a zeroed view: it was never made, or was freed";
    if (A.storage->serial != A.opaque[SERIAL])
        return "is a view of a matrix that was freed";
    if (!is_in_range(A))
        return "has rows or cols that are out of range";
    return is_batch(A) && !holds_batch(A) ? faults[BATCH_OUT_OF_RANGE] : NULL;
}

const storage *live_storage_of(tg_matrix A)
{
    return A.storage && A.storage->serial == A.opaque[SERIAL] ? A.storage : NULL;
}

view_batch batch_of(tg_matrix A)
{
    view_batch all = steps_of(A);
    all.span.storage = storage_as_seen(all.span.storage);
    all.span.rows += (all.count - 1) * all.down;
    all.span.cols += (all.count - 1) * all.across;
    return all;
}

view view_of(tg_matrix A)
{
    return is_sparse(A) && A.storage->layout.grid ? whole(A.storage) : batch_of(A).span;
}

view outline_of(tg_matrix S)
{
    return unpacked(S);
}

view optional_view(tg_matrix A)
{
    return is_none(A) ? (view){0} : view_of(A);
}

tg_matrix matrix_of(view A)
{
    const int64_t flags =
        (A.look.transposed ? TRANSPOSED : 0) | (A.look.conjugated ? CONJUGATED : 0) | (A.look.unit ? UNIT : 0);
    return (tg_matrix){
        A.rows,
        A.cols,
        A.storage,
        {A.storage->serial, A.row, A.col, A.look.lowest, A.look.highest, A.look.diagonal, flags, A.course}};
}

tg_matrix sparse_matrix_in(storage *s)
{
    const sparse_pattern *p = s->sparse->pattern;
    tg_matrix S = matrix_of(part(whole(s), 0, 0, p->rows, p->cols));
    S.opaque[FLAGS] |= IS_SPARSE;
    return S;
}

/* It is sparse, or a batch, if its parent is. */
static tg_matrix derived_from(tg_matrix parent, view A)
{
    tg_matrix made = matrix_of(A);
    made.opaque[FLAGS] |= parent.opaque[FLAGS] & (IS_SPARSE | -((int64_t)1 << COUNT_SHIFT));
    made.opaque[STRIDE] = parent.opaque[STRIDE];
    return is_batch(made) && is_diagonal(A) ? faulty(parent, NESTED_BATCH) : made;
}

/* A faulty view passes through unchanged, to be refused by the routine that gets it. */
static tg_matrix changed(tg_matrix A, view (*change)(view))
{
    return view_fault(A) ? A : derived_from(A, change(unpacked(A)));
}

tg_matrix tg_block(tg_matrix A, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    if (view_fault(A))
        return A;
    if (is_sparse(A))
        return faulty(A, SPARSE_BLOCK);
    if (!holds_block(A.rows, row, rows) || !holds_block(A.cols, col, cols))
        return faulty(A, OUT_OF_RANGE);
    const view parent = unpacked(A);
    view block = part(parent, row, col, rows, cols);
    if (!block.look.unit && parent.look.lowest < -OPEN_BAND / 2 && parent.look.highest > OPEN_BAND / 2)
        block.look.diagonal = 0;
    return derived_from(A, block);
}

tg_matrix tg_transpose(tg_matrix A)
{
    return changed(A, transposed);
}

tg_matrix tg_adjoint(tg_matrix A)
{
    return changed(A, adjoint);
}

tg_matrix tg_lower(tg_matrix A)
{
    return changed(A, lower);
}

tg_matrix tg_upper(tg_matrix A)
{
    return changed(A, upper);
}

tg_matrix tg_unit(tg_matrix A)
{
    if (view_fault(A))
        return A;
    view unit = unpacked(A);
    if (unit.look.unit && unit.look.diagonal != 0)
        return faulty(A, TWO_UNIT_DIAGONALS);
    unit.look.unit = true;
    unit.look.diagonal = 0;
    return derived_from(A, unit);
}

tg_matrix tg_diagonal(tg_matrix A)
{
    return changed(A, diagonal_of);
}

tg_matrix tg_batch(tg_matrix A, int64_t count, int64_t stride)
{
    if (view_fault(A))
        return A;
    if (is_batch(A) || is_diagonal(unpacked(A)))
        return faulty(A, NESTED_BATCH);
    if (count < 1 || count > INT32_MAX || stride < 0)
        return faulty(A, BATCH_OUT_OF_RANGE);
    A.opaque[FLAGS] |= count << COUNT_SHIFT;
    A.opaque[STRIDE] = stride;
    return A;
}

tg_matrix tg_values(tg_matrix S)
{
    if (view_fault(S))
        return S;
    return is_sparse(S) && !S.storage->layout.grid ? matrix_of(view_of(S)) : faulty(S, NO_VALUES);
}

tg_type tg_type_of(tg_matrix A)
{
    return view_fault(A) ? TG_FLOAT : A.storage->type;
}

tg_format tg_format_of(tg_matrix A)
{
    return is_sparse(A) ? TG_SPARSE : TG_DENSE;
}

int64_t tg_entries(tg_matrix S)
{
    return view_fault(S) || !is_sparse(S) ? -1 : pattern_of(S)->entries;
}

#include "tests/sparse/sparse_model.h"

#include <string.h>

enum { FILLER = 0x5A };

/* ---- New matrices ---- */

static void free_handles(void *arg)
{
    sparse_specimen *matrix = arg;
    (void)tg_free(&matrix->handle);
    (void)tg_free(&matrix->staging);
}

static size_t bytes_of(const sparse_specimen *matrix)
{
    return (size_t)matrix->length * size_of(matrix->type);
}

static int64_t span_of(const sparse_specimen *matrix)
{
    return matrix->length - 2 * matrix->margin;
}

static void *values_of(const sparse_specimen *matrix)
{
    char *array = matrix->device ? matrix->device : matrix->host;
    return span_of(matrix) ? array + (size_t)matrix->margin * size_of(matrix->type) : NULL;
}

static sparse_specimen *new_specimen(memory_kind memory, tg_type type, const sparse_pattern *p, int64_t members)
{
    sparse_specimen *matrix = scratch(sizeof *matrix);
    *matrix = (sparse_specimen){p, type, memory, constant(p->entries, members, NAN)};
    /* Half of the time, the values are aligned for any vector. */
    matrix->margin = one_in(2) ? 8 : 1 + random_below(3);
    matrix->stride = p->most_entries + random_below(3);
    matrix->length = 2 * matrix->margin + (members - 1) * matrix->stride + p->own.entries;
    matrix->host = scratch(bytes_of(matrix));
    if (memory == DEVICE_MEMORY)
        matrix->device = device_scratch(bytes_of(matrix));
    at_test_end(free_handles, matrix);
    FOR_EACH_ELEMENT (matrix->image, e, m)
        if (one_in(2))
            AT(matrix->image, e, m) = (double)(random_below(20) - 110);
    return matrix;
}

static tg_matrix all_members(const sparse_specimen *matrix, tg_matrix first)
{
    return matrix->image.cols > 1 ? tg_batch(first, matrix->image.cols, matrix->stride) : first;
}

/* So far the handle wraps the array. */
static sparse_view finished(sparse_specimen *matrix)
{
    if (matrix->memory == CREATED_MEMORY) {
        matrix->staging = matrix->handle;
        matrix->handle = (tg_matrix){0};
        assert_ok(tg_create_sparse_like(context, &matrix->handle, matrix->staging, matrix->type, span_of(matrix)));
    }
    const sparse_pattern *p = matrix->pattern;
    return (sparse_view){matrix, all_members(matrix, matrix->handle), p->rows, p->cols, .part = FULL};
}

static const char *const memory_names[] = {"host", "created", "device"};

sparse_view new_sparse_in(memory_kind memory, tg_type type, const sparse_pattern *pattern)
{
    note("%s %s", memory_names[memory], name_of(type));
    sparse_specimen *matrix = new_specimen(memory, type, pattern, 1);
    assert_ok(wrap_pattern(pattern, &matrix->handle, type, values_of(matrix)));
    return finished(matrix);
}

sparse_view new_sparse(tg_type type, const sparse_pattern *pattern)
{
    return new_sparse_in(some_memory(), type, pattern);
}

sparse_view new_sparse_like(sparse_view like, tg_type type, int64_t members)
{
    memory_kind memory = some_memory();
    /* Without tg_values, nothing could fill a created batch. */
    if (memory == CREATED_MEMORY && members > 1 && test_grid)
        memory = HOST_MEMORY;
    note("%d like it, %s %s", (int)members, memory_names[memory], name_of(type));
    sparse_specimen *matrix = new_specimen(memory, type, like.of->pattern, members);
    assert_ok(tg_wrap_sparse_like(context, &matrix->handle, like.of->handle, type, span_of(matrix), values_of(matrix)));
    return finished(matrix);
}

/* ---- Views ---- */

static part opposite(part which)
{
    static const part opposites[] = {UPPER, LOWER, FULL, UNIT_UPPER, UNIT_LOWER};
    return opposites[which];
}

static sparse_view flipped(sparse_view S, bool conjugates)
{
    return (sparse_view){.of = S.of,
                         .handle = conjugates ? tg_adjoint(S.handle) : tg_transpose(S.handle),
                         .rows = S.cols,
                         .cols = S.rows,
                         .is_transposed = !S.is_transposed,
                         .is_conjugated = S.is_conjugated != conjugates,
                         .part = opposite(S.part)};
}

sparse_view sparse_oriented(sparse_view S, orientation how)
{
    if (how == CONJUGATED)
        return flipped(flipped(S, true), false);
    return how == PLAIN ? S : flipped(S, how == ADJOINT);
}

static bool is_below(sparse_view S)
{
    return S.part == LOWER || S.part == UNIT_LOWER;
}

bool has_unit_diagonal(sparse_view S)
{
    return S.part == UNIT_LOWER || S.part == UNIT_UPPER;
}

sparse_view sparse_part(sparse_view S, part which)
{
    S.part = which;
    if (which != FULL)
        S.handle = is_below(S) ? tg_lower(S.handle) : tg_upper(S.handle);
    if (has_unit_diagonal(S))
        S.handle = tg_unit(S.handle);
    return S;
}

sparse_view sparse_viewed(sparse_view S, orientation how, part which)
{
    static const char *const orientations[] = {"plain", "transposed", "adjoint", "conjugated"};
    static const char *const parts[] = {"lower", "upper", "full", "unit lower", "unit upper"};
    note("%s, %s", orientations[how], parts[which]);
    if (one_in(2))
        return sparse_part(sparse_oriented(S, how), which);
    return sparse_oriented(sparse_part(S, transposes(how) ? opposite(which) : which), how);
}

position place_of(sparse_view S, int64_t entry)
{
    const position stored = S.of->pattern->at[entry];
    const position at = S.is_transposed ? (position){stored.col, stored.row} : stored;
    const int64_t depth = is_below(S) ? at.row - at.col : at.col - at.row;
    return stored.row >= 0 && (S.part == FULL || depth >= has_unit_diagonal(S)) ? at : (position){-1, -1};
}

/* ---- The image ---- */

tg_scalar entry_of(sparse_view S, int64_t entry, int64_t member)
{
    const tg_scalar stored = AT(S.of->image, entry, member);
    return S.is_conjugated ? conj(stored) : stored;
}

void set_entry(sparse_view S, int64_t entry, int64_t member, tg_scalar value)
{
    tg_scalar rounded = 0;
    store(S.of->type, &rounded, 0, S.is_conjugated ? conj(value) : value);
    AT(S.of->image, entry, member) = load(S.of->type, &rounded, 0);
}

void fill_entries(sparse_view S, dense values)
{
    for (int64_t m = 0; m < values.cols; m++)
        FOR_EACH_ENTRY (S, e, at)
            set_entry(S, e, m, AT(values, e, m));
}

void fill_entries_randomly(sparse_view S)
{
    fill_entries(S, random_dense(S.of->type, S.of->image.rows, S.of->image.cols));
}

void fill_dominantly(sparse_view S)
{
    double *neighbours = scratch((size_t)(S.rows + S.cols) * sizeof *neighbours);
    FOR_EACH_ENTRY (S, e, at) {
        neighbours[at.row]++;
        neighbours[S.rows + at.col]++;
    }
    FOR_EACH_ENTRY (S, e, at) {
        const tg_scalar value = random_scalar(S.of->type);
        const double crowd = 1.5 * fmax(neighbours[at.row], neighbours[S.rows + at.col]);
        set_entry(S, e, 0, at.row == at.col ? value + (at.row % 3 ? 3 : -3) : value / crowd);
    }
}

dense entries_seen(sparse_view S)
{
    const dense values = constant(S.of->image.rows, S.of->image.cols, 0);
    for (int64_t m = 0; m < values.cols; m++)
        FOR_EACH_ENTRY (S, e, at)
            AT(values, e, m) = entry_of(S, e, m);
    return values;
}

dense expanded(sparse_view S)
{
    const dense A = constant(S.rows, S.cols, 0);
    FOR_EACH_ENTRY (S, e, at)
        AT(A, at.row, at.col) += entry_of(S, e, 0);
    for (int64_t i = 0; i < S.rows && i < S.cols && has_unit_diagonal(S); i++)
        AT(A, i, i) = 1;
    return A;
}

/* ---- The library's side ---- */

static int64_t slot_of(const sparse_specimen *matrix, int64_t own_entry, int64_t member)
{
    return matrix->margin + member * matrix->stride + own_entry;
}

static void copy_values(const sparse_specimen *matrix, tg_matrix from, tg_matrix to)
{
    if (matrix->image.cols == 1)
        assert_ok(tg_copy(context, from, to));
    else
        assert_ok(tg_copy(context, tg_values(all_members(matrix, from)), tg_values(all_members(matrix, to))));
}

static void upload(sparse_specimen *matrix)
{
    const sparse_pattern *p = matrix->pattern;
    memset(matrix->host, FILLER, bytes_of(matrix));
    for (int64_t m = 0; m < matrix->image.cols; m++)
        for (int64_t e = 0; e < p->own.entries; e++)
            store(matrix->type, matrix->host, slot_of(matrix, e, m), AT(matrix->image, p->first_own + e, m));
    if (matrix->device)
        copy_across(matrix->device, matrix->host, bytes_of(matrix));
    if (matrix->memory == CREATED_MEMORY)
        copy_values(matrix, matrix->staging, matrix->handle);
    matrix->is_uploaded = true;
}

tg_matrix use_sparse(sparse_view S)
{
    if (!S.of->is_uploaded)
        upload(S.of);
    return S.handle;
}

void take_back(sparse_view S)
{
    assert_ok(tg_sync(S.of->handle));
    if (S.of->memory == CREATED_MEMORY)
        assert_ok(tg_sync(S.of->staging));
    S.of->is_uploaded = false;
}

/* The values of all ranks, in the shape of the image. */
static dense gathered(const sparse_specimen *matrix)
{
    const sparse_pattern *p = matrix->pattern;
    const size_t size = size_of(matrix->type);
    const dense found = constant(p->entries, matrix->image.cols, 0);
    char *rest = memcpy(scratch(bytes_of(matrix)), matrix->host, bytes_of(matrix));
    for (int64_t m = 0; m < found.cols; m++) {
        for (int64_t e = 0; e < p->own.entries; e++)
            AT(found, p->first_own + e, m) = load(matrix->type, matrix->host, slot_of(matrix, e, m));
        memset(rest + (size_t)slot_of(matrix, 0, m) * size, FILLER, (size_t)p->own.entries * size);
    }
    for (size_t b = 0; b < bytes_of(matrix); b++)
        if (rest[b] != FILLER)
            ck_abort_msg("value %lld of rank %d is no entry, but has changed",
                         (long long)((int64_t)(b / size) - matrix->margin), own_rank);
#ifdef HAVE_MPI
    if (p->grid)
        MPI_Allreduce(MPI_IN_PLACE, found.values, (int)(2 * found.rows * found.cols), MPI_DOUBLE, MPI_SUM,
                      MPI_COMM_WORLD);
#endif
    return found;
}

static dense downloaded(sparse_view S, tg_status expected)
{
    sparse_specimen *matrix = S.of;
    use_sparse(S);
    assert_status(tg_sync(all_members(matrix, matrix->handle)), expected);
    if (matrix->device)
        copy_across(matrix->host, matrix->device, bytes_of(matrix));
    if (matrix->memory == CREATED_MEMORY) {
        copy_values(matrix, matrix->handle, matrix->staging);
        assert_ok(tg_sync(matrix->staging));
    }
    return gathered(matrix);
}

static bool are_alike(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

/* What becomes of the padding of a slice is not promised. */
static void assert_like_image(const sparse_specimen *matrix, dense found)
{
    FOR_EACH_ELEMENT (found, e, m) {
        const tg_scalar before = AT(matrix->image, e, m), after = AT(found, e, m);
        const position at = matrix->pattern->at[e];
        if (at.row >= 0 && !(are_alike(creal(before), creal(after)) && are_alike(cimag(before), cimag(after))))
            ck_abort_msg("entry %lld of member %d, at (%lld, %lld), is outside the output, but went from %g to %g",
                         (long long)e, (int)m, (long long)at.row, (long long)at.col, creal(before), creal(after));
    }
}

dense sparse_outcome_of(sparse_view S, tg_status expected)
{
    const dense found = downloaded(S, expected);
    for (int64_t m = 0; m < found.cols; m++)
        FOR_EACH_ENTRY (S, e, at)
            AT(S.of->image, e, m) = AT(found, e, m);
    assert_like_image(S.of, found);
    return entries_seen(S);
}

dense sparse_result_of(sparse_view S)
{
    return sparse_outcome_of(S, TG_OK);
}

void assert_sparse_untouched(sparse_view S)
{
    assert_like_image(S.of, downloaded(S, TG_OK));
}

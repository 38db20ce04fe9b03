#include "runtime/sparse/formats.h"

#include "heuristics/reserved.h"
#include "runtime/sparse/tables.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LEAST_BLOCK = 2, LARGEST_BLOCK = 128 };

/* The arrays of any format with offsets, as they are. */
static bool read_compressed(pattern_argument p, bool by_columns, int64_t entries, csr *A)
{
    A->offsets = checked_offsets(p, A->rows, entries);
    A->columns = checked_indices(p, by_columns ? "row_indices" : "col_indices",
                                 by_columns ? p.given->row_indices : p.given->col_indices, entries, A->cols);
    return A->offsets && A->columns;
}

static void from_csr(pattern_argument p, csr *A)
{
    read_compressed(p, false, p.given->entries, A);
}

static void from_csc(pattern_argument p, csr *A)
{
    csr by_columns = {.rows = A->cols, .cols = A->rows};
    if (read_compressed(p, true, p.given->entries, &by_columns) && !csr_transpose(&by_columns, A))
        call_out_of_memory(p.call);
    csr_free(&by_columns);
}

static bool ascends(const int32_t *indices, int64_t count)
{
    for (int64_t e = 1; e < count; e++)
        if (indices[e] < indices[e - 1])
            return false;
    return true;
}

static bool offsets_from_sorted(const int32_t *rows, int64_t entries, csr *A)
{
    if (!csr_begin(A, A->rows, A->cols))
        return false;
    for (int64_t i = 0, e = 0; i < A->rows; i++) {
        while (e < entries && rows[e] == i)
            e++;
        A->offsets[i + 1] = e;
    }
    return true;
}

/* Transposing one long row, whose columns are the entries' rows, sorts them. */
static bool sort_by_rows(int32_t *rows, const int32_t *cols, int64_t entries, csr *A)
{
    const int64_t width = A->cols;
    if (!csr_transpose(&(csr){1, A->rows, (int64_t[]){0, entries}, rows, NULL}, A))
        return false;
    A->cols = width;
    for (int64_t e = 0; e < entries; e++)
        A->columns[e] = cols[A->sources[e]];
    return true;
}

static void from_coo(pattern_argument p, csr *A)
{
    const int64_t entries = p.given->entries;
    int32_t *rows = checked_indices(p, "row_indices", p.given->row_indices, entries, A->rows);
    int32_t *cols = checked_indices(p, "col_indices", p.given->col_indices, entries, A->cols);
    const bool is_sorted = rows && cols && ascends(rows, entries);
    if (rows && cols && !(is_sorted ? offsets_from_sorted(rows, entries, A) : sort_by_rows(rows, cols, entries, A)))
        call_out_of_memory(p.call);
    if (is_sorted)
        A->columns = cols;
    else
        free(cols);
    free(rows);
}

static bool count_in_slices(pattern_argument p, const csr *slices, csr *A)
{
    const int64_t height = p.given->block;
    for (int64_t s = 0; s < slices->rows; s++) {
        if (slices->offsets[s + 1] % height != 0)
            return refuse_pattern(p, "has offsets[%" PRId64 "] = %" PRId64 ", which ends no slice of %" PRId64 " rows",
                                  s + 1, slices->offsets[s + 1] + p.given->base, height);
        for (int64_t e = slices->offsets[s], row = 0; e < slices->offsets[s + 1]; e++, row = (row + 1) % height) {
            if (slices->columns[e] == PADDING)
                continue;
            if (s * height + row >= A->rows)
                return refuse_pattern(p, "has col_indices[%" PRId64 "] below the last row, so that must be -1", e);
            A->offsets[s * height + row + 1]++;
        }
    }
    return true;
}

static void fill_from_slices(const csr *slices, int64_t height, csr *A)
{
    for (int64_t i = 0, next = 0; i < A->rows; i++) {
        for (int64_t e = slices->offsets[i / height] + i % height; e < slices->offsets[i / height + 1]; e += height) {
            if (slices->columns[e] == PADDING)
                continue;
            A->columns[next] = slices->columns[e];
            A->sources[next++] = e;
        }
    }
}

static void from_sliced_ell(pattern_argument p, csr *A)
{
    const int64_t height = p.given->block;
    if (height < 1 || height > INT32_MAX) {
        refuse_pattern(p, "has slices of %" PRId64 " rows, as its member block says", height);
        return;
    }
    csr slices = {.rows = divide_up(A->rows, height), .cols = A->cols};
    if (read_compressed(p, false, p.given->entries, &slices) && csr_begin(A, A->rows, A->cols) &&
        count_in_slices(p, &slices, A) && csr_make_room(A))
        fill_from_slices(&slices, height, A);
    else if (!p.call->stopped)
        call_out_of_memory(p.call);
    csr_free(&slices);
}

typedef struct {
    const csr *blocks;
    int64_t order, down, across;
    csr *A;
} expansion;

static void expand_rows(void *arg, int64_t first, int64_t end)
{
    const expansion x = *(const expansion *)arg;
    for (int64_t i = first; i < end; i++) {
        int64_t next = x.A->offsets[i];
        for (int64_t b = x.blocks->offsets[i / x.order]; b < x.blocks->offsets[i / x.order + 1]; b++) {
            const int64_t col = x.blocks->columns[b] * x.order, source = b * x.order * x.order + i % x.order * x.down;
            for (int64_t j = 0; j < x.order; j++, next++) {
                x.A->columns[next] = (int32_t)(col + j);
                x.A->sources[next] = source + j * x.across;
            }
        }
    }
}

static bool expand_blocks(const tg_pattern *given, const csr *blocks, csr *A)
{
    const int64_t order = given->block;
    if (!csr_begin(A, A->rows, A->cols))
        return false;
    for (int64_t i = 0; i < A->rows; i++)
        A->offsets[i + 1] = (blocks->offsets[i / order + 1] - blocks->offsets[i / order]) * order;
    if (!csr_make_room(A))
        return false;
    expansion x = {blocks, order, given->blocks_by_columns ? 1 : order, given->blocks_by_columns ? order : 1, A};
    analyze_in_parallel(expand_rows, &x, A->rows, given->entries);
    return true;
}

static bool require_whole_blocks(pattern_argument p, const csr *A)
{
    const int64_t order = p.given->block;
    if (order < LEAST_BLOCK || order > LARGEST_BLOCK)
        return refuse_pattern(p, "has blocks of order %" PRId64 ", but that must be from %d to %d", order, LEAST_BLOCK,
                              LARGEST_BLOCK);
    if (A->rows % order != 0 || A->cols % order != 0)
        return refuse_pattern(p, "has blocks of order %" PRId64 ", which do not divide %" PRId64 " x %" PRId64, order,
                              A->rows, A->cols);
    return p.given->entries % (order * order) == 0 ||
           refuse_pattern(p, "has %" PRId64 " entries, but that must count the %" PRId64 " values of each block",
                          p.given->entries, order * order);
}

static void from_bsr(pattern_argument p, csr *A)
{
    if (!require_whole_blocks(p, A))
        return;
    const int64_t order = p.given->block;
    csr blocks = {.rows = A->rows / order, .cols = A->cols / order};
    if (read_compressed(p, false, p.given->entries / (order * order), &blocks) && !expand_blocks(p.given, &blocks, A))
        call_out_of_memory(p.call);
    csr_free(&blocks);
}

static bool require_members(pattern_argument p)
{
    const tg_pattern *given = p.given;
    const int64_t most_entries = (int64_t)MOST_VALUE_TILES * VALUE_TILE;
    if ((unsigned)given->format > TG_BSR)
        return refuse_pattern(p, "has the format %d, which is no tg_sparse_format", (int)given->format);
    if (!is_integer(given->index_type))
        return refuse_pattern(p, "has an index_type that is neither TG_INT32 nor TG_INT64");
    if (given->format != TG_COO && given->offset_type && !is_integer(given->offset_type))
        return refuse_pattern(p, "has an offset_type that is neither TG_INT32 nor TG_INT64");

    if (!IS_UNUSED(given->reserved))
        return refuse_pattern(p, "has a reserved member that is not 0");
    if (given->base != 0 && given->base != 1)
        return refuse_pattern(p, "has the base %d, but that must be 0 or 1", given->base);
    return (given->entries >= 0 && given->entries <= most_entries) ||
           refuse_pattern(p, "has %" PRId64 " entries, but must have from 0 to %" PRId64, given->entries, most_entries);
}

bool convert_pattern(pattern_argument p, int64_t rows, int64_t cols, csr *A)
{
    static void (*const converters[])(pattern_argument p, csr * A) = {[TG_COO] = from_coo,
                                                                      [TG_CSR] = from_csr,
                                                                      [TG_CSC] = from_csc,
                                                                      [TG_SLICED_ELL] = from_sliced_ell,
                                                                      [TG_BSR] = from_bsr};
    *A = (csr){.rows = rows, .cols = cols};
    if (require_members(p))
        converters[p.given->format](p, A);
    return !p.call->stopped;
}

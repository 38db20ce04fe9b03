#include "io/sparse_array.h"

#include "runtime/error.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

tg_status sparse_allocate(sparse_array *array, int64_t entries, const char *routine, const char *place)
{
    const size_t size = (size_t)type_size(array->type), room = (size_t)max64(entries, 1);
    const size_t bytes = ((size_t)array->rows + 1) * sizeof *array->offsets + room * (sizeof *array->columns + size);
    const int64_t left = node_memory_left();
    if ((int64_t)bytes > left)
        return report(TG_OUT_OF_MEMORY, 0, routine,
                      "%s: a sparse %" PRId64 " x %" PRId64 " matrix needs %.3g GB, but only %.3g GB of memory is left",
                      place, array->rows, array->cols, (double)bytes / 1e9, (double)left / 1e9);
    array->offsets = calloc((size_t)array->rows + 1, sizeof *array->offsets);
    array->columns = calloc(room, sizeof *array->columns);
    array->values = calloc(room, size);
    if (!array->offsets || !array->columns || !array->values)
        return report(TG_OUT_OF_MEMORY, 0, routine,
                      "%s: cannot allocate %.3g GB of memory for a sparse %" PRId64 " x %" PRId64 " matrix", place,
                      (double)bytes / 1e9, array->rows, array->cols);
    return TG_OK;
}

void counts_to_starts(int64_t *offsets, int64_t rows)
{
    for (int64_t row = 0, start = 0; row < rows; row++) {
        const int64_t count = offsets[row + 1];
        offsets[row + 1] = start;
        start += count;
    }
}

static bool is_nonzero(const host_array *dense, size_t index)
{
    if (is_complex(dense->type))
        return array_part(dense, 2 * index) != 0 || array_part(dense, 2 * index + 1) != 0;
    return array_part(dense, index) != 0;
}

static size_t row_of(const host_array *dense, size_t index)
{
    return dense->row_major ? index / (size_t)dense->cols : index % (size_t)dense->rows;
}

static size_t col_of(const host_array *dense, size_t index)
{
    return dense->row_major ? index % (size_t)dense->cols : index / (size_t)dense->rows;
}

tg_status sparse_from_nonzeros(sparse_array *array, const host_array *dense, const char *routine, const char *place)
{
    const size_t length = array_length(dense), size = array_element_size(dense);
    int64_t entries = 0;
    for (size_t i = 0; i < length; i++)
        entries += is_nonzero(dense, i);
    *array = (sparse_array){.type = dense->type, .rows = dense->rows, .cols = dense->cols};
    const tg_status status = sparse_allocate(array, entries, routine, place);
    if (status)
        return status;

    for (size_t i = 0; i < length; i++)
        if (is_nonzero(dense, i))
            array->offsets[row_of(dense, i) + 1]++;
    counts_to_starts(array->offsets, array->rows);
    for (size_t i = 0; i < length; i++) {
        if (is_nonzero(dense, i)) {
            const size_t slot = (size_t)array->offsets[row_of(dense, i) + 1]++;
            array->columns[slot] = (int32_t)col_of(dense, i);
            memcpy((char *)array->values + slot * size, (const char *)dense->data + i * size, size);
        }
    }
    return TG_OK;
}

tg_pattern sparse_pattern(const sparse_array *array)
{
    return (tg_pattern){.format = TG_CSR,
                        .index_type = TG_INT32,
                        .offset_type = TG_INT64,
                        .entries = array->offsets[array->rows],
                        .offsets = array->offsets,
                        .col_indices = array->columns};
}

void sparse_free(sparse_array *array)
{
    free(array->offsets);
    free(array->columns);
    free(array->values);
    *array = (sparse_array){0};
}

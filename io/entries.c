#include "io/entries.h"

#include "io/grid.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/view.h"

#include <inttypes.h>
#include <stdlib.h>

tg_status entries_allocate(entry_arrays *entries, const char *routine)
{
    const size_t room = (size_t)max64(entries->count, 1), size = (size_t)type_size(entries->type);
    const size_t bytes = room * (sizeof *entries->row_of + sizeof *entries->col_of + size);
    const bool fits = (int64_t)bytes <= node_memory_left();
    entries->row_of = fits ? calloc(room, sizeof *entries->row_of) : NULL;
    entries->col_of = fits ? calloc(room, sizeof *entries->col_of) : NULL;
    entries->values = fits ? calloc(room, size) : NULL;
    if (!entries->row_of || !entries->col_of || !entries->values)
        return report(TG_OUT_OF_MEMORY, 0, routine, "cannot allocate %.3g GB of memory for %" PRId64 " entries",
                      (double)bytes / 1e9, entries->count);
    return TG_OK;
}

static tg_status copy_values(tg_context *ctx, tg_matrix stored, const entry_arrays *entries)
{
    tg_matrix copy = {0};
    tg_status status = tg_wrap_sparse_like(ctx, &copy, stored, entries->type, entries->count, entries->values);
    if (!status)
        status = tg_copy(ctx, stored, copy);
    if (!status)
        status = tg_sync(copy);
    tg_free(&copy);
    return status;
}

tg_status entries_of_view(tg_context *ctx, tg_matrix S, tg_type type, const char *routine, entry_arrays *entries)
{
    const tg_matrix stored = sparse_matrix_in(S.storage);
    const look seen = outline_of(S).look;
    *entries = (entry_arrays){.type = type, .rows = S.rows, .cols = S.cols, .count = tg_entries(S), .look = seen};
    tg_status status = entries_allocate(entries, routine);
    if (!status)
        status = tg_coordinates(seen.transposed ? tg_transpose(stored) : stored, entries->row_of, entries->col_of);
    status = share_numbers(grid_under(S), routine, status, NULL, 0);
    return status ? status : copy_values(ctx, stored, entries);
}

void entries_free(entry_arrays *entries)
{
    free(entries->row_of);
    free(entries->col_of);
    free(entries->values);
    *entries = (entry_arrays){0};
}

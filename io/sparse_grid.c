#include "io/sparse_grid.h"

#include "runtime/error.h"

#include <stdlib.h>

enum { FIRST_ROW, END_ROW, FIRST_ENTRY, END_ENTRY, BOUNDS };

/* A row costs about as much as an entry, so that empty rows are shared out too. */
static int64_t first_row_of(const sparse_array *all, int rank, int ranks)
{
    const int64_t work = all->offsets[all->rows] + all->rows;
    const int64_t work_before = work / ranks * rank + work % ranks * rank / ranks;
    int64_t low = 0, high = all->rows;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (all->offsets[middle] + middle < work_before)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tg_status send_rows(tg_context *ctx, tg_grid *grid, const char *routine, const sparse_array *all, int rank,
                           sparse_array *own)
{
    int64_t bounds[BOUNDS] = {0};
    for (int end = 0; end < 2 && handles_files(grid); end++) {
        bounds[FIRST_ROW + end] = first_row_of(all, rank + end, ranks_in(grid));
        bounds[FIRST_ENTRY + end] = all->offsets[bounds[FIRST_ROW + end]];
    }
    tg_status status = share_numbers(grid, routine, TG_OK, bounds, BOUNDS);
    if (status)
        return status;
    const int64_t rows = bounds[END_ROW] - bounds[FIRST_ROW], first = bounds[FIRST_ENTRY],
                  entries = bounds[END_ENTRY] - first;
    const bool receives = rank == rank_in(grid);
    if (receives) {
        own->rows = rows;
        status = sparse_allocate(own, entries, routine, "a rank's rows");
    }
    status = share_numbers(grid, routine, status, NULL, 0);
    if (!status)
        status = move_elements(ctx, grid, TG_INT64, rows, (array_place){FILE_RANK, all->offsets, bounds[FIRST_ROW] + 1},
                               (array_place){rank, own->offsets, 1});
    if (!status)
        status = move_elements(ctx, grid, TG_INT32, entries, (array_place){FILE_RANK, all->columns, first},
                               (array_place){rank, own->columns, 0});
    if (!status)
        status = move_elements(ctx, grid, own->type, entries, (array_place){FILE_RANK, all->values, first},
                               (array_place){rank, own->values, 0});
    for (int64_t row = 1; receives && !status && row <= rows; row++)
        own->offsets[row] -= first;
    return status;
}

tg_status scatter_rows(tg_context *ctx, tg_grid *grid, const char *routine, sparse_array *array)
{
    sparse_array own = {.type = array->type, .cols = array->cols};
    tg_status status = TG_OK;
    for (int rank = 0; rank < ranks_in(grid) && !status; rank++)
        status = send_rows(ctx, grid, routine, array, rank, &own);
    sparse_free(array);
    *array = own;
    return status;
}

static tg_status fetch_entries(tg_context *ctx, tg_grid *grid, const entry_arrays *own, int rank, int64_t count,
                               const entry_arrays *all, int64_t first)
{
    tg_status status = move_elements(ctx, grid, TG_INT64, count, (array_place){rank, own->row_of, 0},
                                     (array_place){FILE_RANK, all->row_of, first});
    if (!status)
        status = move_elements(ctx, grid, TG_INT64, count, (array_place){rank, own->col_of, 0},
                               (array_place){FILE_RANK, all->col_of, first});
    if (!status)
        status = move_elements(ctx, grid, own->type, count, (array_place){rank, own->values, 0},
                               (array_place){FILE_RANK, all->values, first});
    return status;
}

tg_status gather_entries(tg_context *ctx, tg_grid *grid, const char *routine, entry_arrays *entries)
{
    const int ranks = ranks_in(grid);
    int64_t *starts = calloc((size_t)ranks + 1, sizeof *starts);
    tg_status status = share_numbers(grid, routine, starts ? TG_OK : report_no_memory(routine), NULL, 0);
    if (status || !starts) {
        free(starts);
        return status;
    }
    for (int rank = 0; rank < ranks && !status; rank++) {
        int64_t count = entries->count;
        status = tell_number(ctx, grid, rank, &count);
        starts[rank + 1] = starts[rank] + count;
    }

    entry_arrays own = *entries;
    entries->count = handles_files(grid) ? starts[ranks] : 0;
    const tg_status allocated = entries_allocate(entries, routine);
    if (!status)
        status = share_numbers(grid, routine, allocated, NULL, 0);
    for (int rank = 0; rank < ranks && !status; rank++)
        status = fetch_entries(ctx, grid, &own, rank, starts[rank + 1] - starts[rank], entries, starts[rank]);
    entries_free(&own);
    free(starts);
    return status;
}

/* tg_write: tells a file's format by its extension. */
#include "io/c_locale.h"
#include "io/grid.h"
#include "io/market.h"
#include "io/npy.h"
#include "io/output.h"
#include "io/sparse_grid.h"
#include "runtime/context.h"
#include "runtime/cutoff.h"
#include "runtime/storage.h"
#include "runtime/view.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char routine[] = "tg_write";

static file_writer *writer_for(const char *path)
{
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".mtx") == 0)
        return market_write;
    if (extension && strcasecmp(extension, ".npy") == 0)
        return npy_write;
    return NULL;
}

/* Gives the failure that A carries too, before memory is spent on a copy. */
static tg_status check_matrix(tg_matrix A)
{
    tg_status status = A.storage ? tg_check(A) : TG_INVALID_ARGUMENT;
    if (status == TG_INVALID_ARGUMENT)
        return report_argument(status, routine, 1, A, "is zeroed, or a view out of range");
    if (!status && is_batch(A))
        return report_argument(TG_INVALID_ARGUMENT, routine, 1, A, "is a tg_batch, but a file holds one matrix");
    if (!status && is_integer(tg_type_of(A)))
        return report_argument(TG_UNSUPPORTED, routine, 1, A, "has an integer type; tg_copy converts it to double");
    return status;
}

static tg_status copy_to_array(tg_context *ctx, tg_grid *grid, tg_matrix A, const host_array *array)
{
    tg_matrix copy;
    tg_status status = array_wrap(ctx, grid, array, &copy);
    if (status)
        return status;
    status = tg_copy(ctx, A, copy);
    if (!status)
        status = tg_sync(copy);
    tg_free(&copy);
    return status;
}

static tg_status write_file(const char *path, file_writer *writer, const void *contents)
{
    locale_t previous;
    tg_status status = enter_c_locale(routine, &previous);
    if (status)
        return status;
    int error = output_write(path, writer, contents);
    if (error)
        status = report(TG_FILE_ERROR, 0, routine, "%s: cannot write it: %s", path, strerror(error));
    leave_c_locale(previous);
    return status;
}

static tg_status check_path(const char *path)
{
    if (!path)
        return report_argument(TG_INVALID_ARGUMENT, routine, 2, path, "is NULL");
    if (!writer_for(path))
        return report_argument(TG_INVALID_ARGUMENT, routine, 2, path,
                               "must end in .mtx (Matrix Market) or .npy (NumPy), but is '%s'", path);
    return TG_OK;
}

static tg_status write_elements(tg_context *ctx, tg_grid *grid, tg_matrix A, host_array array, const char *path)
{
    const bool writes = handles_files(grid);
    tg_status status = share_outcome(grid, routine, writes ? array_allocate(&array, routine, path) : TG_OK, &array);
    if (!status)
        status = copy_to_array(ctx, grid, A, &array);
    if (!status)
        status = share_outcome(grid, routine, writes ? write_file(path, writer_for(path), &array) : TG_OK, &array);
    free(array.data);
    return status;
}

static tg_status write_entries(tg_context *ctx, tg_grid *grid, tg_matrix S, tg_type type, const char *path)
{
    entry_arrays entries;
    tg_status status = entries_of_view(ctx, S, type, routine, &entries);
    if (!status && grid)
        status = gather_entries(ctx, grid, routine, &entries);
    if (!status) {
        status = handles_files(grid) ? write_file(path, market_write_entries, &entries) : TG_OK;
        status = share_numbers(grid, routine, status, NULL, 0);
    }
    entries_free(&entries);
    return status;
}

tg_status tg_write(tg_context *ctx, tg_matrix A, const char *path)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    if (context_refuse_if_dry(ctx, routine))
        return TG_UNSUPPORTED;
    if (live_storage_of(A) && A.storage->is_hollow)
        return report_argument(TG_INVALID_ARGUMENT, routine, 1, A, "was created in a dry run, so it has no elements");
    tg_grid *grid = grid_under(A);
    /* Neither format has bfloat16, and a float holds every 16-bit number. */
    host_array array = {.type = widened_type(tg_type_of(A)), .rows = A.rows, .cols = A.cols};
    tg_status status = share_outcome(grid, routine, check_path(path), &array);
    if (!status)
        status = check_matrix(A);
    if (status)
        return status;

    /* The path of the rank that writes decides for all. */
    int64_t as_entries = is_sparse(A) && !is_diagonal(outline_of(A)) && writer_for(path) == market_write;
    status = share_numbers(grid, routine, TG_OK, &as_entries, 1);
    if (status)
        return status;
    if (as_entries)
        return write_entries(ctx, grid, A, array.type, path);
    return write_elements(ctx, grid, A, array, path);
}

/* tg_read: tells a file's format by its content. */
#include "io/c_locale.h"
#include "io/grid.h"
#include "io/market.h"
#include "io/npy.h"
#include "io/sparse_grid.h"
#include "runtime/context.h"

#include <stdlib.h>

static const char routine[] = "tg_read";

static const struct {
    const char *magic, *advice;
} foreign_formats[] = {
    {"\x1F\x8B", "compressed with gzip: unpack it first"},
    {"BZh", "compressed with bzip2: unpack it first"},
    {"\xFD\x37zXZ", "compressed with xz: unpack it first"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd: unpack it first"},
    {"PK\x03\x04", "a zip archive, such as .npz or .xlsx: save the matrix alone, as .npy or .mtx"},
    {"\x89HDF", "in HDF5 format: save the matrix as .npy or .mtx"},
    {"MATLAB ", "in MATLAB's format: save the matrix as .npy or .mtx"},
};

static bool read_any_format(input_file *in, host_array *array, sparse_array *sparse)
{
    if (in->head_size == 0)
        return input_fail(in, "the file is empty");
    for (int i = 0; i < COUNT_OF(foreign_formats); i++)
        if (input_starts_with(in, foreign_formats[i].magic))
            return input_fail(in, "the file is %s", foreign_formats[i].advice);
    return input_starts_with(in, NPY_MAGIC) ? npy_read(in, array) : market_read(in, array, sparse);
}

/* `array` gets the type and the shape even where the entries go to `sparse`. */
static tg_status read_file(const char *path, tg_format format, host_array *array, sparse_array *sparse)
{
    locale_t previous;
    tg_status status = enter_c_locale(routine, &previous);
    if (status)
        return status;
    input_file in;
    if (input_open(&in, path))
        read_any_format(&in, array, format == TG_DENSE ? NULL : sparse);
    input_close(&in);
    leave_c_locale(previous);
    if (in.status || format != TG_SPARSE || sparse->offsets)
        return in.status;
    status = sparse_from_nonzeros(sparse, array, routine, path);
    free(array->data);
    array->data = NULL;
    return status;
}

static tg_status check_arguments(const tg_matrix *A, tg_format format, const char *path)
{
    if (!A)
        return report(TG_INVALID_ARGUMENT, -1, routine, "argument 1 (A) is NULL");
    if (format != TG_DENSE && format != TG_SPARSE && format != TG_AS_STORED)
        return report(TG_INVALID_ARGUMENT, -2, routine,
                      "argument 2 (format) is %d, not TG_DENSE, TG_SPARSE or TG_AS_STORED", (int)format);
    if (!path || !*path)
        return report(TG_INVALID_ARGUMENT, -3, routine, "argument 3 (path) is %s", path ? "empty" : "NULL");
    return TG_OK;
}

static tg_status adopt(tg_context *ctx, host_array *array, tg_matrix *A)
{
    tg_status status = array_wrap(ctx, NULL, array, A);
    if (!status)
        status = tg_adopt(*A, free, array->data);
    if (!status)
        array->data = NULL;
    return status;
}

static tg_status scatter(tg_context *ctx, tg_grid *grid, const host_array *array, tg_matrix *A)
{
    tg_matrix on_one_rank = {0};
    tg_status status = array_wrap(ctx, grid, array, &on_one_rank);
    if (!status)
        status = tg_create(ctx, A, array->type, array->rows, array->cols);
    if (!status)
        status = tg_copy(ctx, on_one_rank, *A);
    tg_free(&on_one_rank);
    return status;
}

static tg_status adopt_sparse(tg_context *ctx, tg_grid *grid, int64_t rows, sparse_array *own, tg_matrix *A)
{
    tg_status status = grid ? scatter_rows(ctx, grid, routine, own) : TG_OK;
    if (!status)
        status = sparse_wrap(ctx, grid, rows, own, A);
    if (status)
        return status;
    status = tg_adopt(*A, free, own->values);
    if (!status)
        own->values = NULL;
    return share_numbers(grid, routine, status, NULL, 0);
}

tg_status tg_read(tg_context *ctx, tg_matrix *A, tg_format format, const char *path)
{
    if (context_refuse_if_dry(ctx, routine))
        return TG_UNSUPPORTED;
    tg_grid *grid = context_grid(ctx);
    host_array array = {0};
    sparse_array sparse = {0};
    tg_matrix read = {0};
    tg_status status = check_arguments(A, format, path);
    if (!status && handles_files(grid))
        status = read_file(path, format, &array, &sparse);
    int64_t as_sparse = sparse.offsets != NULL;
    status = share_outcome(grid, routine, status, &array);
    if (!status)
        status = share_numbers(grid, routine, status, &as_sparse, 1);
    if (!status && as_sparse) {
        sparse.type = array.type;
        sparse.cols = array.cols;
        status = adopt_sparse(ctx, grid, array.rows, &sparse, &read);
    } else if (!status) {
        status = grid ? scatter(ctx, grid, &array, &read) : adopt(ctx, &array, &read);
    }
    if (status)
        tg_free(&read);
    else if (A)
        *A = read;
    free(array.data);
    sparse_free(&sparse);
    return status;
}

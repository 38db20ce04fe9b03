/* tg_read: makes a matrix of a file, on one rank or a grid. */
#include "io/formats.h"
#include "io/grid.h"
#include "io/sparse_grid.h"
#include "runtime/context.h"
#include "runtime/cutoff.h"

#include <stdlib.h>

static const char routine[] = "tg_read";

static tg_status check_arguments(const tg_matrix *A, tg_format format, const char *path)
{
    if (!A)
        return report_argument(TG_INVALID_ARGUMENT, routine, 1, A, "is NULL");
    if (format != TG_DENSE && format != TG_SPARSE && format != TG_AS_STORED)
        return report_argument(TG_INVALID_ARGUMENT, routine, 2, format,
                               "is %d, not TG_DENSE, TG_SPARSE or TG_AS_STORED", (int)format);
    if (!path || !*path)
        return report_argument(TG_INVALID_ARGUMENT, routine, 3, path, "is %s", path ? "empty" : "NULL");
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
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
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

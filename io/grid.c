#include "io/grid.h"

#ifdef HAVE_MPI
#include "runtime/grid/agreement.h"
#endif

tg_grid *grid_under(tg_matrix A)
{
#ifdef HAVE_MPI
    return tg_grid_of(A);
#else
    (void)A;
    return NULL;
#endif
}

bool handles_files(const tg_grid *grid)
{
#ifdef HAVE_MPI
    if (grid)
        return tg_grid_describe(grid)->rank == 0;
#endif
    return !grid;
}

tg_status share_outcome(tg_grid *grid, const char *routine, tg_status status, host_array *array)
{
#ifdef HAVE_MPI
    int64_t facts[] = {array->type, array->rows, array->cols, array->row_major};
    if (grid)
        status = grid_share_outcome(grid, routine, status, facts, COUNT_OF(facts));
    *array = (host_array){(tg_type)facts[0], facts[1], facts[2], facts[3], array->data};
#else
    (void)grid, (void)routine, (void)array;
#endif
    return status;
}

static tg_status wrap(tg_context *ctx, tg_grid *grid, tg_matrix *A, tg_type type, int64_t rows, int64_t cols,
                      void *data)
{
#ifdef HAVE_MPI
    if (grid)
        return tg_wrap_on_rank(ctx, A, grid, type, rows, cols, data, max64(rows, 1), 0);
#else
    (void)grid;
#endif
    return tg_wrap(ctx, A, type, rows, cols, data, max64(rows, 1));
}

tg_status array_wrap(tg_context *ctx, tg_grid *grid, const host_array *array, tg_matrix *A)
{
    int64_t inner = array->row_major ? array->cols : array->rows;
    int64_t outer = array->row_major ? array->rows : array->cols;
    tg_status status = wrap(ctx, grid, A, array->type, inner, outer, array->data);
    if (!status && array->row_major)
        *A = tg_transpose(*A);
    return status;
}

#include "io/grid.h"

#ifdef HAVE_MPI
#include "runtime/grid/agreement.h"
#endif

#include <complex.h>

tg_grid *grid_under(tg_matrix A)
{
#ifdef HAVE_MPI
    return tg_grid_of(A);
#else
    (void)A;
    return NULL;
#endif
}

int rank_in(const tg_grid *grid)
{
#ifdef HAVE_MPI
    if (grid)
        return tg_grid_describe(grid)->rank;
#else
    (void)grid;
#endif
    return 0;
}

int ranks_in(const tg_grid *grid)
{
#ifdef HAVE_MPI
    if (grid)
        return tg_grid_describe(grid)->rows * tg_grid_describe(grid)->cols;
#else
    (void)grid;
#endif
    return 1;
}

bool handles_files(const tg_grid *grid)
{
    return rank_in(grid) == FILE_RANK;
}

tg_status share_numbers(tg_grid *grid, const char *routine, tg_status status, int64_t numbers[], int count)
{
#ifdef HAVE_MPI
    if (grid)
        return grid_share_outcome(grid, routine, status, numbers, count);
#else
    (void)grid, (void)routine, (void)numbers, (void)count;
#endif
    return status;
}

tg_status share_outcome(tg_grid *grid, const char *routine, tg_status status, host_array *array)
{
    int64_t facts[] = {array->type, array->rows, array->cols, array->row_major};
    status = share_numbers(grid, routine, status, facts, COUNT_OF(facts));
    *array = (host_array){(tg_type)facts[0], facts[1], facts[2], facts[3], array->data};
    return status;
}

static tg_status wrap(tg_context *ctx, tg_grid *grid, tg_matrix *A, tg_type type, int64_t rows, int64_t cols,
                      void *data, int rank)
{
#ifdef HAVE_MPI
    if (grid)
        return tg_wrap_on_rank(ctx, A, grid, type, rows, cols, data, max64(rows, 1), rank);
#else
    (void)grid, (void)rank;
#endif
    return tg_wrap(ctx, A, type, rows, cols, data, max64(rows, 1));
}

tg_status array_wrap(tg_context *ctx, tg_grid *grid, const host_array *array, tg_matrix *A)
{
    int64_t inner = array->row_major ? array->cols : array->rows;
    int64_t outer = array->row_major ? array->rows : array->cols;
    tg_status status = wrap(ctx, grid, A, array->type, inner, outer, array->data, FILE_RANK);
    if (!status && array->row_major)
        *A = tg_transpose(*A);
    return status;
}

tg_status sparse_wrap(tg_context *ctx, tg_grid *grid, int64_t rows, const sparse_array *own, tg_matrix *S)
{
    const tg_pattern pattern = sparse_pattern(own);
#ifdef HAVE_MPI
    if (grid)
        return tg_wrap_sparse_distributed(ctx, S, grid, own->type, rows, own->cols, own->rows, &pattern, own->values);
#else
    (void)grid;
#endif
    return tg_wrap_sparse(ctx, S, own->type, rows, own->cols, &pattern, own->values);
}

tg_status tell_number(tg_context *ctx, tg_grid *grid, int rank, int64_t *number)
{
    tg_matrix wrapped = {0};
    tg_scalar told = 0;
    tg_status status = wrap(ctx, grid, &wrapped, TG_INT64, 1, 1, number, rank);
    if (!status)
        status = tg_element(wrapped, 0, 0, &told);
    tg_free(&wrapped);
    *number = (int64_t)creal(told);
    return status;
}

static void *address_of(array_place place, const tg_grid *grid, tg_type type, int64_t index)
{
    return rank_in(grid) == place.rank ? (char *)place.data + (place.first + index) * type_size(type) : NULL;
}

tg_status move_elements(tg_context *ctx, tg_grid *grid, tg_type type, int64_t count, array_place from, array_place to)
{
    /* A column cannot be as long as the entries may be. */
    enum { LONGEST = 1 << 26 };
    tg_status status = TG_OK;
    for (int64_t done = 0; done < count && !status; done += LONGEST) {
        const int64_t length = min64(count - done, LONGEST);
        tg_matrix source = {0}, target = {0};
        status = wrap(ctx, grid, &source, type, length, 1, address_of(from, grid, type, done), from.rank);
        if (!status)
            status = wrap(ctx, grid, &target, type, length, 1, address_of(to, grid, type, done), to.rank);
        if (!status)
            status = tg_copy(ctx, source, target);
        if (!status)
            status = tg_sync(target);
        tg_free(&source);
        tg_free(&target);
    }
    return status;
}

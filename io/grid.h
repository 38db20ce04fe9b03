/* Files and grids: rank 0 alone reads and writes, and the others learn how that went. */
#ifndef IO_GRID_H
#define IO_GRID_H

#include "io/sparse_array.h"

/* Also without MPI, where it is always NULL. */
typedef struct tg_grid tg_grid;

enum { FILE_RANK = 0 };

/* The elements from `first` on of an array that only `rank` has. */
typedef struct {
    int rank;
    void *data;
    int64_t first;
} array_place;

/* NULL for a local matrix. */
tg_grid *grid_under(tg_matrix A);

/* Each of these takes NULL for no grid. */
int rank_in(const tg_grid *grid);
int ranks_in(const tg_grid *grid);
bool handles_files(const tg_grid *grid);
/* Gives every rank the first failure of any, or else the numbers of the one that handles files. */
tg_status share_numbers(tg_grid *grid, const char *routine, tg_status status, int64_t numbers[], int count);
/* The same for the type and shape of its array. */
tg_status share_outcome(tg_grid *grid, const char *routine, tg_status status, host_array *array);
/* On a grid, as a matrix that lies on the rank that handles files. */
tg_status array_wrap(tg_context *ctx, tg_grid *grid, const host_array *array, tg_matrix *A);
/* Of so many rows, of which each rank brings its own. */
tg_status sparse_wrap(tg_context *ctx, tg_grid *grid, int64_t rows, const sparse_array *own, tg_matrix *S);
/* Gives every rank the number of that one. */
tg_status tell_number(tg_context *ctx, tg_grid *grid, int rank, int64_t *number);
tg_status move_elements(tg_context *ctx, tg_grid *grid, tg_type type, int64_t count, array_place from, array_place to);

#endif

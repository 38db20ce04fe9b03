/* Files and grids: rank 0 alone reads and writes, and the others learn how that went. */
#ifndef IO_GRID_H
#define IO_GRID_H

#include "io/array.h"
#include "runtime/grid/layout.h"

/* NULL for a local matrix. */
tg_grid *grid_under(tg_matrix A);

/* Each of these takes NULL for no grid. */
bool handles_files(const tg_grid *grid);
/* Gives every rank the status of the one that handles files, and the type and shape of its array. */
tg_status share_outcome(tg_grid *grid, const char *routine, tg_status status, host_array *array);
/* On a grid, as a matrix that lies on the rank that handles files. */
tg_status array_wrap(tg_context *ctx, tg_grid *grid, const host_array *array, tg_matrix *A);

#endif

/* Deals a sparse matrix out from the rank that handles files, and collects one there. All ranks get one status. */
#ifndef IO_SPARSE_GRID_H
#define IO_SPARSE_GRID_H

#include "io/entries.h"
#include "io/grid.h"

/* Every rank has the array's type and columns, and one all its rows. Each is left with its own, of about equal work. */
tg_status scatter_rows(tg_context *ctx, tg_grid *grid, const char *routine, sparse_array *array);
/* Every rank has its own entries. One is left with those of all, in the order of the ranks. */
tg_status gather_entries(tg_context *ctx, tg_grid *grid, const char *routine, entry_arrays *entries);

#endif

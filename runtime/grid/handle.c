/* What real grids share with that of a described machine, which needs no MPI. */
#include "runtime/grid/members.h"

#include <stdlib.h>

tg_grid *grid_describe(const machine *m, bool uses_nccl)
{
    tg_grid *grid = calloc(1, sizeof *grid);
    if (!grid)
        return NULL;
    *grid = (tg_grid){.references = 1,
                      .info = {.rows = m->grid.rows, .cols = m->grid.cols, .uses_nccl = uses_nccl},
                      .size = grid_ranks(m),
                      .terms = {.machine = *m}};
    /* Routing asks only whether there is a queue. */
    grid->nccl = uses_nccl ? (void *)grid : NULL;
    return grid;
}

const grid_terms *grid_terms_of(const tg_grid *grid)
{
    return &grid->terms;
}

distribution grid_distribution(tg_grid *grid)
{
    return (distribution){
        .grid = grid, .rows = {ONE_BLOCK, 0, grid->info.rows}, .cols = {ONE_BLOCK, 0, grid->info.cols}};
}

bool grid_is_freed(const tg_grid *grid)
{
    return grid->is_freed;
}

void grid_retain(tg_grid *grid)
{
    if (grid)
        grid->references++;
}

void grid_release(tg_grid *grid)
{
    if (grid && --grid->references == 0)
        free(grid);
}

/* What a grid tells about itself, and the contexts that carry one. */
#include "runtime/grid/members.h"

#include "runtime/context.h"
#include "runtime/cutoff.h"
#include "runtime/library.h"
#include "runtime/require.h"
#include "runtime/storage.h"

#include <stdlib.h>

const tg_grid_info *tg_grid_describe(const tg_grid *grid)
{
    return grid ? &grid->info : NULL;
}

bool require_grid(call *c, int position, tg_grid *grid)
{
    if (!grid)
        return refuse(c, TG_INVALID_ARGUMENT, position, "grid", "is NULL");
    if (grid->is_freed)
        return call_stop(c, TG_INVALID_ARGUMENT, 0, "the context's grid was freed; see tg_set_grid");
    if (mpi_has_ended())
        return call_stop(c, TG_UNSUPPORTED, 0, "MPI has ended, and the grid with it");
    c->grid = grid;
    return true;
}

static bool has_same_processes(const tg_grid *a, const tg_grid *b)
{
    for (int rank = 0; a->size == b->size && rank < a->size; rank++)
        if (a->process_of_rank[rank] == MPI_UNDEFINED || b->rank_of_process[a->process_of_rank[rank]] == MPI_UNDEFINED)
            return false;
    return a->size == b->size;
}

const char *grid_objection(const call *c, const tg_grid *grid)
{
    if (!grid->comms || !c->grid->comms)
        return grid == c->grid ? NULL : "is on another grid than the matrices before it, and only one of those is real";
    if (mpi_has_ended())
        return "is on a grid, and MPI has ended";
    return grid == c->grid || has_same_processes(grid, c->grid)
               ? NULL
               : "is on a grid of other processes than the matrices before it";
}

void grid_abandon(const call *c)
{
    if (c->dry)
        return;
    end_job(c->routine, "the host is out of memory");
}

tg_status tg_set_grid(tg_context *ctx, tg_grid *grid)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    ctx = context_or_own(ctx);
    if (!ctx)
        return report_no_memory(__func__);
    grid_retain(grid);
    library_lock();
    grid_release(ctx->grid);
    ctx->grid = grid;
    library_unlock();
    return TG_OK;
}

tg_grid *tg_get_grid(tg_context *ctx)
{
    tg_grid *grid = context_grid(ctx);
    return grid && !grid->is_freed ? grid : NULL;
}

tg_grid *tg_grid_of(tg_matrix A)
{
    return view_fault(A) ? NULL : A.storage->layout.grid;
}

#include "runtime/grid/placed.h"

#include "runtime/retile.h"
#include "runtime/storage.h"

static view share_of(view A, int grid_row, int grid_col)
{
    const distribution *d = &A.storage->layout;
    const int64_t row = dealt_before(d->rows, grid_row, A.row), col = dealt_before(d->cols, grid_col, A.col);
    return (view){.type = A.type,
                  .row = row,
                  .col = col,
                  .rows = dealt_before(d->rows, grid_row, A.row + A.rows) - row,
                  .cols = dealt_before(d->cols, grid_col, A.col + A.cols) - col,
                  .look = plain_look()};
}

static view own_share_of(view A)
{
    const distribution *d = &A.storage->layout;
    return share_of(A, d->grid->info.row % d->rows.count, d->grid->info.col % d->cols.count);
}

storage *create_local_part(call *c, storage *s)
{
    const view own = own_share_of(whole(s));
    s->local = storage_create(s->type, own.rows, own.cols);
    if (s->local)
        s->local->is_temporary = true; /* the whole matrix has the marks */
    else
        call_out_of_memory(c);
    return s->local;
}

view grid_held_here(view A)
{
    if (!A.storage->local)
        return part(A, 0, 0, 0, 0);
    view own = own_share_of(rectangle_around(A));
    own.storage = A.storage->local;
    return own;
}

/* Its tiles follow those of the whole matrix only when they are next used. */
static storage *local_part(call *c, storage *s)
{
    storage *part = s->local ? s->local : create_local_part(c, s);
    if (part && (!part->tiling.slots || part->tiling.size != s->tiling.size))
        retile(c, part, s->tiling.size);
    if (c->stopped_alone)
        grid_abandon(c);
    return part;
}

placed place_share(call *c, view A, int grid_row, int grid_col)
{
    const distribution *d = &A.storage->layout;
    placed p = {d->replicated ? EVERY_RANK : rank_at(d->grid, grid_row, grid_col), share_of(A, grid_row, grid_col),
                NULL};
    if (!d->replicated && d->grid != c->grid)
        p.rank = c->grid->rank_of_process[d->grid->process_of_rank[p.rank]];
    if (is_here(c, p.rank) && !is_empty(p.here))
        p.here.storage = local_part(c, A.storage);
    return p;
}

placed place_tile(call *c, view A)
{
    const distribution *d = &A.storage->layout;
    placed p = place_share(c, as_stored(A), dealt_to(d->rows, A.row), dealt_to(d->cols, A.col));
    p.here = seen_like(p.here, A);
    p.slot = slot_of(A);
    return p;
}

void note_use(call *c, view A, access_mode mode)
{
    tile_slot *slot = slot_of(A);
    A.storage->tiling.registered += !slot->is_used;
    slot->is_used = true;
    if (mode & OVERWRITES) {
        slot->copies = NULL;
        c->has_written |= !A.storage->is_temporary;
    }
}

#include "runtime/grid/placed.h"

#include "runtime/books.h"
#include "runtime/dry/shadow.h"
#include "runtime/retile.h"
#include "runtime/storage.h"
#include "runtime/workers.h"

#include <stdlib.h>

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

static storage *create_part(call *c, view share)
{
    storage *part = call_storage(c, share.type, share.rows, share.cols);
    if (part)
        part->is_temporary = true; /* the whole matrix has the marks */
    return part;
}

storage *create_local_part(call *c, storage *s)
{
    return s->local = create_part(c, own_share_of(whole(s)));
}

static storage *dry_part(call *c, storage *s, int grid_row, int grid_col)
{
    if (!s->parts && !(s->parts = (storage **)call_allocate(c, storage_holders(s), sizeof(storage *))))
        return NULL;
    storage **part = &s->parts[grid_col * s->layout.rows.count + grid_row];
    if (!*part)
        *part = create_part(c, share_of(whole(s), grid_row, grid_col));
    return *part;
}

static void shadow_array(storage *part, array_facts facts)
{
    static char somewhere;
    part->data = &somewhere;
    part->ld = part->rows + facts.is_padded;
    if (facts.is_on_gpu)
        part->place = (memory_place){.gpu = first_gpu()};
}

static void shadow_dealt_tiles(call *c, storage *shadow)
{
    const tiling *t = &shadow->tiling;
    for (int64_t j = 0; j < t->nt; j++) {
        for (int64_t i = 0; i < t->mt && !c->stopped; i++) {
            const view here = slot_at(t, i, j)->is_used ? place_tile(c, stored_tile(shadow, i, j)).here : (view){0};
            if (here.storage && !c->stopped)
                register_tile(here.storage, here.row / t->size, here.col / t->size);
        }
    }
}

void grid_shadow_parts(call *c, storage *shadow, const storage *real)
{
    const distribution *d = &shadow->layout;
    if (real->is_wrapped) {
        for (int col = 0; col < d->cols.count; col++)
            for (int row = 0; row < d->rows.count && dry_part(c, shadow, row, col); row++)
                shadow_array(dry_part(c, shadow, row, col), real->arrays[rank_at(d->grid, row, col)]);
    } else if (!d->replicated) {
        tg_grid *of_call = c->grid;
        c->grid = d->grid;
        shadow_dealt_tiles(c, shadow);
        c->grid = of_call;
    } else if (real->local && dry_part(c, shadow, 0, 0)) {
        shadow_tiling(c, shadow->parts[0], real->local);
    }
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
static storage *local_part(call *c, storage *s, int grid_row, int grid_col, int rank)
{
    storage *part = c->dry ? dry_part(c, s, grid_row, grid_col) : s->local ? s->local : create_local_part(c, s);
    if (part)
        part->rank = rank;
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
        p.here.storage = local_part(c, A.storage, grid_row, grid_col, p.rank);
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

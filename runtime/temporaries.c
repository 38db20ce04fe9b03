/* The memory that a call owns, and whether there is room for it. */
#include "runtime/books.h"
#include "runtime/dry/run.h"
#include "runtime/grid/grid.h"
#include "runtime/matrix.h"
#include "runtime/memory.h"
#include "runtime/retile.h"
#include "runtime/storage.h"

#include <string.h>

/* A call that has written goes on though its panels pass the limit by so much. Larger workspace is expected before. */
static const double OVERDRAFT_BYTES = 32 << 20;

/* The ranks of a grid may have a new figure to agree on. */
static int64_t memory_left_now(call *c)
{
    if (c->grid)
        grid_check_call(c);
    return call_memory_left(c);
}

storage *call_storage(call *c, tg_type type, int64_t rows, int64_t cols)
{
    storage *s = NULL;
    TRY_FOR_MEMORY(c, s = c->dry ? storage_create_dry(type, rows, cols, dry_machine(c))
                                 : storage_create(type, rows, cols));
    return s;
}

void expect_workspace(call *c, double more_bytes)
{
    const double bytes = c->temporary_bytes + more_bytes;
    if (c->dry || c->stopped)
        return;
    const double needed = bytes - (c->has_written ? OVERDRAFT_BYTES : 0);
    const bool may_measure = !c->grid && (!c->has_written || needed > (double)host_memory_left());
    const double left = (double)(may_measure ? host_memory_left_for(bytes) : memory_left_now(c));
    if (needed > left)
        call_stop(c, TG_OUT_OF_MEMORY, 0, "its workspace takes %.3g GB, and %.3g GB are left", bytes / 1e9, left / 1e9);
}

view temporary_on(call *c, tg_grid *grid, tg_type type, int64_t rows, int64_t cols, int64_t nb)
{
    const view nothing = {.type = type, .rows = rows, .cols = cols, .look = plain_look()};
    const distribution layout = grid ? grid_distribution(grid) : (distribution){0};
    const double bytes = view_bytes(nothing) / (grid ? layout.rows.count * layout.cols.count : 1);
    /* What one rank of a grid needs for itself must not make it refuse alone. */
    if (grid || !c->grid)
        c->temporary_bytes += bytes;
    expect_workspace(c, 0);
    storage *s = call_may_submit(c) ? call_storage(c, type, rows, cols) : NULL;
    if (!s)
        return nothing;
    call_measure_gpu_memory(c);
    if (!c->dry)
        record_hold_memory(c->record, (int64_t)bytes);
    s->is_temporary = true;
    s->layout = layout;
    s->next_temporary = c->temporaries;
    c->temporaries = s;
    cut_unused(c, s, max64(nb, 1));
    return whole(s);
}

view temporary(call *c, tg_type type, int64_t rows, int64_t cols, int64_t nb)
{
    return temporary_on(c, c->grid, type, rows, cols, nb);
}

view temporary_like(call *c, view A, tg_type type, int64_t nb)
{
    const view stored = as_stored(A);
    return seen_like(temporary(c, type, stored.rows, stored.cols, nb), A);
}

view temporary_beside(call *c, view A, tg_type type, int64_t rows, int64_t cols)
{
    const distribution like = c->stopped ? (distribution){0} : A.storage->layout;
    const view made = temporary_on(c, like.grid, type, rows, cols, max64(rows, cols));
    if (like.grid && made.storage) {
        made.storage->layout.rows.first = dealt_to(like.rows, A.row);
        made.storage->layout.cols.first = dealt_to(like.cols, A.col);
    }
    return made;
}

view temporary_in_turn(call *c, int64_t turn, tg_type type, int64_t rows, int64_t cols)
{
    const view made = temporary(c, type, rows, cols, max64(rows, cols));
    if (c->grid && made.storage) {
        distribution *d = &made.storage->layout;
        d->rows.first = (int)(turn % d->rows.count);
        d->cols.first = (int)(turn / d->rows.count % d->cols.count);
    }
    return made;
}

view temporary_at(call *c, int grid_row, int grid_col, tg_type type, int64_t rows, int64_t cols, int64_t nb)
{
    const view made = temporary(c, type, rows, cols, nb);
    if (c->grid && made.storage) {
        distribution *d = &made.storage->layout;
        d->rows = (dealing){ONE_BLOCK, grid_row, d->rows.count};
        d->cols = (dealing){ONE_BLOCK, grid_col, d->cols.count};
    }
    return made;
}

view temporary_everywhere(call *c, tg_type type, int64_t rows, int64_t cols, int64_t nb)
{
    const view made = temporary(c, type, rows, cols, nb);
    if (c->grid && made.storage)
        made.storage->layout = replicated_on(c->grid);
    return made;
}

void drop_temporaries_after(call *c, const storage *last)
{
    if (c->grid)
        return;
    if (c->dry)
        tally_temporaries(c);
    while (c->temporaries != last) {
        storage *s = c->temporaries;
        c->temporaries = s->next_temporary;
        c->temporary_bytes -= view_bytes(whole(s));
        storage_destroy(s);
    }
}

const void *call_keep(call *c, const void *data, size_t size)
{
    if (size > (uint64_t)(c->dry ? host_memory_left() : memory_left_now(c)))
        call_stop(c, TG_OUT_OF_MEMORY, 0, "the host is out of memory");
    c->record->kept = c->stopped ? NULL : call_allocate(c, 1, size);
    return c->record->kept ? memcpy(c->record->kept, data, size) : NULL;
}

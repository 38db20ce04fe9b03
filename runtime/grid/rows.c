/* The rank with the top tile trades rows with each other rank that holds tiles below it, in one parcel each way. A
 * parcel has room for every top row, since the pivots are not known yet, but only its filled part is sent. */
#include "runtime/codelet_hooks.h"
#include "runtime/grid/shipping.h"
#include "runtime/grid/sums.h"
#include "runtime/storage.h"

typedef struct {
    placed table, top;
    view below;
    dealing dealt;
} trade;

static placed share_below(call *c, const trade *t, int coordinate)
{
    const view stored = as_stored(t->below);
    const distribution *d = &stored.storage->layout;
    const bool turned = t->below.look.transposed;
    placed share = place_share(c, stored, turned ? dealt_to(d->rows, stored.row) : coordinate,
                               turned ? coordinate : dealt_to(d->cols, stored.col));
    share.here = turned ? transposed(share.here) : share.here;
    return share;
}

/* Returns the parcel on rank `to`. */
static view send_rows(call *c, const trade *t, parcel_contents which, placed from, int to)
{
    const view top = t->top.here, table = bring(c, t->table, from.rank);
    const view shape = {.type = top.type, .rows = top.cols, .cols = top.rows + 1, .look = plain_look()};
    const view parcel = new_parcel(c, shape, from.rank);
    if (is_here(c, from.rank))
        task_pack_rows(c, table, which, from.here, parcel);
    return carry_filled_part(c, parcel, from.rank, to);
}

static void take_rows(call *c, const trade *t, parcel_contents which, view parcel, placed to)
{
    const view table = bring(c, t->table, to.rank);
    if (is_here(c, to.rank))
        task_unpack_rows(c, table, which, parcel, to.here);
}

/* The recursion has all parcels sent before any is waited for. */
static void trade_from(call *c, const trade *t, int coordinate)
{
    if (coordinate == t->dealt.count)
        return;
    const placed share = share_below(c, t, coordinate);
    if (share.rank == t->top.rank || is_empty(share.here)) {
        trade_from(c, t, coordinate + 1);
        return;
    }
    const parcel_contents of_top = {coordinate, true}, of_share = {coordinate, false};
    const view rising = send_rows(c, t, of_share, share, t->top.rank);
    const view sinking = send_rows(c, t, of_top, t->top, share.rank);
    trade_from(c, t, coordinate + 1);
    take_rows(c, t, of_top, rising, t->top);
    take_rows(c, t, of_share, sinking, share);
}

static void move_on_top_rank(call *c, const trade *t, int coordinate, direction way)
{
    const view table = bring(c, t->table, t->top.rank), share = share_below(c, t, coordinate).here;
    if (is_here(c, t->top.rank))
        task_move_rows(c, table, coordinate, way, t->top.here, share);
}

void grid_move_rows(call *c, row_moves moves, direction way, view top, view below)
{
    const view column = part(top, 0, 0, top.rows + below.rows, top.cols);
    for (int64_t row = 0; row < column.rows; row += top.rows)
        settle_sum(c, part(column, row, 0, 1, 1), false);
    const trade t = {place_tile(c, moves.table), place_tile(c, top), below, moves.layout.dealt};
    const int top_coordinate = dealt_to(t.dealt, moves.layout.first_below - 1);
    if (way == FORWARD)
        trade_from(c, &t, 0);
    move_on_top_rank(c, &t, top_coordinate, way);
    if (way == BACKWARD)
        trade_from(c, &t, 0);
    for (int64_t row = 0; row < column.rows; row += top.rows)
        note_use(c, part(column, row, 0, 1, 1), UPDATES);
}

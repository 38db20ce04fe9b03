/* Each rank that holds tiles below the top tile sends it a parcel of the rows that rise, and gets that parcel back with
 * the rows that sink. A parcel has room for every top row, since the pivots are not known yet, but only its filled part
 * is sent. */
#include "runtime/codelet_hooks.h"
#include "runtime/grid/shipping.h"
#include "runtime/grid/sums.h"
#include "runtime/storage.h"

/* A rank's columns of tiles take turns with their parcels, or the top rank would hold a panel for each other rank. */
enum { COLUMNS_AT_ONCE = 3 };

typedef struct {
    placed table, top;
    view below;
    dealing dealt;
    int64_t rows_elsewhere; /* of `below`, on other ranks than the top tile's */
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

static view parcel_on(call *c, const trade *t, int coordinate, int rank)
{
    const view top = t->top.here;
    const view shape = {.type = top.type, .rows = top.cols, .cols = top.rows + 1, .look = plain_look()};
    const int64_t own_column = (top.look.transposed ? top.row : top.col) / t->below.storage->tiling.size;
    return parcel_in_role(c, 1 + coordinate * COLUMNS_AT_ONCE + (int)(own_column % COLUMNS_AT_ONCE), shape, rank);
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
    const view below = parcel_on(c, t, coordinate, share.rank), above = parcel_on(c, t, coordinate, t->top.rank);
    const view table_below = bring(c, t->table, share.rank), table_above = bring(c, t->table, t->top.rank);
    /* Were all pivots on other ranks, and evenly spread. No pivots make more travel. */
    const int64_t columns = 1 + divide_up(t->top.here.rows * share.here.rows, t->rows_elsewhere);
    if (is_here(c, share.rank))
        task_pack_rows(c, table_below, coordinate, share.here, below);
    carry_filled_part(c, below, share.rank, above, t->top.rank, columns);
    trade_from(c, t, coordinate + 1);
    if (is_here(c, t->top.rank))
        task_trade_rows(c, table_above, coordinate, above, t->top.here);
    carry_filled_part(c, above, t->top.rank, below, share.rank, columns);
    if (is_here(c, share.rank))
        task_unpack_rows(c, table_below, coordinate, below, share.here);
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
    trade t = {place_tile(c, moves.table), place_tile(c, top), below, moves.layout.dealt, 0};
    const int top_coordinate = dealt_to(t.dealt, moves.layout.first_below - 1);
    t.rows_elsewhere = below.rows - share_below(c, &t, top_coordinate).here.rows;
    if (way == FORWARD)
        trade_from(c, &t, 0);
    move_on_top_rank(c, &t, top_coordinate, way);
    if (way == BACKWARD)
        trade_from(c, &t, 0);
    for (int64_t row = 0; row < column.rows; row += top.rows)
        note_use(c, part(column, row, 0, 1, 1), UPDATES);
}

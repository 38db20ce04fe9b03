#include "runtime/rows.h"

#include "runtime/codelet_hooks.h"
#include "runtime/grid/grid.h"
#include "runtime/row_groups.h"
#include "runtime/storage.h"

static row_layout layout_from(tiles A, int64_t k)
{
    const view top = tile(A, k, 0);
    const bool turned = top.look.transposed;
    return (row_layout){.first_row = k * A.nb,
                        .top_rows = (int)top.rows,
                        .rows = (int)(A.whole.rows - k * A.nb),
                        .dealt = dealing_down(top),
                        .first_below = (turned ? top.col : top.row) + top.rows};
}

row_moves find_moves(call *c, view pivots, tiles A, int64_t k)
{
    if (c->stopped)
        return (row_moves){0};
    const row_layout layout = layout_from(A, k);
    const view table = temporary_beside(c, pivots, TG_INT32, layout.top_rows + 1, FIRST_LIST + layout.dealt.count);
    task_find_moves(c, layout, pivots, table);
    return (row_moves){table, layout};
}

void move_rows(call *c, row_moves moves, direction way, tiles A, int64_t j)
{
    if (c->stopped || !moves.table.storage)
        return;
    const row_layout l = moves.layout;
    const view top = tile(A, l.first_row / A.nb, j);
    const view below = part(top, top.rows, 0, l.rows - top.rows, top.cols);
    if (top.storage->layout.grid)
        grid_move_rows(c, moves, way, top, below);
    else
        task_move_rows(c, moves.table, 0, way, top, below);
}

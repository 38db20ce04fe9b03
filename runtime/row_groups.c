#include "runtime/row_groups.h"

#include "runtime/storage.h"

dealing dealing_down(view A)
{
    const distribution *d = &A.storage->layout;
    return !d->grid ? (dealing){ONE_BLOCK, 0, 1} : A.look.transposed ? d->cols : d->rows;
}

static int coordinate_of_row(view A, int64_t row)
{
    return dealt_to(dealing_down(A), (A.look.transposed ? A.col : A.row) + row);
}

bool lie_together(view A, view B)
{
    A = as_stored(A);
    B = as_stored(B);
    return A.storage->layout.grid == B.storage->layout.grid && coordinate_of_row(A, 0) == coordinate_of_row(B, 0) &&
           coordinate_of_row(transposed(A), 0) == coordinate_of_row(transposed(B), 0);
}

int64_t group_count(view column, int64_t runs)
{
    return runs * dealing_down(column).count;
}

static int64_t start_of_run(view column, int64_t runs, int64_t run)
{
    const int64_t size = column.storage->tiling.size, in_first = rows_to_next_cut(column, 0);
    const int64_t before = divide_up((1 + divide_up(column.rows - in_first, size)) * run, runs);
    return before == 0 ? 0 : min64(in_first + (before - 1) * size, column.rows);
}

row_group group_of(view column, int64_t runs, int64_t number)
{
    const int holders = dealing_down(column).count;
    return (row_group){column, start_of_run(column, runs, number / holders),
                       start_of_run(column, runs, number / holders + 1), (int)(number % holders)};
}

row_group all_rows(view column)
{
    return (row_group){column, 0, column.rows, EVERY_RANK};
}

bool next_in_group(row_group g, piece *p)
{
    for (int64_t row = max64(p->row + p->rows, g.first); row < g.end; row += rows_to_next_cut(g.column, row)) {
        if (g.coordinate == EVERY_RANK || coordinate_of_row(g.column, row) == g.coordinate) {
            *p = (piece){row, 0, rows_to_next_cut(g.column, row), g.column.cols};
            return true;
        }
    }
    return false;
}

piece first_in_group(row_group g)
{
    piece p = {0};
    next_in_group(g, &p);
    return p;
}

int64_t rows_in(row_group g)
{
    int64_t rows = 0;
    for (piece p = {0}; next_in_group(g, &p);)
        rows += p.rows;
    return rows;
}

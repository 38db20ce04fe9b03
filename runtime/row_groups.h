/* Shares the tiles of a column out among tasks, so that those of a task lie on one rank. */
#ifndef RUNTIME_ROW_GROUPS_H
#define RUNTIME_ROW_GROUPS_H

#include "runtime/conform.h"

/* Of the rows, as they are seen. */
dealing dealing_down(view A);
/* Whether their first elements lie on one rank. */
bool lie_together(view A, view B);

/* The tiles of `column` from row `first` to `end` that one coordinate of the grid holds. There may be none. */
typedef struct {
    view column;
    int64_t first, end;
    int coordinate;
} row_group;

/* With the column cut into so many runs of tiles. */
int64_t group_count(view column, int64_t runs);
/* A group's number keeps its coordinate, wherever the column starts. */
row_group group_of(view column, int64_t runs, int64_t number);
/* All the tiles, wherever they lie. */
row_group all_rows(view column);

/* Start from a zeroed piece. */
bool next_in_group(row_group g, piece *p);
/* Zeroed for an empty group. */
piece first_in_group(row_group g);
int64_t rows_in(row_group g);

#endif

/* What one tile's pivots do to the rows of that tile and those below it, in a form that needs no order.
 *
 * Every row that ends below the top tile started in it. So the pivots amount to swaps of top rows with partners below,
 * each row once at most, and then a permutation within the tile. */
#ifndef RUNTIME_MOVES_H
#define RUNTIME_MOVES_H

#include "runtime/grid/layout.h"

/* The columns of the table, which has an int32 row for each top row and one more. A partner is counted among the rows
 * below that its coordinate of the grid holds. Each coordinate has a list of the top rows whose partners it holds, with
 * its length in the last row. */
enum { DESTINATIONS, PARTNERS, FIRST_LIST };

typedef struct {
    int64_t first_row; /* of the top tile, in the matrix that the pivots count in */
    int top_rows, rows;
    dealing dealt;       /* the stored rows or columns that are seen as rows */
    int64_t first_below; /* among those */
} row_layout;

typedef enum { FORWARD, BACKWARD } direction;

#endif

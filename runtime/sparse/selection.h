/* Which entries of a rank's rows a task sees, and in what order. Kernels know no views: each has a pattern of its own.
 */
#ifndef RUNTIME_SPARSE_SELECTION_H
#define RUNTIME_SPARSE_SELECTION_H

#include "runtime/look.h"
#include "runtime/sparse/csr.h"

typedef unsigned selection;
enum {
    /* As the matrix is stored. */
    BELOW_DIAGONAL = 1,
    ON_DIAGONAL = 2,
    ABOVE_DIAGONAL = 4,
    ALL_ENTRIES = BELOW_DIAGONAL | ON_DIAGONAL | ABOVE_DIAGONAL,
    UNIT_DIAGONAL = 8,
    /* The square on the diagonal, as a matrix of its own, or all but that. */
    WITHIN_SQUARE = 16,
    OUTSIDE_SQUARE = 32,
    TURNED = 64,
    BY_LEVELS = 128
};

/* Without its conjugation. */
selection selection_for(look seen);
/* All but BY_LEVELS. The diagonal of A starts in column `shift`. As for csr_begin, false when memory runs out. */
bool select_entries(const csr *A, int64_t shift, selection wanted, csr *selected);
/* The first of so many rows that stores nothing on that diagonal, counted from 1, or 0. */
int64_t first_row_off_diagonal(const csr *A, int64_t shift, int64_t rows);

/* The entries that are seen, by the rows of the stored matrix, for work that turns its dense operands instead. */
static inline selection selection_as_stored(look seen)
{
    return selection_for(seen) & ~(selection)TURNED;
}

static inline selection side_of_diagonal(int64_t row, int64_t col)
{
    return col < row ? BELOW_DIAGONAL : col == row ? ON_DIAGONAL : ABOVE_DIAGONAL;
}

#endif

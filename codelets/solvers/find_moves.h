/* Turns pivots into the table of runtime/moves.h. A pivot that LAPACK could not have made counts as no swap. */
#ifndef CODELETS_SOLVERS_FIND_MOVES_H
#define CODELETS_SOLVERS_FIND_MOVES_H

#include "runtime/job.h"
#include "runtime/moves.h"

/* Rows count from the top of the tile. */
typedef struct {
    row_layout layout;
    const int32_t *pivots;
    int pivot_count;
    int32_t *table;
    int64_t ld;
} move_search;

HOST_AND_GPU bool is_sound_pivot(const move_search *s, int index)
{
    const int64_t row = (int64_t)s->pivots[index] - 1 - s->layout.first_row;
    return row >= index && row < s->layout.rows;
}

HOST_AND_GPU int swapped_with(const move_search *s, int index)
{
    return is_sound_pivot(s, index) ? (int)(s->pivots[index] - 1 - s->layout.first_row) : index;
}

/* Returns the list in which the top row belongs. */
HOST_AND_GPU int32_t *note_partner(const move_search *s, int top_row, int partner)
{
    const row_layout *l = &s->layout;
    const int64_t stored = l->first_below + partner - l->top_rows;
    const int coordinate = dealt_to(l->dealt, stored);
    s->table[PARTNERS * s->ld + top_row] =
        (int32_t)(dealt_before(l->dealt, coordinate, stored) - dealt_before(l->dealt, coordinate, l->first_below));
    return s->table + (FIRST_LIST + coordinate) * s->ld;
}

C_LINKAGE void launch_move_search(const move_search *s, int *info, void *stream);

#endif

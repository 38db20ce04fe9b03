/* The one loop behind swapping, permuting, packing and unpacking rows. It moves bytes, whatever they mean. */
#ifndef CODELETS_SOLVERS_MOVE_ROWS_H
#define CODELETS_SOLVERS_MOVE_ROWS_H

#include "runtime/job.h"
#include "runtime/moves.h"

enum { BLOCKS_AT_ONCE = 32 };

/* Steps are in bytes. */
typedef struct {
    char *data;
    int64_t row_step, col_step;
    int first_row, rows;
} row_block;

C_LINKAGE row_block row_block_of(operand A, int first_row);

typedef enum { TO_TILE, TO_STRIP, BOTH_WAYS } traffic_kind;

/* Entry e pairs a row of the tile with a row of the strip, if that lies in one of the blocks. The strip's is
 * strip_rows[top], where top is list[e]. The tile's is top, or e in a parcel. A missing array is the identity. */
typedef struct {
    traffic_kind kind;
    const int32_t *list, *strip_rows;
    const int32_t *destinations; /* if given, the top rows that are their own are left out */
    int top_rows, cols, element_size, block_count;
    int32_t *parcel_header; /* NULL unless the tile is a parcel */
    row_block tile, blocks[BLOCKS_AT_ONCE];
} row_traffic;

/* The list holds anything at all where the task or the transfer that should have written it has failed. */
HOST_AND_GPU int entry_count(const row_traffic *t)
{
    return t->list ? clamped(t->list[t->top_rows], 0, t->top_rows) : t->top_rows;
}

typedef struct {
    char *in_tile, *in_strip; /* NULL if there is nothing to do */
    int64_t strip_step;
} row_pair;

HOST_AND_GPU row_pair pair_of(const row_traffic *t, int entry)
{
    const int top = t->list ? clamped(t->list[entry], 0, t->top_rows - 1) : entry;
    const int row = t->strip_rows ? t->strip_rows[top] : top;
    row_pair pair = {t->tile.data + (t->parcel_header ? entry : top) * t->tile.row_step, NULL, 0};
    if (t->destinations && t->destinations[top] == top)
        return pair;
    for (int i = 0; i < t->block_count; i++) {
        const row_block *b = &t->blocks[i];
        if (row >= b->first_row && row - b->first_row < b->rows) {
            pair.in_strip = b->data + (row - b->first_row) * b->row_step;
            pair.strip_step = b->col_step;
            break;
        }
    }
    return pair;
}

HOST_AND_GPU void label_parcel(const row_traffic *t)
{
    if (t->parcel_header && t->kind == TO_TILE)
        *t->parcel_header = 1 + entry_count(t);
}

C_LINKAGE void launch_row_traffic(const row_traffic *t, void *stream);
/* That traffic both ways, and the tile's permutation after or before it, in one pass. False, with nothing launched,
 * unless the tile lies by columns that fit in shared memory. */
C_LINKAGE bool launch_swaps_and_permutation(const row_traffic *t, const int32_t *destinations, direction way,
                                            void *stream);

#endif

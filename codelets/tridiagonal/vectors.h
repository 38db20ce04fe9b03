/* Writes out a block of a node's U. */
#ifndef CODELETS_TRIDIAGONAL_VECTORS_H
#define CODELETS_TRIDIAGONAL_VECTORS_H

#include "codelets/tridiagonal/table.h"

typedef struct {
    table own;
    int start;           /* of the node */
    int row, slot;       /* of the block's corner */
    const double *slots; /* of its columns, unless that is NULL and they follow each other */
    operand block;       /* plain */
} block_of_u;

/* In the rows first, first + step, ... */
ALWAYS_INLINE void write_column_of_u(const block_of_u *u, tg_type type, int col, int first, int step)
{
    const table t = u->own;
    const int slot = u->slots ? (int)u->slots[col] : u->slot + col;
    const int64_t top = (int64_t)col * u->block.ld;
    if (slot < u->start + (int)*cell(t, ROOT_COUNT, u->start)) {
        const double *weights = cell(t, ROW_WEIGHT, u->row), *poles = cell(t, ROW_POLE, u->row);
        const double origin = *cell(t, ORIGIN, slot), offset = *cell(t, OFFSET, slot), scale = *cell(t, SCALE, slot);
        for (int i = first; i < u->block.rows; i += step)
            store_as((element_format)type, u->block.data, top + i,
                     make_number(weights[i] / ((poles[i] - origin) - offset) * scale, 0));
        return;
    }
    const double *ranks = cell(t, RANK, u->row), *chains = cell(t, CHAIN, u->row), *z = cell(t, COMPONENT, u->row);
    const double chain = *cell(t, JOINED_CHAIN, slot), rank = *cell(t, JOINED_RANK, slot);
    const double multiple = *cell(t, MULTIPLE, slot), at_rank = *cell(t, AT_JOINED_RANK, slot);
    for (int i = first; i < u->block.rows; i += step) {
        const double element = ranks[i] == rank ? at_rank : ranks[i] < rank && chains[i] == chain ? multiple * z[i] : 0;
        store_as((element_format)type, u->block.data, top + i, make_number(element, 0));
    }
}

C_LINKAGE void launch_block_of_u(const block_of_u *u, void *stream);

#endif

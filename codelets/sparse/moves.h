/* The steps of the tasks that only move values, each of which a core or a GPU's thread takes. */
#ifndef CODELETS_SPARSE_MOVES_H
#define CODELETS_SPARSE_MOVES_H

#include "codelets/sparse/operands.h"

/* ---- Between a matrix's values and their copy in the order of a form ---- */

/* Value e of member k is number first + k stride + e, in tiles of VALUE_TILE. */
typedef struct {
    void *tiles[MOST_VALUE_TILES + 1];
    int64_t first, stride;
} tiled_values;

typedef struct {
    tiled_values values, ordered;
    const int64_t *sources; /* NULL if they are in order already */
    int64_t entries, members;
    element_format format;
    number one;
    bool gathers, conjugates;
} reordering;

ALWAYS_INLINE void reorder_value(const reordering *r, int64_t index, int64_t entry)
{
    const int64_t source = r->sources ? r->sources[entry] : entry;
    const int64_t in_values = r->values.first + index * r->values.stride + source;
    const int64_t in_order = r->ordered.first + index * r->ordered.stride + entry;
    const int64_t from = r->gathers ? in_values : in_order, to = r->gathers ? in_order : in_values;
    number value = r->one;
    if (source != SOURCE_OF_ONE) {
        value = load_as(r->format, (r->gathers ? &r->values : &r->ordered)->tiles[from >> VALUE_TILE_BITS],
                        from & (VALUE_TILE - 1));
        value.im = r->conjugates ? -value.im : value.im;
    }
    store_as(r->format, (r->gathers ? &r->ordered : &r->values)->tiles[to >> VALUE_TILE_BITS], to & (VALUE_TILE - 1),
             value);
}

/* ---- Between the entries of a block and a dense tile ---- */

typedef struct {
    sparse_block S;
    operand A;
    int64_t row, col; /* of A's corner, in the block */
    bool is_column, takes;
} entry_transfer;

ALWAYS_INLINE void store_as_seen(const operand *A, int64_t i, int64_t j, number value)
{
    store_as((element_format)A->type, A->data, offset_in(A, i, j),
             make_number(value.re, A->seen.conjugated ? -value.im : value.im));
}

ALWAYS_INLINE void transfer_row(const entry_transfer *t, int64_t i)
{
    const element_format format = (element_format)t->S.values.type;
    const int64_t first = t->S.offsets[t->row + i];
    for (int64_t e = first; e < t->S.offsets[t->row + i + 1]; e++) {
        const int64_t j = t->is_column ? 0 : t->S.columns[e] - t->col;
        if (t->takes)
            store_as(format, t->S.values.data, e, e == first ? load(&t->A, i, 0) : make_number(0, 0));
        else if (j >= 0 && j < t->A.cols && in_band(&t->A.seen, i, j))
            store_as_seen(&t->A, i, j, plus(load(&t->A, i, j), load_as(format, t->S.values.data, e)));
    }
}

/* ---- Between the rows of two dense tiles ---- */

typedef struct {
    operand A, B;
    const segment *segments;
    int count;
    int64_t rows; /* of all segments */
    bool adds;
} segment_copy;

C_LINKAGE void launch_reordering(const reordering *r, void *stream);
C_LINKAGE void launch_entry_transfer(const entry_transfer *t, void *stream);
C_LINKAGE void launch_segment_copy(const segment_copy *s, void *stream);

#endif

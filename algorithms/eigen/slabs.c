#include "algorithms/eigen/stages.h"

#include <stdlib.h>

/* Columns a large power of two apart would share a few sets of a core's caches. */
enum { SPARE_ROWS = 16 };

int64_t slab_width(const call *c, view Z)
{
    return slab_width_for(call_machine(c), Z.rows + BAND + SPARE_ROWS, Z.cols, type_size(Z.type));
}

static slabs without_tiles(call *c, int64_t rows, int64_t cols, int64_t width)
{
    const int64_t count = c->stopped ? 0 : divide_up(cols, width);
    view *padded = call_allocate(c, count, sizeof *padded);
    return (slabs){rows, cols, width, padded ? count : 0, padded};
}

static int64_t columns_in(slabs S, int64_t index)
{
    return min64(S.width, S.cols - index * S.width);
}

slabs begin_slabs(call *c, tg_type type, int64_t rows, int64_t cols, int64_t width)
{
    const slabs S = without_tiles(c, rows, cols, width);
    const int64_t padded_rows = divide_up(rows, BAND) * BAND;
    for (int64_t i = 0; i < S.count; i++) {
        const view room = temporary_in_turn(c, i, type, padded_rows + SPARE_ROWS, columns_in(S, i));
        S.padded[i] = part(room, 0, 0, padded_rows, room.cols);
    }
    return S;
}

slabs begin_slabs_within(call *c, slabs room, int64_t cols, int64_t least_width)
{
    const int64_t whole_slabs = max64(room.cols / room.width, 1);
    const slabs S =
        without_tiles(c, room.rows, cols, min64(max64(divide_up(cols, whole_slabs), least_width), room.width));
    for (int64_t i = 0; i < S.count; i++)
        S.padded[i] = part(room.padded[i], 0, 0, room.padded[i].rows, columns_in(S, i));
    return S;
}

view slab(slabs S, int64_t index)
{
    return part(S.padded[index], 0, 0, S.rows, S.padded[index].cols);
}

static view columns_like(slabs S, int64_t index, view A)
{
    return part(A, 0, index * S.width, S.rows, S.padded[index].cols);
}

void copy_to_slabs(call *c, view A, slabs S)
{
    for (int64_t i = 0; i < S.count; i++)
        copy_pieces(c, columns_like(S, i, A), slab(S, i));
}

void copy_from_slabs(call *c, slabs S, view A)
{
    for (int64_t i = 0; i < S.count; i++)
        copy_pieces(c, slab(S, i), columns_like(S, i, A));
}

void end_slabs(slabs S)
{
    free(S.padded);
}

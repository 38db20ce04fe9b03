#include "algorithms/eigen/stages.h"

#include <stdlib.h>

/* Columns a large power of two apart would share a few sets of a core's caches. */
enum { SPARE_ROWS = 16 };

int64_t slab_width(const call *c, view Z)
{
    return slab_width_for(call_machine(c), Z.rows + BAND + SPARE_ROWS, Z.cols, type_size(Z.type));
}

slabs begin_slabs(call *c, tg_type type, int64_t rows, int64_t cols, int64_t width)
{
    const int64_t count = c->stopped ? 0 : divide_up(cols, width), padded_rows = divide_up(rows, BAND) * BAND;
    slabs S = {rows, cols, width, 0, calloc((size_t)count + 1, sizeof(view))};
    if (!S.padded)
        call_out_of_memory(c);
    for (; S.padded && S.count < count; S.count++) {
        const int64_t own = min64(width, cols - S.count * width);
        S.padded[S.count] =
            part(temporary_in_turn(c, S.count, type, padded_rows + SPARE_ROWS, own), 0, 0, padded_rows, own);
    }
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

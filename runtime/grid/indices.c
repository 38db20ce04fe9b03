/* The arithmetic of block-cyclic layouts, for applications. */
#include "runtime/grid/layout.h"
#include "tegula/mpi.h"

static bool is_sound(dealing d, int coordinate, int64_t index)
{
    return d.block > 0 && d.first >= 0 && d.first < d.count && coordinate >= 0 && coordinate < d.count && index >= 0;
}

int64_t tg_cyclic_local_size(int64_t size, int64_t block, int coordinate, int first, int count)
{
    const dealing d = {block, first, count};
    return is_sound(d, coordinate, size) ? dealt_before(d, coordinate, size) : -1;
}

int tg_cyclic_owner(int64_t index, int64_t block, int first, int count)
{
    const dealing d = {block, first, count};
    return is_sound(d, 0, index) ? dealt_to(d, index) : -1;
}

int64_t tg_cyclic_local_index(int64_t index, int64_t block, int count)
{
    const dealing d = {block, 0, count};
    return is_sound(d, 0, index) ? dealt_before(d, dealt_to(d, index), index) : -1;
}

int64_t tg_cyclic_global_index(int64_t local_index, int64_t block, int coordinate, int first, int count)
{
    const dealing d = {block, first, count};
    const bool fits = is_sound(d, coordinate, local_index) &&
                      ((double)local_index * count + (double)block * (double)place_in_turn(d, coordinate)) < 0x1p62;
    return fits ? global_index(d, coordinate, local_index) : -1;
}

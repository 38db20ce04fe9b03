#include "algorithms/solvers/solvers.h"

bool require_pivots(call *c, int position, tg_matrix pivots, int64_t count, unsigned needs)
{
    return is_none(pivots) ||
           (require(c, position, pivots, needs | FULL | INTEGERS) && require_shape(c, position, pivots, count, 1));
}

view pivots_as_they_lie(call *c, tg_matrix pivots, access_mode mode)
{
    return is_none(pivots) ? (view){0} : as_it_lies(c, view_of(pivots), mode);
}

view tile_of_pivots(call *c, view beside, int64_t count)
{
    return temporary_beside(c, beside, TG_INT32, count, 1);
}

#include "algorithms/qr/panels.h"

#include "heuristics/reflections.h"
#include "runtime/plan_problem.h"
#include "runtime/storage.h"

#include <inttypes.h>

static int64_t reflector_count(tiles packed)
{
    return min64(packed.whole.rows, packed.whole.cols);
}

int64_t panel_width(tiles A)
{
    return widest_panel(A.nb, reflector_count(A));
}

static int64_t panels_in_a_tile(tiles packed)
{
    return divide_up(packed.nb, panel_width(packed));
}

int64_t panel_count(tiles packed)
{
    const int64_t count = packed.nt > 0 ? reflector_count(packed) : 0;
    return count / packed.nb * panels_in_a_tile(packed) + divide_up(count % packed.nb, panel_width(packed));
}

int64_t panels_before(tiles packed, int64_t column)
{
    return min64(column * panels_in_a_tile(packed), panel_count(packed));
}

view panel_at(tiles packed, int64_t index)
{
    const int64_t width = panel_width(packed), within_tile = index % panels_in_a_tile(packed) * width;
    const int64_t first = index / panels_in_a_tile(packed) * packed.nb + within_tile;
    return part(packed.whole, first, first, packed.whole.rows - first,
                min64(min64(width, packed.nb - within_tile), reflector_count(packed) - first));
}

tiles within_reach(qr_factors F, int64_t index, tiles C)
{
    const view V = panel_at(F.packed, index);
    const int64_t end = offset_of(F.packed, V) + V.cols + F.subdiagonals;
    return F.subdiagonals && end < C.whole.rows ? cut(part(C.whole, 0, 0, end, C.whole.cols), C.nb) : C;
}

int64_t offset_of(tiles packed, view V)
{
    return packed.whole.rows - V.rows;
}

const processor *main_processor(const call *c)
{
    return &call_machine(c)->processors[has_gpu(c) ? ON_GPU : ON_CORE];
}

double bytes_of_strip(view A, int64_t rows)
{
    const storage *s = A.storage;
    const int64_t width = min64(s->tiling.size, A.look.transposed ? s->rows : s->cols);
    return lives_on_gpu(s) ? 0 : (double)rows * (double)(width * type_size(A.type));
}

int64_t runs_that_fit(const call *c, int64_t wanted, double bytes)
{
    return has_gpu(c) && bytes > 0 ? max64(wanted, runs_to_fit_gpu(call_machine(c), bytes)) : wanted;
}

view block_like(call *c, view like, view home, int64_t rows, int64_t cols)
{
    const bool is_turned = like.look.transposed;
    const view stored = temporary_beside(c, home, like.type, is_turned ? cols : rows, is_turned ? rows : cols);
    const view turned = is_turned ? transposed(stored) : stored;
    return like.look.conjugated ? conjugated(turned) : turned;
}

void copy_unless_same(call *c, view A, view B)
{
    if (!are_one_view(A, B))
        copy_pieces(c, A, B);
}

view r_in(view packed)
{
    return upper(part(packed, 0, 0, packed.cols, packed.cols));
}

bool require_reflectors(call *c, int position, tg_matrix A, tg_matrix tau)
{
    return require(c, position, A, FULL) && require(c, position + 1, tau, FULL) &&
           require_that(c, position + 1, tau, tau.cols == 1 && tau.rows <= min64(A.rows, A.cols),
                        "is %" PRId64 " x %" PRId64 ", but must be a column of at most %" PRId64, tau.rows, tau.cols,
                        min64(A.rows, A.cols));
}

view reflectors_in(tg_matrix A, tg_matrix tau)
{
    return part(view_of(A), 0, 0, A.rows, tau.rows);
}

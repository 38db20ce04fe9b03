/* Each group of a column's tiles adds its part to W = V^H C, and subtracts V T W. On a grid only the W travel. */
#include "algorithms/qr/panels.h"

#include "heuristics/reflections.h"

#include <stdlib.h>

reflection begin_reflection(call *c, tiles packed, tiles C)
{
    reflection r = {C, panel_width(packed), .stays_with_reflectors = C.whole.cols < panel_width(packed)};
    if (c->stopped)
        return r;
    const view home = r.stays_with_reflectors ? packed.whole : C.whole;
    const int64_t rows = divide_up(C.whole.rows, dealing_down(home).count);
    const int64_t columns = divide_up(C.nt, dealing_down(transposed(C.whole)).count);
    const double bytes = view_bytes(part(C.whole, 0, 0, rows, r.width + min64(C.nb, C.whole.cols)));
    r.runs = min64(runs_that_fit(c, runs_in_update(main_processor(c), rows, columns), bytes), max64(C.mt, 1));
    r.groups = group_count(home, r.runs);
    r.sums = calloc((size_t)(C.nt * r.groups + max64(r.groups, group_count(packed.whole, r.runs))), sizeof *r.sums);
    if (!r.sums)
        call_out_of_memory(c);
    return r;
}

void end_reflection(reflection r)
{
    free(r.sums);
}

static view *sums_in_use(reflection r)
{
    return r.sums + r.C.nt * r.groups;
}

/* Returns the total, which is in the first. */
static view add_up(call *c, const view sums[], int64_t count)
{
    for (int64_t apart = 1; apart < count; apart *= 2)
        for (int64_t i = 0; i + apart < count; i += 2 * apart)
            task_add(c, sums[i + apart], sums[i], false);
    return sums[0];
}

/* The one of the step before, if that lies on the right rank. */
static view sum_for(call *c, reflection r, int64_t j, int64_t group, view home)
{
    view *kept = &r.sums[j * r.groups + group];
    if (!kept->storage || !lie_together(*kept, home))
        *kept = block_like(c, r.C.whole, home, r.width, tile(r.C, 0, j).cols);
    return *kept;
}

int64_t next_tile_column(tiles C, int64_t col)
{
    return min64((col / C.nb + 1) * C.nb, C.whole.cols);
}

void reflect(call *c, reflection r, view V, view T, int64_t first)
{
    if (c->stopped)
        return;
    const view C = part(r.C.whole, r.C.whole.rows - V.rows, first, V.rows, next_tile_column(r.C, first) - first);
    const view home = r.stays_with_reflectors ? V : C;
    view *sums = sums_in_use(r);
    int64_t count = 0;
    for (int64_t number = 0; number < r.groups; number++) {
        const row_group g = group_of(home, r.runs, number);
        const piece top = first_in_group(g);
        if (top.rows == 0)
            continue;
        sums[count] = part(sum_for(c, r, first / r.C.nb, number, piece_of(home, top)), 0, 0, V.cols, C.cols);
        task_project(c, g, V, C, sums[count++]);
    }
    const view W = add_up(c, sums, count);
    task_trmm(c, TG_LEFT, 1, T, W);
    for (int64_t number = 0; number < r.groups; number++)
        task_subtract_reflected(c, group_of(home, r.runs, number), V, W, C);
}

void reflect_from(call *c, reflection r, view V, view T, int64_t first)
{
    for (int64_t col = first; col < r.C.whole.cols && !c->stopped; col = next_tile_column(r.C, col))
        reflect(c, r, V, T, col);
}

view triangle_for(call *c, reflection r, qr_factors F, view V)
{
    const int64_t first = offset_of(F.packed, V);
    if (F.T.storage || c->stopped)
        return upper(part(F.T, 0, first, V.cols, V.cols));
    view *sums = sums_in_use(r);
    int64_t count = 0;
    for (int64_t number = 0; number < group_count(V, r.runs); number++) {
        const row_group g = group_of(V, r.runs, number);
        const piece top = first_in_group(g);
        if (top.rows == 0)
            continue;
        sums[count] = temporary_beside(c, piece_of(V, top), V.type, V.cols, V.cols);
        task_project_reflectors(c, g, V, sums[count++]);
    }
    const view T = add_up(c, sums, count);
    task_find_triangle(c, gathered(c, part(F.tau, first, 0, V.cols, 1)), T);
    return upper(T);
}

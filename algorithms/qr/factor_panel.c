/* A tall panel, or one that lies on several ranks, is factored in groups, with one exchange each way.
 *
 * Each group below the top is factored by itself, as Q R. The top is then factored with all those R under it. The
 * reflectors of that stack are the panel's own, once each group's part of them is multiplied by its Q. */
#include "algorithms/qr/panels.h"

#include "heuristics/reflections.h"
#include "runtime/storage.h"

#include <stdlib.h>

/* A shorter group would save less than its triangle adds. */
enum { LEAST_SQUARES_OF_A_GROUP = 3 };

void expand_panel(call *c, row_group g, view T, view Y)
{
    if (c->stopped)
        return;
    const int64_t width = T.rows, first = first_in_group(g).row;
    const view top = part(g.column, first, 0, width, width), M = temporary_beside(c, top, T.type, width, width);
    task_copy(c, Y, M);
    task_trmm(c, TG_LEFT, 1, adjoint(unit_lower(top)), M);
    task_trmm(c, TG_LEFT, 1, upper(T), M);
    g.first = first + width;
    for (piece p = {0}; next_in_group(g, &p);)
        task_trmm(c, TG_RIGHT, -1, upper(M), piece_of(g.column, p));
    task_trmm(c, TG_LEFT, 1, unit_lower(top), M);
    task_copy(c, Y, top);
    task_combine(c, (combination){-1, 1, false}, (view){0}, M, top);
}

/* Returns what stands for the group in the stack, which is a ragged last tile itself. Otherwise it sets *T. */
static view compress(call *c, row_group g, view *T)
{
    const view first = piece_of(g.column, first_in_group(g));
    const int64_t width = g.column.cols;
    if (first.rows < width)
        return first;
    const view R = block_like(c, first, first, width, width);
    *T = temporary_beside(c, first, first.type, width, width);
    task_geqrf_of_group(c, g, g.column, *T);
    task_copy(c, upper(part(first, 0, 0, width, width)), R);
    return R;
}

/* Those of the rows above the seam, and then those of the rows below it. */
static row_group group_beside_seam(view rest, int64_t seam, int64_t runs, int64_t number)
{
    const int64_t on_a_side = group_count(rest, runs);
    const view side =
        number < on_a_side ? part(rest, 0, 0, seam, rest.cols) : part(rest, seam, 0, rest.rows - seam, rest.cols);
    return group_of(side, runs, number % on_a_side);
}

static void factor_in_groups(call *c, view top, view rest, int64_t seam, int64_t runs, bool needs_triangle, view T)
{
    const int64_t count = group_count(rest, runs) * (seam < rest.rows ? 2 : 1);
    view *stack = call_allocate(c, 2 * count + 1, sizeof *stack);
    if (!stack)
        return;
    view *parts = stack + 1, *triangles = parts + count;
    stack[0] = top;
    for (int64_t g = 0; g < count; g++)
        parts[g] = compress(c, group_beside_seam(rest, seam, runs, g), &triangles[g]);
    task_geqrf(c, stack, (int)count + 1, needs_triangle, T);
    for (int64_t g = 0; g < count; g++)
        if (triangles[g].storage)
            expand_panel(c, group_beside_seam(rest, seam, runs, g), triangles[g], parts[g]);
    free(stack);
}

view factor_panel(call *c, view V, int64_t seam, bool needs_triangle)
{
    const int64_t width = V.cols;
    const view T = temporary_beside(c, V, V.type, width, width);
    if (c->stopped)
        return T;
    /* What is left of its tile must have room for a triangle, or be nothing. */
    const int64_t in_first_tile = rows_to_next_cut(V, 0), top_rows = in_first_tile < 2 * width ? in_first_tile : width;
    const view rest = part(V, top_rows, 0, V.rows - top_rows, width);
    const int64_t holders = dealing_down(V).count;
    const int64_t wanted = runs_in_panel(main_processor(c), V.rows / holders, width);
    const int64_t runs = min64(runs_that_fit(c, wanted, bytes_of_strip(V, (V.rows + V.storage->tiling.size) / holders)),
                               divide_up(V.rows, V.storage->tiling.size));
    const int64_t most_groups = rest.rows / (LEAST_SQUARES_OF_A_GROUP * width);
    if (runs * holders == 1 || most_groups < max64(holders, 2))
        task_geqrf(c, &V, 1, needs_triangle, T);
    else
        factor_in_groups(c, part(V, 0, 0, top_rows, width), rest, seam - top_rows, min64(runs, most_groups / holders),
                         needs_triangle, T);
    return T;
}

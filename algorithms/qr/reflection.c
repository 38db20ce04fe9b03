/* Each group of a column's tiles adds its part to W = V^H C, and subtracts V T W. On a grid only the W travel. */
#include "algorithms/qr/panels.h"

#include "heuristics/reflections.h"

#include <stdlib.h>

enum { NO_STEP = -1 };

static int ranks_across(view A)
{
    return dealing_down(transposed(A)).count;
}

/* A rank's columns of tiles must lie at equal steps. */
static int most_in_bundle(const call *c, tiles C)
{
    const dealing across = dealing_down(transposed(C.whole));
    const bool is_regular = across.count == 1 || across.block == C.nb;
    return is_regular ? columns_in_bundle(call_machine(c), C.whole.rows, C.nt / across.count, C.nb) : 1;
}

reflection begin_reflection(call *c, tiles packed, tiles C)
{
    reflection r = {C, {0, C.nt}, panel_width(packed), .stays_with_reflectors = C.whole.cols < panel_width(packed)};
    if (c->stopped)
        return r;
    const view home = r.stays_with_reflectors ? packed.whole : C.whole;
    r.bundle_size = most_in_bundle(c, C);
    /* Stacks serve the next panel on their ranks too, but the lookahead needs two. */
    r.stacked_panels = max64(ranks_across(packed.whole), 2);
    const int64_t rows = divide_up(C.whole.rows, dealing_down(home).count);
    const int64_t columns = divide_up(C.nt, (int64_t)ranks_across(C.whole) * r.bundle_size);
    const double bytes = bytes_of_strip(packed.whole, rows) + bytes_of_strip(C.whole, rows + r.width);
    r.runs = min64(runs_that_fit(c, runs_in_update(main_processor(c), rows, columns), bytes), max64(C.mt, 1));
    r.groups = group_count(home, r.runs);
    const int64_t in_use = max64(r.groups, group_count(packed.whole, r.runs));
    r.sums = call_allocate(c, (C.nt + r.stacked_panels) * r.groups + in_use + panel_count(packed), sizeof *r.sums);
    if (!r.sums)
        return r;
    r.sums_in_use = r.sums + C.nt * r.groups;
    r.triangles = r.sums_in_use + in_use;
    r.stacks = r.triangles + panel_count(packed);
    return r;
}

void end_reflection(reflection r)
{
    free(r.sums);
}

/* Returns the total, which is in the first. */
static view add_up(call *c, const view sums[], int64_t count)
{
    for (int64_t apart = 1; apart < count; apart *= 2)
        for (int64_t i = 0; i + apart < count; i += 2 * apart)
            task_add(c, sums[i + apart], sums[i], false);
    return sums[0];
}

/* The one of the step before, if that lies on the right rank and is wide enough. */
static view sum_for(call *c, reflection r, int64_t j, int64_t group, view home, int64_t cols)
{
    view *kept = &r.sums[j * r.groups + group];
    const int64_t of_tile = tile(r.C, 0, j).cols;
    if (!kept->storage || kept->cols < cols || !lie_together(*kept, home))
        *kept = block_like(c, r.C.whole, home, r.width, cols > of_tile ? r.bundle_size * r.C.nb : of_tile);
    return *kept;
}

static view *stacks_of(reflection r, view V)
{
    return r.stacks + (r.C.whole.rows - V.rows) / r.C.nb % r.stacked_panels * r.groups;
}

/* Doubled where panels grow taller, so that few are made. */
static void stack_reflectors(call *c, reflection r, view V, view C)
{
    for (int64_t number = 0; number < r.groups; number++) {
        const row_group g = group_of(C, r.runs, number);
        const int64_t rows = rows_in(g);
        view *kept = &stacks_of(r, V)[number];
        if (rows > kept->rows)
            *kept = block_like(c, C, piece_of(V, (piece){first_in_group(g).row, 0, 1, 1}),
                               max64(rows, min64(2 * kept->rows, r.C.whole.rows)), r.width);
        if (rows > 0)
            task_stack_reflectors(c, g, V, part(*kept, 0, 0, rows, V.cols));
    }
}

static view stack_of(reflection r, view V, int64_t number, row_group g)
{
    return part(stacks_of(r, V)[number], 0, 0, rows_in(g), V.cols);
}

/* The sums are kept under the bundle's last column of tiles, which stays the same while the bundle shrinks. */
static void reflect(call *c, reflection r, view V, view T, const bundle *b, int64_t last)
{
    const view home = r.stays_with_reflectors ? V : b->columns[0];
    int64_t count = 0, cols = 0;
    for (int i = 0; i < b->count; i++)
        cols += b->columns[i].cols;
    for (int64_t number = 0; number < r.groups; number++) {
        const row_group g = group_of(home, r.runs, number);
        const piece top = first_in_group(g);
        if (top.rows == 0)
            continue;
        const view sum = part(sum_for(c, r, last, number, piece_of(home, top), cols), 0, 0, V.cols, cols);
        r.sums_in_use[count++] = sum;
        if (r.bundle_size > 1)
            task_project_bundle(c, g, stack_of(r, V, number, g), b, sum);
        else
            task_project(c, g, V, b->columns[0], sum);
    }
    const view W = add_up(c, r.sums_in_use, count);
    task_trmm(c, TG_LEFT, 1, T, W);
    for (int64_t number = 0; number < r.groups; number++) {
        const row_group g = group_of(home, r.runs, number);
        if (r.bundle_size == 1)
            task_subtract_reflected(c, g, V, W, b->columns[0]);
        else if (first_in_group(g).rows > 0)
            task_subtract_from_bundle(c, g, stack_of(r, V, number, g), W, b);
    }
}

static view column_from(view C, int64_t nb, int64_t j, int64_t first)
{
    first = max64(first, j * nb);
    return part(C, 0, first, C.rows, min64((j + 1) * nb, C.cols) - first);
}

/* Each stretch of columns has one bundle for each column of the grid. In a step of a factorization, the column that the
 * next panel needs stays by itself. */
static void reflect_columns(call *c, reflection r, view V, view T, int64_t first, int64_t step)
{
    if (c->stopped || first >= min64(r.C.whole.cols, r.columns.end * r.C.nb))
        return;
    const view C = part(r.C.whole, r.C.whole.rows - V.rows, 0, V.rows, r.C.whole.cols);
    const int64_t apart = ranks_across(C), stretch = apart * r.bundle_size;
    const int64_t first_tile = first / r.C.nb, first_bundled = max64(first_tile + (step != NO_STEP), r.columns.first);
    if (r.bundle_size > 1)
        stack_reflectors(c, r, V, C);
    for (int64_t j = max64(first_tile, r.columns.first); j < r.columns.end && !c->stopped; j++) {
        const int64_t start = j / stretch * stretch,
                      end = j < first_bundled ? j + 1 : min64(start + stretch, r.columns.end);
        const bool is_in_earlier_bundle = j - apart >= max64(start, first_bundled);
        if (is_in_earlier_bundle)
            continue;
        bundle columns = {0};
        for (int64_t member = j; member < end; member += apart)
            columns.columns[columns.count++] = column_from(C, r.C.nb, member, first);
        if (step != NO_STEP)
            schedule(c, step, step + 1 + j - first_tile);
        reflect(c, r, V, T, &columns, j + (columns.count - 1) * apart);
    }
}

void reflect_from(call *c, reflection r, view V, view T, int64_t first)
{
    reflect_columns(c, r, V, T, first, NO_STEP);
}

void reflect_looking_ahead(call *c, reflection r, view V, view T, int64_t step)
{
    reflect_columns(c, r, V, T, offset_of(r.C, V) + V.cols, step);
}

view triangle_for(call *c, reflection r, qr_factors F, int64_t index)
{
    const view V = panel_at(F.packed, index);
    const int64_t first = offset_of(F.packed, V);
    if (!c->stopped && r.triangles[index].storage)
        return upper(r.triangles[index]);
    if (F.T.storage || c->stopped)
        return upper(part(F.T, 0, first, V.cols, V.cols));
    view *sums = r.sums_in_use;
    int64_t count = 0;
    for (int64_t number = 0; number < group_count(V, r.runs); number++) {
        const row_group g = group_of(V, r.runs, number);
        const piece top = first_in_group(g);
        if (top.rows == 0)
            continue;
        sums[count] = temporary_beside(c, piece_of(V, top), V.type, V.cols, V.cols);
        task_project_reflectors(c, g, V, sums[count++]);
    }
    const view T = r.triangles[index] = add_up(c, sums, count);
    task_find_triangle(c, gathered(c, part(F.tau, first, 0, V.cols, 1)), T);
    return upper(T);
}

/* The eigenvalues come up the tree with a table for each level, from which any vector can be made. */
#include "algorithms/eigen/stages.h"

#include <math.h>

/* Fewer terms are not worth a message. */
enum { LEAST_TERMS_FOR_A_RANK = 1 << 18 };

static view doubles(call *c, int64_t rows, int64_t cols)
{
    return temporary(c, TG_DOUBLE, rows, cols, max64(rows, cols));
}

static view column_of(view table, field which)
{
    return part(table, 0, which, table.rows, 1);
}

/* The ranks' shares are all begun before one is copied into the table, which they read. */
static void run_phase(call *c, merge_phase phase, merge_tables t)
{
    enum { MOST_SHARES = 64 };
    const int64_t order = t.level.order, terms = is_done_by_rows(phase) ? order * (order >> t.level.depth) : 0;
    const int64_t most = min64(min64(grid_ranks(call_machine(c)), MOST_SHARES), terms / LEAST_TERMS_FOR_A_RANK);
    const view result = part(t.own, 0, first_field_of(phase), order, fields_of(phase));
    if (most <= 1) {
        task_merge(c, phase, t, 0, result);
        return;
    }
    const int64_t rows = divide_up(order, most), count = divide_up(order, rows);
    view shares[MOST_SHARES];
    for (int64_t i = 0; i < count; i++) {
        shares[i] = temporary_in_turn(c, i, TG_DOUBLE, min64(rows, order - i * rows), result.cols);
        task_merge(c, phase, t, i * rows, shares[i]);
    }
    for (int64_t i = 0; i < count; i++)
        task_copy(c, shares[i], part(result, i * rows, 0, shares[i].rows, result.cols));
}

static view merge(call *c, level l, view T, view children, merge_phase last)
{
    const merge_tables t = {l, T, children, doubles(c, l.order, FIELD_COUNT)};
    for (merge_phase phase = RANKING; phase <= last; phase++) {
        schedule_next(c);
        run_phase(c, phase, t);
    }
    return t.own;
}

spectrum stedc(call *c, view T)
{
    const int order = (int)T.rows;
    spectrum s = {{order, 1}, .leaf_vectors = doubles(c, order, LARGEST_LEAF)};
    while (divide_up(order, 1 << s.leaves.depth) > LARGEST_LEAF)
        s.leaves.depth++;
    view below = doubles(c, order, FIELD_COUNT);
    schedule_next(c);
    task_solve_leaves(c, s.leaves, T, s.leaf_vectors, below);
    for (int depth = s.leaves.depth - 1; depth >= 0; depth--)
        below = s.tables[depth] = merge(c, (level){order, depth}, T, below, NORMALIZING);
    const view sorted = merge(c, (level){order, 0}, T, below, SORTING);
    s.values = column_of(sorted, SORTED_VALUE);
    s.slots = column_of(sorted, SORTED_ROW);
    return s;
}

double bytes_for_spectrum(const call *c, tg_type type, int64_t order, int64_t vectors)
{
    const double levels = fmax(log2((double)order / LARGEST_LEAF), 0) + 3;
    const int64_t spare = builds_from_leaves(call_machine(c), order, vectors) ? divide_up(order, 2) : 0;
    const int64_t of_a_row =
        (vectors + spare) * type_size(real_type(type)) + (is_complex(type) ? vectors * type_size(type) : 0);
    return (double)order * ((LARGEST_LEAF + levels * FIELD_COUNT) * sizeof(double) + (double)of_a_row);
}

static void conform_and_solve(call *c, view d, view e, int64_t first, view w, view Z)
{
    const work product = work_on(GEMM, d.type, d.rows, max64(Z.cols, 1), d.rows);
    plan_in_slabs(c, product, Z.storage ? slab_width(c, Z) : 0, stedc_time(call_machine(c), product, Z.cols));
    w = as_it_lies(c, w, OVERWRITES);
    Z = Z.storage ? as_it_lies(c, Z, OVERWRITES) : Z;
    expect_workspace(c, bytes_for_spectrum(c, d.type, d.rows, Z.cols) / grid_ranks(call_machine(c)));
    const view T = doubles(c, d.rows, 2);
    copy_pieces(c, as_it_lies(c, d, READS), part(T, 0, 0, d.rows, 1));
    copy_pieces(c, as_it_lies(c, e, READS), part(T, 0, 1, e.rows, 1));
    const view largest = largest_in(c, T);
    task_check_finite(c, largest);
    normalize(c, largest, T);
    const spectrum s = stedc(c, T);
    deliver_values(c, largest, s.values, (eigenpairs){first, .w = w});
    if (!Z.storage)
        return;
    const slabs X = tridiagonal_vectors(c, &s, first, (view){.type = d.type, .rows = Z.rows, .cols = Z.cols});
    copy_from_slabs(c, X, Z);
    end_slabs(X);
}

static bool require_vectors(call *c, tg_matrix d, tg_matrix w, tg_matrix Z)
{
    call_note(c, "Z", is_none(Z));
    return is_none(Z) ||
           (require(c, 5, Z, OUTPUT | FULL | ANY_TYPE) &&
            require_that(c, 5, Z, real_type(tg_type_of(Z)) == tg_type_of(d), "has the type %s, but d has %s",
                         type_name(tg_type_of(Z)), type_name(tg_type_of(d))) &&
            require_shape(c, 5, Z, d.rows, w.rows));
}

tg_status tg_stedc(tg_context *ctx, tg_matrix d, tg_matrix e, int64_t first, tg_matrix w, tg_matrix Z)
{
    call *c = call_begin(ctx, __func__);
    if (require_real_column(c, 1, "d", d, 0, tg_type_of(d)) && require_real_column(c, 2, "e", e, 0, tg_type_of(d)) &&
        require_shape(c, 2, e, max64(d.rows - 1, 0), 1) &&
        require_real_column(c, 4, "w", w, STORED_DIAGONAL, tg_type_of(d)) && require_range(c, 3, d.rows, first, w) &&
        (start_together(view_of(d), view_of(w)) || require_apart(c, 4, w, d)) && require_apart(c, 4, w, e) &&
        require_vectors(c, d, w, Z) && w.rows > 0)
        conform_and_solve(c, view_of(d), view_of(e), first, view_of(w), optional_view(Z));
    return call_end(c);
}

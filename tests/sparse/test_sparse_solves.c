/* tg_spsm */
#include "tests/sparse/sparse_trials.h"

static const part triangles[] = {LOWER, UPPER, UNIT_LOWER, UNIT_UPPER};

static void check_solve(sparse_view S, int64_t width, tg_scalar alpha, bool is_in_place)
{
    const operand_style style = one_in(3) ? BY_ROWS : ANY_WAY;
    note("alpha %g%s", creal(alpha), is_in_place ? ", in place" : "");
    const view X = new_operand(S.of->type, S.rows, width, style);
    const view Y = is_in_place ? X : new_operand(S.of->type, S.rows, width, style);
    const dense x = fill_if_read(X, alpha);
    fill_dominantly(S);
    assert_ok(tg_spsm(context, alpha, use_sparse(S), use(X), use(Y)));
    assert_solves(alpha, S, x, result_of(Y));
    if (!is_in_place)
        assert_untouched(X);
    assert_sparse_untouched(S);
}

/* Both of its triangles have entries. A unit one may lack a part of its diagonal. */
static sparse_view small_triangle(tg_type type, encoding form, orientation how, part which)
{
    const int64_t n = (20 + random_below(25)) / grain_of(form);
    const outline o = scattered(n, n, 9);
    use_some_tile(45);
    const bool needs_diagonal = which == LOWER || which == UPPER || one_in(2);
    return sparse_viewed(new_sparse(type, new_pattern(needs_diagonal ? with_diagonal(o) : o, form)), how, which);
}

static void check_view(int64_t number)
{
    const part which = triangles[pick(&number, COUNT(triangles))];
    const orientation how = (orientation)pick(&number, ORIENTATION_COUNT);
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    const sparse_view S = small_triangle((tg_type)pick(&number, TYPE_COUNT), form, how, which);
    const int64_t width = number ? 2 + random_below(7) : 1;
    const tg_scalar alpha = random_factor(S.of->type);
    check_solve(S, width, alpha, one_in(2));
}

START_TEST(every_view)
{
    run_cases((int64_t)COUNT(triangles) * ORIENTATION_COUNT * FORMAT_COUNT * TYPE_COUNT * 2, 16, check_view);
}
END_TEST

static sparse_view random_triangle(tg_type type, outline o, encoding form)
{
    const orientation how = random_orientation();
    const part which = triangles[random_below(COUNT(triangles))];
    return sparse_viewed(new_sparse(type, new_pattern(with_diagonal(o), form)), how, which);
}

static void check_width(int64_t number)
{
    static const int64_t widths[] = {2, 3, 5, 8, 32, 33, 128, 130, 300};
    const int64_t width = widths[pick(&number, COUNT(widths))];
    const tg_type type = (tg_type)pick(&number, TYPE_COUNT);
    use_some_tile(width > 90 ? width : 90);
    const outline o = scattered(90, 90, 80);
    const sparse_view S = random_triangle(type, o, random_scalar_encoding());
    check_solve(S, width, random_nonzero_factor(type), number);
}

START_TEST(many_right_hand_sides)
{
    run_cases((int64_t)9 * TYPE_COUNT * 2, 10, check_width);
}
END_TEST

static void check_block(int64_t number)
{
    static const int64_t blocks[] = {5, 16, 33, 128};
    encoding form = random_encoding_of(TG_BSR);
    form.form.block = blocks[pick(&number, COUNT(blocks))];
    form.form.blocks_by_columns = pick(&number, 2);
    use_some_tile(2 * form.form.block);
    const sparse_view S = random_triangle(random_type(), banded(2, 1), form);
    check_solve(S, number ? 3 : 1, 1, one_in(2));
}

START_TEST(large_blocks)
{
    run_cases(16, 8, check_block);
}
END_TEST

typedef enum { ONE_CHAIN, ONE_LEVEL, TWO_WIDE_LEVELS, LONG_ROWS, MANY_LEVELS, WIDE_BAND, GRAPH_COUNT } graph;

static outline with_mirror_image(outline o)
{
    for (int64_t e = o.count - 1; e >= 0; e--)
        add_position(&o, o.at[e].col, o.at[e].row);
    return o;
}

static outline outline_of(graph which)
{
    enum { N = 4700 };
    outline o = {N, N};
    switch (which) {
    case ONE_CHAIN:
        return banded(N, 1);
    case ONE_LEVEL:
        return o;
    case TWO_WIDE_LEVELS:
        for (int64_t i = N / 2; i < N; i++)
            add_row(&o, i, 2, N / 2);
        return with_mirror_image(o);
    case LONG_ROWS:
        add_row(&o, 200, 129, 200);
        add_row(&o, 2500, 2049, 2500);
        add_row(&o, N - 1, N - 1, N - 1);
        for (int64_t i = 1; i < N; i++)
            add_position(&o, i, 0);
        return with_mirror_image(o);
    case MANY_LEVELS:
        return scattered(N, N, 12);
    default:
        return banded(300, 40);
    }
}

static void check_graph(int64_t number)
{
    static const char *const names[] = {"one chain", "one level",   "two wide levels",
                                        "long rows", "many levels", "band"};
    const graph which = (graph)pick(&number, GRAPH_COUNT);
    const tg_type type = (tg_type)pick(&number, TYPE_COUNT);
    const bool is_quick = one_in(3);
    note("%s, %s", names[which], is_quick ? "quick" : "thorough");
    assert_ok(tg_set(context, "analysis", is_quick ? "quick" : NULL));
    const outline o = outline_of(which);
    if (number % 2)
        use_some_tile(o.rows);
    const sparse_view S = random_triangle(type, o, random_scalar_encoding());
    const tg_scalar alpha = random_nonzero_factor(type);
    check_solve(S, (const int64_t[]){1, 1, 3, 9}[number], alpha, one_in(2));
    note("again");
    assert_solves_with(S, 1);
}

START_TEST(chains_levels_and_long_rows)
{
    run_cases((int64_t)GRAPH_COUNT * TYPE_COUNT * 4, 16, check_graph);
}
END_TEST

static void check_without_diagonal(int64_t number)
{
    outline o = {25, 25};
    for (int64_t i = 1; i < o.rows; i++)
        add_row(&o, i, i < 3 ? i : 3, i);
    use_some_tile(o.rows);
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, TG_BSR));
    const sparse_view L = sparse_part(new_sparse(random_type(), new_pattern(o, form)), UNIT_LOWER);
    check_solve(sparse_oriented(L, number % 2 ? TRANSPOSED : ADJOINT), number / 2 ? 4 : 1, 1, one_in(2));
}

START_TEST(a_transposed_unit_triangle_that_stores_no_diagonal)
{
    run_cases((int64_t)TG_BSR * 4, 4, check_without_diagonal);
}
END_TEST

static void check_tiny(int64_t number)
{
    static const int64_t shapes[][2] = {{0, 1}, {0, 3}, {4, 0}, {1, 1}, {2, 3}};
    for (int s = 0; s < COUNT(shapes); s++) {
        const encoding form = random_encoding_of((tg_sparse_format)number);
        check_solve(random_triangle(random_type(), banded(shapes[s][0], 1), form), shapes[s][1], 2, s % 2);
        clean_up();
    }
    const sparse_pattern *none = new_pattern((outline){5, 5}, random_encoding_of((tg_sparse_format)number));
    check_solve(sparse_part(new_sparse(random_type(), none), UNIT_UPPER), 2, 2, false);
}

START_TEST(tiny_and_empty_systems)
{
    run_cases(FORMAT_COUNT, 2, check_tiny);
}
END_TEST

/* ---- Bad pivots ---- */

typedef enum { ZERO_PIVOT, MISSING_PIVOT, CANCELLING_PIVOTS, FLAW_COUNT } flaw;

static outline without_pivots(outline o, int64_t first, int64_t second)
{
    outline rest = {o.rows, o.cols};
    for (int64_t e = 0; e < o.count; e++)
        if (o.at[e].row != o.at[e].col || (o.at[e].row != first && o.at[e].row != second))
            add_position(&rest, o.at[e].row, o.at[e].col);
    return rest;
}

/* With duplicates, they may be nonzero and add up to zero. */
static void zero_pivot(sparse_view S, int64_t row, bool cancels)
{
    int64_t last = -1;
    double sum = 0;
    FOR_EACH_ENTRY (S, e, at)
        if (at.row == row && at.col == row) {
            set_entry(S, last = e, 0, cancels);
            sum += cancels;
        }
    if (last >= 0)
        set_entry(S, last, 0, cancels - sum);
}

static int64_t first_row_with_two_pivots(sparse_view S)
{
    int *pivots = scratch((size_t)S.rows * sizeof *pivots);
    FOR_EACH_ENTRY (S, e, at)
        pivots[at.row] += at.row == at.col;
    int64_t row = 0;
    while (row < S.rows - 1 && pivots[row] < 2)
        row++;
    return row;
}

static void check_pivot(int64_t number)
{
    const flaw kind = (flaw)pick(&number, FLAW_COUNT);
    const part which = (part)pick(&number, TRIANGLE_COUNT);
    const orientation how = (orientation)pick(&number, ORIENTATION_COUNT);
    const int64_t n = one_in(6) ? 2500 : 40, width = number % 2 ? 5 : 1;
    int64_t row = one_in(4) ? (n - 1) * random_below(2) : random_below(n);
    const int64_t later = row + random_below(n - row);
    const tg_type type = random_type();
    encoding form = random_scalar_encoding();
    form.has_duplicates |= kind == CANCELLING_PIVOTS;
    use_some_tile(n);
    const outline o = with_diagonal(scattered(n, n, 6));
    const sparse_view whole =
        new_sparse(type, new_pattern(kind == MISSING_PIVOT ? without_pivots(o, row, later) : o, form));
    const sparse_view S = sparse_viewed(whole, how, which);
    fill_dominantly(whole);
    if (kind == CANCELLING_PIVOTS)
        row = first_row_with_two_pivots(S);
    else
        zero_pivot(S, later, false);
    zero_pivot(S, row, kind == CANCELLING_PIVOTS);
    note("flaw %d in row %d", kind, (int)row);

    const view X = new_operand(type, n, width, ANY_WAY), Y = new_operand(type, n, width, ANY_WAY);
    const view Z = new_operand(type, n, width, ANY_WAY);
    fill_randomly(X);
    assert_ok(tg_spsm(context, 1, use_sparse(S), use(X), use(Y)));
    assert_ok(tg_spmm(context, 1, whole.handle, Y.handle, 0, TG_NONE, use(Z)));
    assert_error(tg_check(Z.handle), TG_SINGULAR, row + 1);
    assert_error(tg_check(Y.handle), TG_SINGULAR, row + 1);
    ck_assert_str_eq(tg_last_error()->routine, "tg_spsm");
    outcome_of(Y, TG_SINGULAR);
    outcome_of(Z, TG_SINGULAR);
    assert_untouched(X);
    assert_sparse_untouched(S);

    note("a unit diagonal has no pivots");
    assert_solves_with(sparse_viewed(whole, how, which == LOWER ? UNIT_LOWER : UNIT_UPPER), width);
    if (kind != MISSING_PIVOT) {
        note("mended");
        take_back(whole);
        fill_dominantly(whole);
        assert_solves_with(S, width);
    }
}

START_TEST(a_zero_or_missing_pivot_is_singular)
{
    run_cases((int64_t)FLAW_COUNT * TRIANGLE_COUNT * ORIENTATION_COUNT * 4, 8, check_pivot);
}
END_TEST

START_TEST(a_failure_passes_through_sparse_values)
{
    enum { N = 20, ROW = 6 };
    use_tile((int64_t)7 * _i);
    const sparse_view S = new_sparse(TG_DOUBLE, new_pattern(banded(N, 2), random_scalar_encoding()));
    const sparse_view T = new_sparse_like(S, TG_DOUBLE, 1);
    const view X = new_matrix(TG_DOUBLE, N, 2), Y = new_matrix(TG_DOUBLE, N, 2), Z = new_matrix(TG_DOUBLE, N, 2);
    fill_dominantly(S);
    zero_pivot(S, ROW, false);
    const dense x = fill_randomly(X);
    assert_ok(tg_spsm(context, 1, tg_lower(use_sparse(S)), use(X), use(Y)));
    assert_ok(tg_sddmm(context, 1, Y.handle, tg_transpose(X.handle), 0, use_sparse(T)));
    assert_ok(tg_softmax(context, T.handle));
    assert_ok(tg_spmm(context, 1, tg_transpose(T.handle), X.handle, 0, TG_NONE, use(Z)));
    assert_error(tg_check(T.handle), TG_SINGULAR, ROW + 1);
    assert_error(tg_check(Z.handle), TG_SINGULAR, ROW + 1);
    assert_ok(tg_check(S.handle));

    note("overwriting clears it");
    assert_ok(tg_copy(context, S.handle, T.handle));
    assert_ok(tg_spmm(context, 1, T.handle, X.handle, 0, Z.handle, Z.handle));
    assert_within(result_of(Z), product_estimate(1, S, 0, x, 0, x));
    assert_ok(tg_check(T.handle));
    outcome_of(Y, TG_SINGULAR);
}
END_TEST

Suite *sparse_solves_suite(void)
{
    Suite *suite = suite_create("sparse_solves");
    add_test(suite, every_view);
    add_test(suite, many_right_hand_sides);
    add_test(suite, large_blocks);
    add_test(suite, chains_levels_and_long_rows);
    add_test(suite, a_transposed_unit_triangle_that_stores_no_diagonal);
    add_test(suite, tiny_and_empty_systems);
    add_test(suite, a_zero_or_missing_pivot_is_singular);
    add_loop_test(suite, a_failure_passes_through_sparse_values, 2);
    return suite;
}

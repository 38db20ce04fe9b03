/* Ways to the values of a sparse matrix: copies, its diagonal, tg_values and tg_coordinates. */
#include "tests/sparse/sparse_trials.h"

static sparse_view small_matrix(tg_type type, encoding how, bool needs_diagonal)
{
    const int64_t grain = grain_of(how), rows = (15 + random_below(15)) / grain, cols = (15 + random_below(15)) / grain;
    const outline o = scattered(rows, cols, 9);
    use_some_tile(30);
    return new_sparse(type, new_pattern(needs_diagonal ? with_diagonal(o) : o, how));
}

/* Duplicates then add up exactly, in any type. */
static void fill_with_whole_numbers(sparse_view S)
{
    fill_entries(S, whole_numbers(S.of->type, S.of->image.rows, S.of->image.cols));
}

/* Mostly the same. */
static tg_type target_for(tg_type type)
{
    const tg_type other = (tg_type)random_below(FLOATING_TYPE_COUNT);
    return one_in(2) || (is_complex(type) && !is_complex(other)) ? type : other;
}

static sparse_view numbered_view(int64_t *number, tg_type type)
{
    const encoding form = random_encoding_of((tg_sparse_format)pick(number, FORMAT_COUNT));
    const orientation how = (orientation)pick(number, ORIENTATION_COUNT);
    const part which = (part)pick(number, PART_COUNT);
    return sparse_viewed(small_matrix(type, form, one_in(2)), how, which);
}

enum { VIEW_COUNT = FORMAT_COUNT * ORIENTATION_COUNT * PART_COUNT };

static void assert_expands(sparse_view S, tg_type target)
{
    const view B = new_operand(target, S.rows, S.cols, ANY_WAY);
    fill_with_whole_numbers(S);
    assert_ok(tg_copy(context, use_sparse(S), use(B)));
    assert_within(result_of(B), exactly(expanded(S)));
    assert_sparse_untouched(S);
}

static void check_copy_to_dense(int64_t number)
{
    const sparse_view S = numbered_view(&number, (tg_type)random_below(FLOATING_TYPE_COUNT));
    assert_expands(S, target_for(S.of->type));
}

START_TEST(copy_to_a_dense_matrix)
{
    run_cases((int64_t)VIEW_COUNT * 2, 10, check_copy_to_dense);
}
END_TEST

static void check_long_copy(int64_t number)
{
    const sparse_view S = new_extreme(random_type(), (extreme)(number / 2), number % 2 ? TRANSPOSED : PLAIN);
    assert_expands(S, S.of->type);
}

START_TEST(copy_of_long_rows_to_a_dense_matrix)
{
    run_cases((int64_t)2 * MOSTLY_EMPTY_ROWS, 4, check_long_copy);
}
END_TEST

static void check_copy_on_pattern(int64_t number)
{
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    sparse_view S = small_matrix((tg_type)pick(&number, FLOATING_TYPE_COUNT), form, false);
    sparse_view T = new_sparse_like(S, target_for(S.of->type), 1);
    S = sparse_viewed(S, (const orientation[]){PLAIN, CONJUGATED, TRANSPOSED}[number], FULL);
    T = sparse_viewed(T, S.is_transposed ? ADJOINT : PLAIN, FULL);
    fill_with_whole_numbers(S);
    assert_ok(tg_copy(context, use_sparse(S), use_sparse(T)));
    assert_within(sparse_result_of(T), exactly(entries_seen(S)));
    assert_sparse_untouched(S);
}

START_TEST(copy_on_one_pattern)
{
    run_cases((int64_t)FORMAT_COUNT * FLOATING_TYPE_COUNT * 3, 8, check_copy_on_pattern);
}
END_TEST

/* ---- The diagonal ---- */

static int64_t diagonal_length(sparse_view S)
{
    return S.rows < S.cols ? S.rows : S.cols;
}

static dense diagonal_in(sparse_view S)
{
    const dense d = constant(diagonal_length(S), 1, has_unit_diagonal(S));
    FOR_EACH_ENTRY (S, e, at)
        if (at.row == at.col)
            d.values[at.row] += entry_of(S, e, 0);
    return d;
}

static void assert_reads_diagonal(sparse_view S)
{
    const view d = new_operand(target_for(S.of->type), diagonal_length(S), 1, ANY_WAY);
    fill_with_whole_numbers(S);
    assert_ok(tg_copy(context, tg_diagonal(use_sparse(S)), use(d)));
    assert_within(result_of(d), exactly(diagonal_in(S)));
    assert_sparse_untouched(S);
}

static void check_diagonal_read(int64_t number)
{
    assert_reads_diagonal(numbered_view(&number, random_type()));
}

START_TEST(the_diagonal_is_read)
{
    run_cases(VIEW_COUNT, 8, check_diagonal_read);
}
END_TEST

/* Duplicates may share out the new value as they like. */
static void assert_writes_diagonal(sparse_view S)
{
    const view d = new_operand(S.of->type, diagonal_length(S), 1, ANY_WAY);
    const dense given = fill(d, whole_numbers(S.of->type, d.rows, 1)), before = entries_seen(S);
    assert_ok(tg_copy(context, use(d), tg_diagonal(use_sparse(S))));
    const dense after = sparse_result_of(S);
    assert_within(diagonal_in(S), exactly(given));
    FOR_EACH_ENTRY (S, e, at)
        if (at.row == at.col)
            before.values[e] = after.values[e];
    assert_within(after, exactly(before));
    assert_untouched(d);
}

static void check_diagonal_write(int64_t number)
{
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    const orientation how = (orientation)pick(&number, ORIENTATION_COUNT);
    const sparse_view S = sparse_viewed(small_matrix((tg_type)number, form, true), how, FULL);
    fill_entries_randomly(S);
    assert_multiplies_by(S, 1);
    assert_writes_diagonal(S);
    assert_multiplies_by(S, 1);
}

START_TEST(the_diagonal_is_written)
{
    run_cases((int64_t)FORMAT_COUNT * ORIENTATION_COUNT * TYPE_COUNT, 10, check_diagonal_write);
}
END_TEST

static void check_long_diagonal(int64_t number)
{
    outline o = with_diagonal(scattered(2600, 2600, 3));
    add_row(&o, 2300, o.cols, o.cols);
    use_some_tile(o.rows);
    const sparse_view S = new_sparse((tg_type)number, new_pattern(o, random_scalar_encoding()));
    assert_reads_diagonal(S);
    assert_writes_diagonal(S);
}

START_TEST(a_diagonal_of_many_chunks)
{
    run_cases(TYPE_COUNT, 4, check_long_diagonal);
}
END_TEST

START_TEST(one_diagonal_is_copied_to_another)
{
    const sparse_view S = new_sparse(TG_DOUBLE, new_pattern(scattered(20, 20, 15), random_scalar_encoding()));
    const sparse_view T = new_sparse(TG_DOUBLE, new_pattern(banded(20, 1), random_scalar_encoding()));
    fill_with_whole_numbers(S);
    assert_ok(tg_copy(context, tg_diagonal(use_sparse(S)), tg_diagonal(use_sparse(T))));
    sparse_result_of(T);
    assert_within(diagonal_in(T), exactly(diagonal_in(S)));
}
END_TEST

/* ---- What a matrix says of itself ---- */

static void check_coordinates(int64_t number)
{
    const sparse_view S = numbered_view(&number, random_type());
    const sparse_pattern *p = S.of->pattern;
    const int64_t count = p->own.entries, guard = -77;
    ck_assert_int_eq(tg_format_of(S.handle), TG_SPARSE);
    ck_assert_int_eq(tg_type_of(S.handle), S.of->type);
    ck_assert_int_eq(tg_entries(S.handle), count);
    ck_assert(S.handle.rows == S.rows && S.handle.cols == S.cols);
    int64_t *rows = scratch((size_t)(count + 1) * sizeof *rows), *cols = scratch((size_t)(count + 1) * sizeof *cols);
    rows[count] = cols[count] = guard;
    assert_ok(tg_coordinates(S.handle, rows, cols));
    for (int64_t e = 0; e < count; e++) {
        const position at = place_of(S, p->first_own + e);
        if (rows[e] != at.row || cols[e] != at.col)
            ck_abort_msg("entry %d is at (%d, %d), not (%d, %d)", (int)e, (int)at.row, (int)at.col, (int)rows[e],
                         (int)cols[e]);
    }
    ck_assert(rows[count] == guard && cols[count] == guard);
    fill_entries_randomly(S);
    assert_multiplies_by(S, 1);
}

START_TEST(coordinates_follow_the_view)
{
    run_cases(VIEW_COUNT, 8, check_coordinates);
}
END_TEST

START_TEST(a_dense_matrix_has_no_entries)
{
    const view A = new_matrix(TG_DOUBLE, 3, 4);
    ck_assert_int_eq(tg_format_of(A.handle), TG_DENSE);
    ck_assert_int_eq(tg_entries(A.handle), -1);
    ck_assert_int_eq(tg_entries((tg_matrix){0}), -1);
}
END_TEST

static void check_created(int64_t number)
{
    const sparse_view S = small_matrix(TG_FLOAT, random_encoding_of((tg_sparse_format)number), false);
    const view B = new_matrix(TG_DOUBLE, S.rows, S.cols);
    tg_matrix T = {0};
    assert_ok(tg_create_sparse_like(context, &T, S.handle, TG_DOUBLE, tg_entries(S.handle)));
    const tg_status status = tg_copy(context, T, use(B));
    assert_ok(tg_free(&T));
    assert_ok(status);
    assert_equal(result_of(B), constant(S.rows, S.cols, 0));
}

START_TEST(created_values_are_zeros)
{
    run_cases(FORMAT_COUNT, 3, check_created);
}
END_TEST

static void check_dense_routines(int64_t number)
{
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    const sparse_view S = small_matrix((tg_type)pick(&number, TYPE_COUNT), form, false);
    const tg_type type = S.of->type;
    const int64_t count = S.of->image.rows;
    use_tile(number ? 1 + count / 3 : 0);
    fill_with_whole_numbers(S);
    const tg_matrix values = tg_values(use_sparse(S));
    ck_assert(values.rows == count && values.cols == 1 && tg_format_of(values) == TG_DENSE);
    const view V = new_matrix(type, count, 1), X = new_matrix(type, S.rows, 2);
    const view before = new_matrix(type, S.cols, 2), after = new_matrix(type, S.cols, 2);
    const dense v = fill(V, whole_numbers(type, count, 1)), x = fill_randomly(X);
    const sparse_view turned = sparse_oriented(S, TRANSPOSED);

    assert_ok(tg_spmm(context, 1, turned.handle, use(X), 0, TG_NONE, use(before)));
    assert_ok(tg_add(context, 1, use(V), 3, values));
    assert_ok(tg_spmm(context, 1, turned.handle, X.handle, 0, TG_NONE, use(after)));
    assert_ok(tg_copy(context, tg_block(values, 1, 0, count - 1, 1), tg_block(V.handle, 1, 0, count - 1, 1)));

    assert_within(result_of(before), product_estimate(1, turned, 0, x, 0, x));
    const dense copied = result_of(V);
    FOR_EACH_ENTRY (S, e, at) {
        set_entry(S, e, 0, v.values[e] + 3 * entry_of(S, e, 0));
        ck_assert(copied.values[e] == (e ? entry_of(S, e, 0) : v.values[e]));
    }
    assert_within(result_of(after), product_estimate(1, turned, 0, x, 0, x));
    assert_sparse_untouched(S);
}

START_TEST(dense_routines_work_on_the_values)
{
    run_cases((int64_t)FORMAT_COUNT * TYPE_COUNT * 2, 1, check_dense_routines);
}
END_TEST

Suite *sparse_values_suite(void)
{
    Suite *suite = suite_create("sparse_values");
    add_test(suite, copy_to_a_dense_matrix);
    add_test(suite, copy_of_long_rows_to_a_dense_matrix);
    add_test(suite, copy_on_one_pattern);
    add_test(suite, the_diagonal_is_read);
    add_test(suite, the_diagonal_is_written);
    add_test(suite, a_diagonal_of_many_chunks);
    add_test(suite, one_diagonal_is_copied_to_another);
    add_test(suite, coordinates_follow_the_view);
    add_test(suite, a_dense_matrix_has_no_entries);
    add_test(suite, created_values_are_zeros);
    if (!this_launch)
        add_test(suite, dense_routines_work_on_the_values);
    return suite;
}

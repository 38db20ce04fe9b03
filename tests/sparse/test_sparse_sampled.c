/* tg_sddmm and tg_softmax */
#include "tests/sparse/sparse_trials.h"

typedef struct {
    tg_type inputs, result;
} precision;

static const precision precisions[] = {
    {TG_FLOAT, TG_FLOAT},
    {TG_DOUBLE, TG_DOUBLE},
    {TG_COMPLEX_FLOAT, TG_COMPLEX_FLOAT},
    {TG_COMPLEX_DOUBLE, TG_COMPLEX_DOUBLE},
    {TG_HALF, TG_FLOAT},
    {TG_HALF, TG_HALF},
    {TG_BFLOAT16, TG_FLOAT},
    {TG_BFLOAT16, TG_BFLOAT16},
};

static const int64_t inner_sizes[] = {0, 1, 4, 7, 8, 16, 32, 33, 64, 128, 136, 300};

static precision random_precision(void)
{
    return precisions[random_below(COUNT(precisions))];
}

static sparse_view small_matrix(tg_type type, encoding how)
{
    const int64_t grain = grain_of(how), rows = (20 + random_below(25)) / grain, cols = (20 + random_below(25)) / grain;
    return new_sparse(type, new_pattern(scattered(rows, cols, 12), how));
}

/* B has the opposite order, so that BY_ROWS makes both contiguous along the inner dimension. */
static void check_sddmm(sparse_view S, tg_type inputs, int64_t inner, operand_style style, tg_scalar alpha)
{
    const tg_scalar beta = one_in(3) ? 0 : random_factor(S.of->type);
    note("%s inputs, alpha %g, beta %g", name_of(inputs), creal(alpha), creal(beta));
    const view A = new_operand(inputs, S.rows, inner, style);
    const view B = oriented(new_operand(inputs, S.cols, inner, style), TRANSPOSED);
    const dense a = fill_if_read(A, alpha), b = fill_if_read(B, alpha);
    if (beta != 0)
        fill_entries_randomly(S);
    const estimate expected = sampled_estimate(alpha, &a, &b, beta, S);
    assert_ok(tg_sddmm(context, alpha, use(A), use(B), beta, use_sparse(S)));
    assert_within(sparse_result_of(S), expected);
    assert_untouched(A);
    assert_untouched(B);
}

static void check_inner_size(int64_t number)
{
    const precision types = precisions[pick(&number, COUNT(precisions))];
    const int64_t inner = inner_sizes[pick(&number, COUNT(inner_sizes))];
    const operand_style style = (operand_style)pick(&number, STYLE_COUNT);
    use_some_tile(inner > 45 ? inner : 45);
    const sparse_view S = small_matrix(types.result, random_encoding_of(number ? TG_BSR : TG_CSR));
    check_sddmm(S, types.inputs, inner, style, random_nonzero_factor(types.result));
}

START_TEST(sddmm_in_every_precision_and_inner_size)
{
    run_cases((int64_t)COUNT(precisions) * COUNT(inner_sizes) * STYLE_COUNT * 2, 20, check_inner_size);
}
END_TEST

static void check_view(int64_t number)
{
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    const orientation how = (orientation)pick(&number, ORIENTATION_COUNT);
    const part which = (part)pick(&number, OUTPUT_PART_COUNT);
    const precision types = number % 2 ? precisions[TG_COMPLEX_FLOAT + random_below(2)] : random_precision();
    use_some_tile(45);
    const sparse_view S = sparse_viewed(small_matrix(types.result, form), how, which);
    const int64_t inner = 1 + random_below(20);
    check_sddmm(S, types.inputs, inner, ANY_WAY, random_factor(types.result));
}

START_TEST(sddmm_into_every_view)
{
    run_cases((int64_t)FORMAT_COUNT * ORIENTATION_COUNT * OUTPUT_PART_COUNT * 4, 10, check_view);
}
END_TEST

static void check_block(int64_t number)
{
    static const int64_t blocks[] = {2, 5, 8, 16, 32, 33, 64, 128};
    encoding how = random_encoding_of(TG_BSR);
    how.form.block = blocks[pick(&number, COUNT(blocks))];
    how.form.blocks_by_columns = pick(&number, 2);
    const precision types = random_precision();
    const int64_t rows = 2 + 24 / how.form.block;
    use_some_tile(rows * how.form.block);
    const sparse_view S = new_sparse(types.result, new_pattern(scattered(rows, rows + 1, 2), how));
    check_sddmm(sparse_viewed(S, number ? random_orientation() : PLAIN, FULL), types.inputs, number ? 7 : 32,
                number ? ANY_WAY : BY_ROWS, 1);
}

START_TEST(sddmm_into_blocks_of_every_size)
{
    run_cases(32, 8, check_block);
}
END_TEST

static void check_extreme(int64_t number)
{
    const extreme which = (extreme)pick(&number, EXTREME_COUNT);
    const precision types = precisions[number];
    const bool is_long = which == ONE_HUGE_ROW || which >= SIXTEEN_WINDOWS;
    assert_ok(tg_set(context, "analysis", one_in(4) ? "quick" : NULL));
    const sparse_view S = new_extreme(types.result, which, one_in(2) ? PLAIN : random_orientation());
    use_some_tile(S.rows > S.cols ? S.rows : S.cols);
    const int64_t inner = is_long ? 1 + random_below(4) : one_in(2) ? 32 : 7;
    check_sddmm(S, types.inputs, inner, one_in(3) ? ANY_WAY : BY_ROWS, -1);
}

START_TEST(sddmm_at_the_limits_of_chunks_and_windows)
{
    run_cases((int64_t)EXTREME_COUNT * COUNT(precisions), 14, check_extreme);
}
END_TEST

static void check_batch(int64_t number)
{
    const int64_t count = 2 + random_below(LARGEST_BATCH - 1), inner = inner_sizes[1 + random_below(7)];
    const int64_t of_a = pick(&number, 2) ? count : 1, of_b = pick(&number, 2) ? count : 1;
    const precision types = precisions[pick(&number, COUNT(precisions))];
    use_some_tile(45);
    const sparse_view first = small_matrix(TG_FLOAT, number ? random_encoding() : random_encoding_of(TG_CSR));
    const sparse_view members = new_sparse_like(first, types.result, count);
    const sparse_view S = sparse_viewed(members, number ? random_orientation() : PLAIN, FULL);
    const batch A = new_batch(types.inputs, S.rows, inner, of_a), B = new_batch(types.inputs, inner, S.cols, of_b);
    const tg_scalar alpha = random_nonzero_factor(types.result), beta = random_factor(types.result);
    dense a[LARGEST_BATCH], b[LARGEST_BATCH];
    for (int64_t m = 0; m < count; m++) {
        a[m] = m < of_a ? fill_randomly(A.members[m]) : a[0];
        b[m] = m < of_b ? fill_randomly(B.members[m]) : b[0];
    }
    if (beta != 0)
        fill_entries_randomly(S);
    const estimate expected = sampled_estimate(alpha, a, b, beta, S);
    assert_ok(tg_sddmm(context, alpha, use_batch(A), use_batch(B), beta, use_sparse(S)));
    assert_within(sparse_result_of(S), expected);
    assert_untouched(A.members[0]);
    assert_untouched(B.members[0]);
}

START_TEST(sddmm_in_batches)
{
    run_cases((int64_t)4 * COUNT(precisions) * 2, 5, check_batch);
}
END_TEST

START_TEST(an_inner_dimension_of_zero_scales_the_values)
{
    const sparse_view S = new_sparse(TG_DOUBLE, new_pattern(banded(5, 0), encoding_of(TG_CSR, 0, 0)));
    const view A = new_matrix(TG_DOUBLE, 5, 0), B = new_matrix(TG_DOUBLE, 0, 5);
    fill_entries(S, constant(5, 1, 1));
    assert_ok(tg_sddmm(context, 1, use(A), use(B), 0.2, use_sparse(S)));
    assert_equal(sparse_result_of(S), constant(5, 1, 0.2));
}
END_TEST

/* Narrow sums would stop growing at 2048, or at 256. */
START_TEST(narrow_inputs_are_summed_in_float)
{
    enum { INNER = 4096 + 64 };
    const precision types = precisions[TYPE_COUNT + _i];
    const sparse_view S = new_sparse(types.result, new_pattern(banded(2, 1), encoding_of(TG_CSR, 0, 0)));
    const view A = new_operand(types.inputs, 2, INNER, BY_ROWS), B = new_operand(types.inputs, INNER, 2, BY_COLUMNS);
    const dense a = constant(2, INNER, 1);
    AT(a, 0, 0) = AT(a, 1, 0) = 4096;
    AT(a, 0, INNER - 1) = AT(a, 1, INNER - 1) = -4096;
    fill(A, a);
    fill(B, constant(INNER, 2, 1));
    assert_ok(tg_sddmm(context, 1, use(A), use(B), 0, use_sparse(S)));
    assert_equal(sparse_result_of(S), rounded_to(types.result, constant(4, 1, INNER - 2)));
}
END_TEST

/* ---- Softmax ---- */

static const tg_type real_types[] = {TG_FLOAT, TG_DOUBLE, TG_HALF, TG_BFLOAT16};

/* The exponentials of all but the first overflow or vanish. */
static const struct {
    double middle, spread;
} ranges[] = {{0, 3}, {0, 60000}, {1000, 8}, {-1000, 8}};

/* On a grid, the rows of a transposed view lie on several ranks, which is refused. */
static orientation transposed_if(bool is_wanted)
{
    return is_wanted && !test_grid ? TRANSPOSED : PLAIN;
}

static void check_softmax(sparse_view S, int range)
{
    note("range %d", range);
    const dense scores = random_dense(TG_DOUBLE, S.of->image.rows, S.of->image.cols);
    FOR_EACH_ELEMENT (scores, e, m)
        AT(scores, e, m) = ranges[range].middle + ranges[range].spread * AT(scores, e, m);
    fill_entries(S, scores);
    const estimate expected = softmax_estimate(S);
    assert_ok(tg_softmax(context, use_sparse(S)));
    assert_within(sparse_result_of(S), expected);
}

static void check_small_softmax(int64_t number)
{
    const tg_type type = real_types[pick(&number, COUNT(real_types))];
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    const orientation how = transposed_if(pick(&number, 2));
    const int range = pick(&number, COUNT(ranges));
    use_some_tile(45);
    sparse_view S = small_matrix(type, form);
    S = number ? new_sparse_like(S, type, 2 + random_below(2)) : S;
    check_softmax(sparse_viewed(S, how, one_in(3) ? (part)random_below(TRIANGLE_COUNT) : FULL), range);
}

START_TEST(softmax_of_every_view_and_of_batches)
{
    run_cases((int64_t)COUNT(real_types) * FORMAT_COUNT * 2 * COUNT(ranges) * 2, 12, check_small_softmax);
}
END_TEST

static void check_extreme_softmax(int64_t number)
{
    const extreme which = (extreme)pick(&number, SIXTEEN_WINDOWS);
    const tg_type type = real_types[pick(&number, COUNT(real_types))];
    const sparse_view S = new_extreme(type, which, transposed_if(number));
    use_some_tile(S.rows);
    check_softmax(S, (int)random_below(COUNT(ranges)));
}

START_TEST(softmax_of_empty_and_huge_rows)
{
    run_cases((int64_t)SIXTEEN_WINDOWS * COUNT(real_types) * 2, 8, check_extreme_softmax);
}
END_TEST

/* Attention masks an entry so. Whole chunks of the long row are masked. */
static void check_masked(int64_t number)
{
    outline o = with_diagonal(scattered(6, 5000, 60));
    add_row(&o, 3, o.cols, o.cols);
    const sparse_view S = new_sparse(real_types[number], new_pattern(o, random_scalar_encoding()));
    FOR_EACH_ENTRY (S, e, at)
        set_entry(S, e, 0, at.col > 500 || (at.col != at.row && one_in(2)) ? -INFINITY : random_scalar(TG_DOUBLE));
    const estimate expected = softmax_estimate(S);
    assert_ok(tg_softmax(context, use_sparse(S)));
    assert_within(sparse_result_of(S), expected);
}

START_TEST(softmax_makes_zero_of_minus_infinity)
{
    run_cases(COUNT(real_types), 4, check_masked);
}
END_TEST

static void check_empty_shapes(int64_t number)
{
    static const int64_t shapes[][3] = {{0, 0, 0}, {0, 5, 0}, {5, 0, 0}, {6, 4, 0}, {1, 1, 1}};
    for (int s = 0; s < COUNT(shapes); s++) {
        const outline o = scattered(shapes[s][0], shapes[s][1], shapes[s][2]);
        const sparse_view S = new_sparse(TG_FLOAT, new_pattern(o, random_encoding_of((tg_sparse_format)number)));
        check_sddmm(S, TG_FLOAT, 3, ANY_WAY, 1);
        take_back(S);
        check_softmax(S, 0);
        clean_up();
    }
}

START_TEST(no_rows_no_columns_or_no_entries)
{
    run_cases(FORMAT_COUNT, 3, check_empty_shapes);
}
END_TEST

Suite *sparse_sampled_suite(void)
{
    Suite *suite = suite_create("sparse_sampled");
    add_test(suite, an_inner_dimension_of_zero_scales_the_values);
    add_test(suite, sddmm_in_every_precision_and_inner_size);
    add_test(suite, sddmm_into_every_view);
    add_test(suite, sddmm_into_blocks_of_every_size);
    add_test(suite, sddmm_at_the_limits_of_chunks_and_windows);
    add_test(suite, sddmm_in_batches);
    if (!this_launch)
        add_loop_test(suite, narrow_inputs_are_summed_in_float, COUNT(precisions) - TYPE_COUNT);
    add_test(suite, softmax_of_every_view_and_of_batches);
    add_test(suite, softmax_of_empty_and_huge_rows);
    add_test(suite, softmax_makes_zero_of_minus_infinity);
    add_test(suite, no_rows_no_columns_or_no_entries);
    return suite;
}

/* tg_spmv and tg_spmm */
#include "tests/sparse/sparse_trials.h"

static const int64_t widths[] = {1, 2, 3, 4, 5, 8, 16, 32, 33, 64, 128, 130, 300};

typedef enum { ALL_APART, Z_IS_Y, WITHOUT_Y, Z_IS_X, ALL_THE_SAME, SHARING_COUNT } sharing;

typedef struct {
    int64_t width;
    operand_style style;
    sharing sharing;
    tg_scalar alpha, beta;
    bool is_exact; /* for long sums, whose bound would hide a lost term */
} product_call;

static product_call random_call(sparse_view S, int64_t width)
{
    product_call call = {width, one_in(3) ? BY_ROWS : ANY_WAY};
    call.sharing = (sharing)random_below(S.rows == S.cols ? SHARING_COUNT : Z_IS_X);
    call.alpha = random_nonzero_factor(S.of->type);
    call.beta = random_factor(S.of->type);
    return call;
}

static void check_product(sparse_view S, product_call call)
{
    const tg_type type = S.of->type;
    const tg_scalar alpha = call.alpha, beta = call.sharing == WITHOUT_Y ? 0 : call.beta;
    dense (*const numbers)(tg_type, int64_t, int64_t) = call.is_exact ? whole_numbers : random_dense;
    note("sharing %d, alpha %g, beta %g", call.sharing, creal(alpha), creal(beta));
    const view X = new_operand(type, S.cols, call.width, call.style);
    const view Z = call.sharing >= Z_IS_X ? X : new_operand(type, S.rows, call.width, call.style);
    const bool is_y_apart = call.sharing == ALL_APART || call.sharing == Z_IS_X;
    const view Y = is_y_apart ? new_operand(type, S.rows, call.width, call.style) : Z;
    if (alpha != 0) {
        fill_entries(S, numbers(type, S.of->image.rows, 1));
        fill(X, numbers(type, X.rows, X.cols));
    }
    if (beta != 0)
        fill(Y, numbers(type, Y.rows, Y.cols));
    const estimate expected = product_estimate(alpha, S, 0, seen(X), beta, seen(Y));

    const bool is_spmv = call.width == 1 && !one_in(4);
    assert_ok((is_spmv ? tg_spmv : tg_spmm)(context, alpha, use_sparse(S), use(X), beta,
                                            call.sharing == WITHOUT_Y ? TG_NONE : use(Y), use(Z)));
    assert_within(result_of(Z), call.is_exact ? exactly(expected.value) : expected);
    if (X.of != Z.of)
        assert_untouched(X);
    if (is_y_apart)
        assert_untouched(Y);
    assert_sparse_untouched(S);
}

/* Square, tall or wide, and a few dozen rows. */
static sparse_view small_matrix(tg_type type, encoding how)
{
    const int64_t grain = grain_of(how), rows = (20 + random_below(25)) / grain;
    const int64_t cols = one_in(2) ? rows : (20 + random_below(25)) / grain;
    use_some_tile(45);
    return new_sparse(type, new_pattern(scattered(rows, cols, 9), how));
}

static int64_t narrow_width(void)
{
    return one_in(2) ? 1 : 2 + random_below(7);
}

static void check_encoding(int64_t number)
{
    const tg_sparse_format format = (tg_sparse_format)pick(&number, FORMAT_COUNT);
    const int indexing = pick(&number, INDEXING_COUNT), disorder = pick(&number, DISORDER_COUNT);
    sparse_view S = small_matrix((tg_type)number, encoding_of(format, indexing, disorder));
    S = sparse_viewed(S, random_orientation(), FULL);
    check_product(S, random_call(S, narrow_width()));
}

START_TEST(every_encoding)
{
    run_cases((int64_t)FORMAT_COUNT * INDEXING_COUNT * DISORDER_COUNT * TYPE_COUNT, 12, check_encoding);
}
END_TEST

static void check_view(int64_t number)
{
    const orientation how = (orientation)pick(&number, ORIENTATION_COUNT);
    const part which = (part)pick(&number, PART_COUNT);
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    const bool is_vector = pick(&number, 2);
    const sparse_view S = sparse_viewed(small_matrix((tg_type)(number * 2 + random_below(2)), form), how, which);
    check_product(S, random_call(S, is_vector ? 1 : 2 + random_below(34)));
}

START_TEST(every_view)
{
    run_cases((int64_t)ORIENTATION_COUNT * PART_COUNT * FORMAT_COUNT * 4, 10, check_view);
}
END_TEST

static void check_width(int64_t number)
{
    const int64_t width = widths[pick(&number, COUNT(widths))];
    const operand_style style = (operand_style)pick(&number, STYLE_COUNT);
    const tg_type type = (tg_type)pick(&number, TYPE_COUNT);
    assert_ok(tg_set(context, "analysis", number ? "quick" : "thorough"));
    outline o = scattered(37, 150, 40);
    add_row(&o, random_below(o.rows), 140, o.cols);
    use_some_tile(width > o.cols ? width : o.cols);
    const sparse_view S = sparse_viewed(new_sparse(type, new_pattern(o, random_scalar_encoding())),
                                        one_in(2) ? PLAIN : random_orientation(), FULL);
    product_call call = random_call(S, width);
    call.style = style;
    check_product(S, call);
}

START_TEST(every_width)
{
    run_cases((int64_t)COUNT(widths) * STYLE_COUNT * TYPE_COUNT * 2, 16, check_width);
}
END_TEST

static void check_sharing(int64_t number)
{
    const tg_type type = random_type();
    use_some_tile(30);
    sparse_view S = new_sparse(type, new_pattern(scattered(30, 30, 8), random_scalar_encoding()));
    S = sparse_viewed(S, random_orientation(), one_in(2) ? FULL : (part)random_below(PART_COUNT));
    product_call call = {.sharing = (sharing)pick(&number, SHARING_COUNT)};
    call.alpha = pick(&number, 2) ? random_nonzero_factor(type) : 0;
    call.beta = pick(&number, 2) ? random_nonzero_factor(type) : 0;
    call.style = (operand_style)pick(&number, STYLE_COUNT);
    call.width = number ? 8 : 1;
    check_product(S, call);
}

START_TEST(shared_operands_and_factors_of_zero)
{
    run_cases((int64_t)SHARING_COUNT * 4 * STYLE_COUNT * 2, 4, check_sharing);
}
END_TEST

static const int64_t blocks[] = {2, 3, 4, 5, 7, 8, 16, 17, 32, 33, 64, 127, 128};

static void check_block(int64_t number)
{
    encoding how = random_encoding_of(TG_BSR);
    how.form.block = blocks[pick(&number, COUNT(blocks))];
    how.form.blocks_by_columns = pick(&number, 2);
    const int64_t rows = 2 + 24 / how.form.block;
    use_some_tile(rows * how.form.block);
    sparse_view S = new_sparse(random_type(), new_pattern(scattered(rows, rows + random_below(2), 2), how));
    S = sparse_viewed(S, pick(&number, 2) ? PLAIN : ADJOINT, one_in(4) ? (part)random_below(PART_COUNT) : FULL);
    check_product(S, random_call(S, number ? 2 + random_below(7) : 1));
}

START_TEST(blocks_of_every_size)
{
    run_cases((int64_t)COUNT(blocks) * 8, 12, check_block);
}
END_TEST

static void check_extreme(int64_t number)
{
    const extreme which = (extreme)pick(&number, EXTREME_COUNT);
    const tg_type type = (tg_type)pick(&number, TYPE_COUNT);
    const bool is_long = which == ONE_HUGE_ROW || which >= SIXTEEN_WINDOWS;
    const int64_t choices[] = {1, 1, is_long ? 2 : 5, is_long ? 4 : 32}, width = choices[number];
    const bool is_quick = which < SIXTEEN_WINDOWS && one_in(3);
    note("%s", is_quick ? "quick" : "thorough");
    assert_ok(tg_set(context, "analysis", is_quick ? "quick" : NULL));
    const sparse_view S = new_extreme(type, which, number == 0 ? PLAIN : random_orientation());
    if (number > 0)
        use_some_tile(S.rows > S.cols ? S.rows : S.cols);
    product_call call = random_call(S, width);
    call.is_exact = true;
    check_product(S, call);
}

START_TEST(limits_of_chunks_and_windows)
{
    run_cases((int64_t)EXTREME_COUNT * TYPE_COUNT * 4, 16, check_extreme);
}
END_TEST

/* A row that is split over chunks, in more columns than one pass takes. */
static void check_long_and_wide(int64_t number)
{
    outline o = scattered(9, 2300, 200);
    add_row(&o, random_below(o.rows), 2200, o.cols);
    const sparse_view S = new_sparse((tg_type)pick(&number, TYPE_COUNT), new_pattern(o, random_scalar_encoding()));
    product_call call = random_call(S, (const int64_t[]){33, 128, 130}[number]);
    call.style = BY_ROWS;
    call.is_exact = true;
    check_product(S, call);
}

START_TEST(long_rows_times_many_columns)
{
    run_cases((int64_t)TYPE_COUNT * 3, 12, check_long_and_wide);
}
END_TEST

static void check_empty_shapes(int64_t number)
{
    static const int64_t shapes[][4] = {{0, 0, 0, 1}, {0, 5, 0, 3}, {5, 0, 0, 1}, {5, 0, 0, 3}, {6, 6, 0, 1},
                                        {4, 7, 0, 4}, {5, 5, 3, 0}, {1, 1, 1, 1}, {1, 9, 9, 2}, {9, 1, 1, 1}};
    const tg_sparse_format format = (tg_sparse_format)pick(&number, FORMAT_COUNT);
    for (int s = 0; s < COUNT(shapes); s++) {
        const int64_t *shape = shapes[s];
        use_some_tile(9);
        const sparse_pattern *p = new_pattern(scattered(shape[0], shape[1], shape[2]), random_encoding_of(format));
        const sparse_view S = sparse_viewed(new_sparse(random_type(), p), number % 2 ? TRANSPOSED : PLAIN,
                                            number / 2 ? (part)random_below(PART_COUNT) : FULL);
        check_product(S, random_call(S, shape[3]));
        clean_up();
    }
}

START_TEST(no_rows_no_columns_or_no_entries)
{
    run_cases((int64_t)FORMAT_COUNT * 4, 5, check_empty_shapes);
}
END_TEST

static void check_batch(int64_t number)
{
    const tg_type type = random_type();
    const int64_t count = 2 + random_below(LARGEST_BATCH - 1), width = widths[random_below(9)];
    sparse_view S = small_matrix(type, random_encoding());
    S = sparse_viewed(pick(&number, 2) ? new_sparse_like(S, type, count) : S, random_orientation(), FULL);
    const batch X = new_batch(type, S.cols, width, pick(&number, 2) ? count : 1);
    const batch Z = new_batch(type, S.rows, width, count);
    const int y_kind = pick(&number, 4); /* left out, Z itself, shared, or a batch */
    const batch Y = y_kind < 2 ? Z : new_batch(type, S.rows, width, y_kind == 2 ? 1 : count);
    const tg_scalar alpha = random_nonzero_factor(type), beta = y_kind ? random_nonzero_factor(type) : 0;
    fill_entries_randomly(S);
    for (int64_t b = 0; b < count; b++) {
        fill_randomly(X.members[b]);
        fill_if_read(Y.members[b], beta);
    }
    estimate expected[LARGEST_BATCH];
    for (int64_t b = 0; b < count; b++)
        expected[b] = product_estimate(alpha, S, b % S.of->image.cols, seen(X.members[b]), beta, seen(Y.members[b]));

    assert_ok(
        tg_spmm(context, alpha, use_sparse(S), use_batch(X), beta, y_kind ? use_batch(Y) : TG_NONE, use_batch(Z)));
    for (int64_t b = 0; b < count; b++) {
        accept_changes(Z.members[b], TG_OK);
        assert_within(seen(Z.members[b]), expected[b]);
    }
    assert_untouched(Z.members[0]);
    assert_untouched(X.members[0]);
    assert_untouched(Y.members[0]);
    assert_sparse_untouched(S);
}

START_TEST(batches)
{
    run_cases(64, 5, check_batch);
}
END_TEST

/* Only the rows that have an entry in its column may take it up. */
static void check_nan(int64_t number)
{
    const sparse_view S = sparse_viewed(small_matrix(random_type(), random_encoding()), random_orientation(),
                                        (part)pick(&number, PART_COUNT));
    const int64_t width = number % 2 ? 8 : 1, spoiled = number / 2 ? S.cols - 1 : 0;
    const view X = new_operand(S.of->type, S.cols, width, BY_ROWS), Z = new_operand(S.of->type, S.rows, width, BY_ROWS);
    fill_entries_randomly(S);
    const dense x = fill_randomly(X);
    const estimate expected = product_estimate(1, S, 0, x, 0, x);
    AT(x, spoiled, 0) = NAN;
    fill(X, x);
    const dense reached = product_estimate(1, S, 0, x, 0, x).value;
    assert_ok(tg_spmm(context, 1, use_sparse(S), use(X), 0, TG_NONE, use(Z)));
    const dense z = result_of(Z);
    for (int64_t i = 0; i < z.rows; i++)
        if (isnan(creal(AT(reached, i, 0)))) {
            ck_assert(isnan(creal(AT(z, i, 0))));
            AT(z, i, 0) = AT(expected.value, i, 0);
        }
    assert_within(z, expected);
}

START_TEST(a_nan_in_x_reaches_only_the_rows_that_use_it)
{
    run_cases((int64_t)PART_COUNT * 4, 4, check_nan);
}
END_TEST

START_TEST(one_by_one)
{
    const sparse_view S = new_sparse(TG_FLOAT, new_pattern(banded(1, 0), encoding_of(TG_CSR, 0, 0)));
    const view B = new_holding(TG_FLOAT, constant(1, 1, 1)), C = new_holding(TG_FLOAT, constant(1, 1, 1));
    set_entry(S, 0, 0, 1);
    assert_ok(tg_spmm(context, 1, use_sparse(S), use(B), 2, use(C), C.handle));
    assert_equal(result_of(C), constant(1, 1, 3));
}
END_TEST

Suite *sparse_products_suite(void)
{
    Suite *suite = suite_create("sparse_products");
    add_test(suite, one_by_one);
    add_test(suite, every_encoding);
    add_test(suite, every_view);
    add_test(suite, every_width);
    add_test(suite, shared_operands_and_factors_of_zero);
    add_test(suite, blocks_of_every_size);
    add_test(suite, limits_of_chunks_and_windows);
    add_test(suite, long_rows_times_many_columns);
    add_test(suite, no_rows_no_columns_or_no_entries);
    add_test(suite, batches);
    add_test(suite, a_nan_in_x_reaches_only_the_rows_that_use_it);
    return suite;
}

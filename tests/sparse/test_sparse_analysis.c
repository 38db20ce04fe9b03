/* An analysis is made once and kept, and results repeat. */
#include "tests/sparse/sparse_trials.h"

#include <string.h>

static _Atomic int analyses;

static void count_analysis(tg_log_kind kind, const char *message, void *unused)
{
    (void)unused;
    analyses += kind == TG_LOG_DECISIONS && strstr(message, "analyzed");
}

static void start_counting(void)
{
    analyses = 0;
    listen_to_log("decisions", count_analysis, NULL);
}

static sparse_view new_square(tg_type type, encoding form)
{
    const int64_t n = 36 / grain_of(form);
    use_some_tile(36);
    const sparse_view S = new_sparse(type, new_pattern(with_diagonal(scattered(n, n, 7)), form));
    fill_dominantly(S);
    return S;
}

static void assert_all_uses_work(sparse_view S)
{
    const sparse_view turned = sparse_oriented(S, ADJOINT);
    assert_multiplies_by(S, 1);
    assert_multiplies_by(turned, 1);
    assert_multiplies_by(turned, 3);
    assert_solves_with(sparse_part(S, LOWER), 1);
    assert_solves_with(sparse_part(turned, LOWER), 2);
}

static void check_new_values(int64_t number)
{
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    assert_ok(tg_set(context, "analysis", number % 2 ? "quick" : NULL));
    start_counting();
    const sparse_view S = new_square(random_type(), form);
    assert_all_uses_work(S);
    const int at_first = analyses;
    ck_assert_int_gt(sum_over_ranks(at_first), 0);

    note("values from the caller");
    take_back(S);
    fill_dominantly(S);
    assert_all_uses_work(S);

    note("other values on the pattern");
    const sparse_view T = new_sparse_like(S, S.of->type, 1);
    fill_dominantly(T);
    assert_all_uses_work(T);

    note("values from a routine");
    assert_ok(tg_copy(context, T.handle, S.handle));
    fill_entries(S, entries_seen(T));
    assert_all_uses_work(S);
    ck_assert_int_eq(analyses, at_first);
}

START_TEST(new_values_need_no_new_analysis)
{
    run_cases((int64_t)FORMAT_COUNT * 6, 10, check_new_values);
}
END_TEST

static void check_new_diagonal(int64_t number)
{
    encoding form = random_encoding_of((tg_sparse_format)number);
    form.has_duplicates = false;
    start_counting();
    const sparse_view S = new_square(random_type(), form);
    const view d = new_matrix(S.of->type, S.rows, 1);
    assert_ok(tg_copy(context, tg_diagonal(use_sparse(S)), use(d)));
    assert_ok(tg_copy(context, d.handle, tg_diagonal(S.handle)));
    assert_all_uses_work(S);
    const int at_first = analyses;
    assert_ok(tg_add(context, 0, d.handle, -2, d.handle));
    assert_ok(tg_copy(context, d.handle, tg_diagonal(S.handle)));
    FOR_EACH_ENTRY (S, e, at)
        if (at.row == at.col)
            set_entry(S, e, 0, -2 * entry_of(S, e, 0));
    assert_all_uses_work(S);
    ck_assert_int_eq(analyses, at_first);
}

START_TEST(a_new_diagonal_needs_no_new_analysis)
{
    run_cases(FORMAT_COUNT, 5, check_new_diagonal);
}
END_TEST

static void check_early_analysis(int64_t number)
{
    const tg_sparse_use purpose = (tg_sparse_use)pick(&number, TG_FOR_SDDMM + 1);
    const encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    start_counting();
    const sparse_view S = sparse_viewed(new_square(random_type(), form), number ? TRANSPOSED : PLAIN,
                                        purpose == TG_FOR_SPSM ? (part)random_below(TRIANGLE_COUNT) : FULL);
    assert_ok(tg_analyze(context, purpose, use_sparse(S)));
    assert_ok(tg_wait(context));
    const int at_first = analyses;
    ck_assert_int_gt(sum_over_ranks(at_first), 0);
    assert_ok(tg_analyze(context, purpose, S.handle));
    if (purpose == TG_FOR_SPSM)
        assert_solves_with(S, 2);
    else if (purpose == TG_FOR_SDDMM)
        assert_samples_into(S, 5);
    else
        assert_multiplies_by(S, purpose == TG_FOR_SPMV ? 1 : 4);
    ck_assert_int_eq(analyses, at_first);
}

START_TEST(an_early_analysis_serves_the_first_call)
{
    run_cases((int64_t)(TG_FOR_SDDMM + 1) * FORMAT_COUNT * 2, 5, check_early_analysis);
}
END_TEST

static void check_changing_options(int64_t number)
{
    const sparse_view S = new_square(random_type(), random_encoding_of((tg_sparse_format)number));
    for (const char *const *depth = STRINGS("quick", "thorough", "quick"); *depth; depth++) {
        assert_ok(tg_set(context, "analysis", *depth));
        use_some_tile(S.rows);
        assert_all_uses_work(S);
    }
}

START_TEST(options_may_change_between_calls)
{
    run_cases(FORMAT_COUNT, 5, check_changing_options);
}
END_TEST

START_TEST(the_option_takes_two_values)
{
    ck_assert_str_eq(tg_get(context, "analysis"), "thorough");
    assert_status(tg_set(context, "analysis", "careless"), TG_INVALID_ARGUMENT);
    assert_ok(tg_set(context, "analysis", "quick"));
    ck_assert_str_eq(tg_get(context, "analysis"), "quick");
}
END_TEST

static void check_heir(int64_t number)
{
    const sparse_view S = new_square(TG_DOUBLE, random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT)));
    const sparse_view T = new_sparse_like(S, random_type(), 1), turned = sparse_oriented(S, TRANSPOSED);
    const view X = new_matrix(TG_DOUBLE, S.rows, 2);
    const dense x = fill_randomly(X);
    if (number)
        assert_ok(tg_spmm(context, 1, use_sparse(turned), use(X), 0, TG_NONE, X.handle));
    assert_ok(tg_free(&S.of->handle));
    assert_ok(tg_free(&S.of->staging));
    assert_within(result_of(X), number ? product_estimate(1, turned, 0, x, 0, x) : exactly(x));
    fill_dominantly(T);
    assert_all_uses_work(T);
}

START_TEST(a_pattern_outlives_its_first_matrix)
{
    run_cases((int64_t)FORMAT_COUNT * 2, 5, check_heir);
}
END_TEST

/* ---- Repeats ---- */

typedef enum { PRODUCT, SOLVE, ATTENTION, WORK_COUNT } work;

static dense result_of_work(work kind, sparse_view S, tg_matrix T, view X, view Z)
{
    if (kind == SOLVE) {
        assert_ok(tg_spsm(context, 1, tg_lower(use_sparse(S)), use(X), use(Z)));
    } else if (kind == PRODUCT) {
        assert_ok(tg_spmm(context, 1, use_sparse(S), use(X), 0, TG_NONE, use(Z)));
    } else {
        assert_ok(tg_sddmm(context, 1, use(X), tg_transpose(X.handle), 0, T));
        assert_ok(tg_softmax(context, T));
        assert_ok(tg_spmm(context, 1, T, X.handle, 0, TG_NONE, use(Z)));
    }
    return result_of(Z);
}

static void check_repeats(int64_t number)
{
    enum { N = 4300, REPEATS = 3 };
    const work kind = (work)pick(&number, WORK_COUNT);
    const orientation how = pick(&number, 2) && !(kind == ATTENTION && test_grid) ? TRANSPOSED : PLAIN;
    const int64_t width = pick(&number, 2) ? 4 : 1;
    const tg_type type = number ? TG_DOUBLE : TG_FLOAT;
    outline o = with_diagonal(scattered(N, N, 6));
    add_row(&o, N - 1, N, N);
    for (int64_t i = 0; i < N; i++)
        add_position(&o, i, N - 1);
    use_some_tile(N);
    const sparse_view S = sparse_viewed(new_sparse(type, new_pattern(o, random_scalar_encoding())), how, FULL);
    const tg_matrix T = use_sparse(sparse_oriented(new_sparse_like(S, type, 1), how));
    const view X = new_operand(type, N, width, BY_ROWS), Z = new_operand(type, N, width, BY_ROWS);
    fill_dominantly(S);
    fill_randomly(X);
    const dense first = result_of_work(kind, S, T, X, Z);
    for (int r = 0; r < REPEATS; r++) {
        assert_ok(tg_laset(context, NAN, NAN, Z.handle));
        assert_within(result_of_work(kind, S, T, X, Z), exactly(first));
    }
}

START_TEST(results_repeat_bit_for_bit)
{
    run_cases((int64_t)WORK_COUNT * 8, 8, check_repeats);
}
END_TEST

Suite *sparse_analysis_suite(void)
{
    Suite *suite = suite_create("sparse_analysis");
    add_test(suite, new_values_need_no_new_analysis);
    add_test(suite, a_new_diagonal_needs_no_new_analysis);
    add_test(suite, an_early_analysis_serves_the_first_call);
    add_test(suite, options_may_change_between_calls);
    add_test(suite, the_option_takes_two_values);
    add_test(suite, a_pattern_outlives_its_first_matrix);
    if (current_placement()->workers != CORES_AND_GPUS)
        add_test(suite, results_repeat_bit_for_bit);
    return suite;
}

/* Long chains of small calls on vectors, whose tasks go together. All values are whole numbers, so results are exact.
 */
#include "tests/support/problems.h"

enum { LENGTH = 5, STEPS = 2000 };

static tg_matrix filled(int64_t rows, double value)
{
    return use(new_holding(TG_DOUBLE, constant(rows, 1, value)));
}

static double element_of(tg_matrix A, int64_t row)
{
    tg_scalar value = NAN;
    assert_ok(tg_element(A, row, 0, &value));
    return creal(value);
}

/* Each step has a matrix of its own, which it frees while its tasks wait. */
static void count_up(void)
{
    const tg_matrix x = filled(LENGTH, 0), ones = filled(LENGTH, 1), sums = filled(STEPS, -1);
    for (int step = 0; step < STEPS; step++) {
        tg_matrix copy = {0};
        assert_ok(tg_add(context, 1, ones, 1, x));
        if (one_in(50))
            assert_ok(tg_clone(context, &copy, x));
        assert_ok(tg_dot(context, copy.storage ? copy : x, ones, tg_block(sums, step, 0, 1, 1)));
        assert_ok(tg_free(&copy));
    }
    for (int step = 0; step < STEPS; step += 1 + (int)random_below(20))
        ck_assert_double_eq(element_of(sums, step), LENGTH * (step + 1));
}

START_TEST(each_call_sees_the_one_before)
{
    count_up();
}
END_TEST

START_TEST(a_chain_runs_in_a_narrow_window)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("STARPU_LIMIT_MAX_SUBMITTED_TASKS=2"));
    count_up();
}
END_TEST

START_TEST(a_failure_within_a_chain_marks_only_its_own_result)
{
    static const int32_t offsets[] = {0, 1, 1}, columns[] = {0};
    static double pivot = 1;
    const tg_pattern pattern = {TG_CSR, TG_INT32, .entries = 1, .offsets = offsets, .col_indices = columns};
    const tg_matrix x = filled(2, 0), ones = filled(2, 1), solved = filled(2, 0), failed = filled(2, 0);
    tg_matrix S;
    assert_ok(tg_wrap_sparse(context, &S, TG_DOUBLE, 2, 2, &pattern, &pivot));
    for (int step = 0; step < 200; step++) {
        assert_ok(tg_add(context, 1, ones, 1, x));
        assert_ok(tg_spsm(context, 1, tg_unit(tg_lower(S)), x, solved));
        if (step == 150)
            assert_ok(tg_spsm(context, 1, tg_lower(S), x, failed));
    }
    ck_assert_double_eq(element_of(solved, 1), 200);
    assert_error(tg_sync(failed), TG_SINGULAR, 2);
    assert_ok(tg_free(&S));
}
END_TEST

/* With one queue, since the gate holds a core and all that waits for that. */
START_TEST(a_chain_does_not_wait_for_what_only_a_later_call_needs)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_SCHEDULER=eager", "TEGULA_CORES=2", "TEGULA_GPUS=0"));
    const tg_matrix x = filled(LENGTH, 0), ones = filled(LENGTH, 1), sum = filled(LENGTH, 0);
    const tg_matrix held = use(new_in(HOST_MEMORY, TG_DOUBLE, LENGTH, 1));
    fill_behind_gate(context, held, 7);
    for (int step = 0; step < 100; step++)
        assert_ok(tg_add(context, 1, ones, 1, x));
    assert_ok(tg_scale(context, 1, held, x, 0, sum));
    assert_ok(tg_check(x));
    ck_assert(!tg_ready(sum));
    open_gate();
    ck_assert_double_eq(element_of(sum, 0), 700);
}
END_TEST

/* A GPU shares such columns among many blocks of threads. */
START_TEST(tall_columns_are_added_up_whole)
{
    static const int64_t heights[] = {10241, 70001, 2200003};
    const int64_t rows = heights[_i], cols = _i == 1 ? 3 : 1;
    dense A = constant(rows, cols, 0), B = constant(rows, cols, 2), dots = constant(cols, 1, 0);
    FOR_EACH_ELEMENT (A, i, j) {
        AT(A, i, j) = (double)(i == rows - 1 ? 200 : random_below(199) - 99);
        AT(dots, j, 0) += AT(A, i, j) * (2 + AT(A, i, j)) * 2;
    }
    const view left = new_holding(TG_DOUBLE, A), right = new_holding(TG_DOUBLE, B);
    const view result = new_matrix(TG_DOUBLE, cols, 1), norm = new_matrix(TG_DOUBLE, 1, 1);
    assert_ok(tg_add(context, 2, use(left), 2, use(right)));
    assert_ok(tg_dot(context, left.handle, right.handle, use(result)));
    assert_equal(result_of(result), dots);
    for (tg_norm_kind kind = TG_NORM_MAX; kind <= TG_NORM_FROBENIUS; kind++) {
        describe("%d rows, kind %d", (int)rows, (int)kind);
        assert_ok(tg_norm(context, kind, left.handle, use(norm)));
        assert_close(result_of(norm), constant(1, 1, norm_of(kind, A)), norm_of(kind, A),
                     kind == TG_NORM_FROBENIUS ? rows : 1, TG_DOUBLE);
    }
}
END_TEST

Suite *chains_suite(void)
{
    Suite *suite = suite_create("chains");
    add_test(suite, each_call_sees_the_one_before);
    add_test(suite, a_chain_runs_in_a_narrow_window);
    add_test(suite, a_failure_within_a_chain_marks_only_its_own_result);
    add_test(suite, a_chain_does_not_wait_for_what_only_a_later_call_needs);
    add_loop_test(suite, tall_columns_are_added_up_whole, 3);
    return suite;
}

/* Long pipelines and odd sizes must cost what they look like. */
#include "tests/promises/shortage.h"
#include "tests/support/problems.h"

#include <stdlib.h>
#include <unistd.h>

START_TEST(a_matrix_may_be_cut_anew_thousands_of_times_behind_one_task)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0", "STARPU_LIMIT_MAX_SUBMITTED_TASKS=1000000"));
    view A = new_padded(TG_DOUBLE, 16, 16, HOST_MEMORY, 0, 16);
    const tg_matrix whole = use(A), factored = tg_lower(tg_block(whole, 0, 0, 8, 8));
    use_tile(8);
    assert_ok(tg_laset(context, 0, 1, whole));
    fill_behind_gate(context, tg_block(whole, 8, 8, 8, 8), 0);
    for (int round = 0; round < 2000; round++) {
        use_tile(round % 2 ? 8 : 4);
        assert_ok(tg_potrf(context, factored));
    }
    open_gate();
    dense expected = constant(16, 16, 0);
    for (int i = 0; i < 8; i++)
        AT(expected, i, i) = 1;
    assert_equal(result_of(A), expected);
}
END_TEST

START_TEST(more_calls_than_may_be_pending_all_take_effect)
{
    enum { CALLS = 10000 };
    view one = new_holding(TG_DOUBLE, constant(1, 1, 1)), sum = new_holding(TG_DOUBLE, constant(1, 1, 0));
    const tg_matrix A = use(one), C = use(sum);
    for (int call = 0; call < CALLS; call++)
        assert_ok(tg_gemm(context, 1, A, A, 1, C));
    assert_equal(result_of(sum), constant(1, 1, CALLS));
}
END_TEST

START_TEST(a_large_matrix_like_a_tiny_one_gets_sensible_tiles)
{
    const tg_matrix tiny = use(new_holding(TG_DOUBLE, well_conditioned(TG_DOUBLE, 2)));
    tg_matrix large;
    use_tile(0);
    assert_ok(tg_potrf(context, tg_lower(tiny)));
    assert_ok(tg_create_like(context, &large, tiny, TG_DOUBLE, 600, 600));
    assert_ok(tg_laset(context, 1, 1, large));
    assert_ok(tg_free(&large));
    ck_assert_int_lt(tasks_so_far(), 200);
}
END_TEST

static void add_first_coordinates(const tg_tile *tile, const void *unused)
{
    (void)unused;
    FOR_EACH_ELEMENT (*tile, i, j)
        ((double *)tile->data)[i + j * tile->ld] =
            ((const double *)tile->by_row)[i] + ((const double *)tile->by_col)[j];
}

START_TEST(a_generators_input_is_gathered_once_for_each_strip)
{
    enum { TILE = 4, STRIPS = 10, N = TILE * STRIPS };
    use_tile(TILE);
    const tg_matrix points = tg_transpose(use(new_holding(TG_DOUBLE, constant(2, N, 1))));
    view K = new_padded(TG_DOUBLE, N, N, HOST_MEMORY, 0, N);
    const tg_generator generator = {.cpu = add_first_coordinates, .by_row = &points, .by_col = &points};
    assert_ok(tg_generate(context, &generator, use(K)));
    assert_equal(result_of(K), constant(N, N, 2));
    ck_assert_int_eq(tasks_so_far(), STRIPS * STRIPS + 2 * STRIPS);
}
END_TEST

START_TEST(more_tiles_than_memory_can_list_are_refused)
{
    double first = 7;
    tg_matrix A;
    use_tile(1);
    assert_ok(tg_wrap(context, &A, TG_DOUBLE, 1 << 20, 1 << 20, &first, 1 << 20));
    assert_status(tg_laset(context, 0, 0, A), TG_OUT_OF_MEMORY);
    assert_contains(tg_last_error()->message, "tiles of size 1 are too many");
    assert_ok(tg_free(&A));
    ck_assert(first == 7);
}
END_TEST

START_TEST(an_svd_without_room_leaves_its_matrix_alone)
{
    enum { N = 200, SQUARE_BYTES = sizeof(double) * N * N };
    use_tile(_i ? 48 : 0);
    tg_status status = TG_OUT_OF_MEMORY;
    int squares = 1;
    for (; status == TG_OUT_OF_MEMORY && squares < 40; squares++) {
        const view A = new_in(HOST_MEMORY, TG_DOUBLE, N + 1, N), U = new_in(HOST_MEMORY, TG_DOUBLE, N + 1, N);
        const view s = new_in(HOST_MEMORY, TG_DOUBLE, N, 1);
        const dense a = fill(A, scaled(8, random_dense(TG_DOUBLE, N + 1, N)));
        leave_only((int64_t)squares * SQUARE_BYTES);
        status = tg_gesvd(context, use(A), use(s), use(U), TG_NONE, TG_NONE);
        assert_ok(tg_wait(context));
        if (status)
            assert_equal(result_of(A), a);
        clean_up();
    }
    assert_ok(status);
    ck_assert_int_gt(squares, 4);
}
END_TEST

static _Atomic int callback_finished;

static void finish_slowly(tg_status status, void *unused)
{
    (void)unused;
    sleep_seconds(0.2);
    callback_finished = status == TG_OK;
}

static void insist_on_the_callback(void)
{
    if (!callback_finished)
        _exit(1);
}

START_TEST(exit_waits_for_callbacks)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0"));
    /* Registered before the library's own handler, so it runs after it. */
    ck_assert_int_eq(atexit(insist_on_the_callback), 0);
    tg_matrix A;
    assert_ok(tg_create(context, &A, TG_DOUBLE, 10, 10));
    assert_ok(tg_laset(context, 1, 1, A));
    assert_ok(tg_then(A, finish_slowly, NULL));
}
END_TEST

Suite *limits_suite(void)
{
    Suite *suite = suite_create("limits");
    add_test(suite, a_matrix_may_be_cut_anew_thousands_of_times_behind_one_task);
    add_test(suite, more_calls_than_may_be_pending_all_take_effect);
    add_test(suite, a_large_matrix_like_a_tiny_one_gets_sensible_tiles);
    add_test(suite, a_generators_input_is_gathered_once_for_each_strip);
    add_test(suite, more_tiles_than_memory_can_list_are_refused);
    add_loop_test(suite, an_svd_without_room_leaves_its_matrix_alone, 2);
    add_test(suite, exit_waits_for_callbacks);
    return suite;
}

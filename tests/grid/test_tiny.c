/* Problems with fewer elements than the grid has ranks, and others that are quick on many ranks. */
#include "tests/pipelines/pipeline.h"
#include "tests/polar/singular.h"
#include "tests/support/problems.h"
#include "tests/support/spread.h"

static void assert_solves(dense a, int64_t block, int64_t tile)
{
    use_tile(tile);
    spread_in_blocks(block);
    linear_system system = new_system(HOST_MEMORY, a.rows);
    system.a = hermitian_from(fill(system.A, a));
    assert_solved(system);

    view A = new_in(HOST_MEMORY, TG_DOUBLE, a.rows, a.rows), pivots = new_in(HOST_MEMORY, TG_INT32, a.rows, 1);
    view B = new_in(HOST_MEMORY, TG_DOUBLE, a.rows, 2);
    dense general = fill_randomly(A), b = fill_randomly(B);
    assert_ok(tg_getrf(context, use(A), use(pivots)));
    assert_ok(tg_getrs(context, TG_PLAIN, A.handle, pivots.handle, use(B)));
    assert_solution(TG_DOUBLE, general, result_of(B), b);

    view Z = new_in(HOST_MEMORY, TG_DOUBLE, a.rows, a.rows), w = new_in(HOST_MEMORY, TG_DOUBLE, a.rows, 1);
    fill(Z, a);
    assert_ok(tg_syevd(context, tg_lower(use(Z)), 0, use(w), Z.handle));
    assert_eigenpairs(TG_DOUBLE, a, 0, result_of(w), result_of(Z));

    assert_ok(tg_gesvd(context, use(new_holding(TG_DOUBLE, general)), use(w), use(Z), TG_NONE, TG_NONE));
    assert_svd(TG_DOUBLE, general, (dense_svd){result_of(Z), .s = result_of(w)});
}

START_TEST(ranks_that_own_nothing_succeed)
{
    dense two = constant(2, 2, 1);
    AT(two, 0, 0) = AT(two, 1, 1) = 2;
    assert_solves(two, 1, _i);
    assert_solves(two, 64, _i);
    assert_solves(constant(1, 1, 5), 1, _i);
    assert_solves(well_conditioned(TG_DOUBLE, 4), 1, _i);
}
END_TEST

START_TEST(ragged_blocks_in_either_order)
{
    use_tile(_i / 2 ? 10 : 0);
    spread_as((spread_choice){_i % 2 ? other_grid : test_grid, CYCLIC, {10, 10, 0, 0}});
    assert_solved(new_system(HOST_MEMORY, 39));

    view A = new_in(HOST_MEMORY, TG_DOUBLE, 39, 39), B = new_in(HOST_MEMORY, TG_DOUBLE, 39, 39);
    view w = new_in(HOST_MEMORY, TG_DOUBLE, 39, 1);
    dense a = fill(A, random_hermitian(TG_DOUBLE, 39, 1)), b = fill(B, well_conditioned(TG_DOUBLE, 39));
    assert_ok(tg_sygvd(context, TG_AX_BX, 0, tg_lower(use(A)), tg_lower(use(B)), 0, use(w), A.handle));
    assert_pencil_solved(TG_DOUBLE, TG_AX_BX, a, b, 1, 0, result_of(w), result_of(A));
}
END_TEST

START_TEST(a_tridiagonal_problem_with_a_ragged_block)
{
    spread_in_blocks(70);
    view d = new_in(HOST_MEMORY, TG_DOUBLE, 128, 1), e = new_in(HOST_MEMORY, TG_DOUBLE, 127, 1);
    view Z = new_in(HOST_MEMORY, TG_DOUBLE, 128, 128);
    fill(d, constant(128, 1, 2));
    fill(e, constant(127, 1, -1));
    assert_ok(tg_stedc(context, use(d), use(e), 0, d.handle, use(Z)));
    assert_eigenpairs(TG_DOUBLE, with_spectrum(LAPLACIAN, TG_DOUBLE, 128), 0, result_of(d), result_of(Z));
}
END_TEST

START_TEST(every_rank_gets_the_failure)
{
    spread_in_blocks(SMALL_TILE);
    assert_error(tg_sync(failing_at(context, 11).handle), TG_NOT_POSITIVE_DEFINITE, 11);
}
END_TEST

START_TEST(a_random_pipeline)
{
    assert_pipeline_works("tiny", 7);
}
END_TEST

START_TEST(a_shape_that_does_not_fit_is_refused_on_all)
{
    tg_grid *grid = NULL;
    const int rows = rank_count > 1 ? rank_count / 2 : 2;
    assert_error(tg_grid_create(context, &grid, MPI_COMM_WORLD, rows, 1, TG_ROW_ORDER), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, scratch_text("a %d x 1 grid takes %d rank", rows, rows));
    assert_contains(tg_last_error()->message, scratch_text(" %d", rank_count));
    ck_assert_ptr_null(grid);
}
END_TEST

Suite *tiny_suite(void)
{
    Suite *suite = suite_create("tiny");
    add_loop_test(suite, ranks_that_own_nothing_succeed, 2);
    add_loop_test(suite, ragged_blocks_in_either_order, 4);
    add_test(suite, a_tridiagonal_problem_with_a_ragged_block);
    add_test(suite, every_rank_gets_the_failure);
    add_test(suite, a_random_pipeline);
    add_test(suite, a_shape_that_does_not_fit_is_refused_on_all);
    return suite;
}

START_TEST(a_low_thread_level_is_refused)
{
    tg_grid *grid = NULL;
    assert_status(tg_grid_create(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER), TG_UNSUPPORTED);
    assert_contains(tg_last_error()->message, "level MPI_THREAD_FUNNELED");
    assert_contains(tg_last_error()->message, "for MPI_THREAD_MULTIPLE");
    assert_solver_works();
}
END_TEST

Suite *threads_suite(void)
{
    Suite *suite = suite_create("threads");
    add_test(suite, a_low_thread_level_is_refused);
    return suite;
}

/* Grids and their matrices: making them, sharing a node, and using them for long. */
#include "tests/promises/shortage.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/spread.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

/* The norm of the factor of `scale` times the identity, or -1. It asserts nothing, so any thread may call it. */
static double factor_identity(tg_grid *grid, double scale)
{
    tg_matrix A = {0}, norm = {0};
    double value = -1;
    const bool failed = tg_set(NULL, "tile", "3") || tg_create_distributed(NULL, &A, grid, TG_DOUBLE, 9, 9) ||
                        tg_wrap_replicated(NULL, &norm, grid, TG_DOUBLE, 1, 1, &value, 1) ||
                        tg_laset(NULL, 0, scale, A) || tg_potrf(NULL, tg_lower(A)) ||
                        tg_norm(NULL, TG_NORM_ONE, A, norm) || tg_sync(norm);
    return (tg_free(&A) | tg_free(&norm)) || failed ? -1 : value;
}

/* ---- Grids ---- */

START_TEST(ranks_are_placed_in_the_order_asked_for)
{
    const tg_grid_info *by_rows = tg_grid_describe(test_grid), *by_cols = tg_grid_describe(other_grid);
    ck_assert(by_rows->rank == own_rank && by_rows->row * by_rows->cols + by_rows->col == own_rank);
    ck_assert(by_cols->rank == own_rank && by_cols->col * by_cols->rows + by_cols->row == own_rank);
    const tg_grid_info *chosen = tg_grid_describe(scratch_grid(MPI_COMM_WORLD, 0, 0));
    ck_assert_int_eq(chosen->rows, rank_count >= 4 ? 2 : 1);
    ck_assert_int_eq(chosen->cols, rank_count / chosen->rows);
    ck_assert_int_eq(tg_grid_describe(scratch_grid(MPI_COMM_WORLD, 0, 1))->rows, rank_count);
}
END_TEST

START_TEST(an_idle_grid_uses_no_cpu_time)
{
    assert_idle_workers_rest();
}
END_TEST

START_TEST(disjoint_grids_work_side_by_side)
{
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, own_rank % 2, 0, &half);
    tg_grid *grid = scratch_grid(half, 0, 0);
    MPI_Comm_free(&half);
    for (int round = 0; round <= own_rank % 2; round++)
        ck_assert(factor_identity(grid, own_rank % 2 ? 4 : 9) == (own_rank % 2 ? 2 : 3));

    tg_matrix *on_half = scratch_matrix();
    assert_ok(tg_create_distributed(context, on_half, grid, TG_DOUBLE, 5, 5));
    assert_error(tg_copy(context, *on_half, use(new_matrix(TG_DOUBLE, 5, 5))), TG_UNSUPPORTED, -2);
}
END_TEST

START_TEST(copy_crosses_to_a_grid_of_the_same_processes_in_another_order)
{
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -own_rank, &reversed);
    tg_grid *grid = scratch_grid(reversed, 1, 0);
    MPI_Comm_free(&reversed);
    use_tile(SMALL_TILE);
    view A = new_holding(TG_DOUBLE, random_dense(TG_DOUBLE, 19, 23));
    spread_as((spread_choice){grid, CYCLIC, {3, 2 + 2 * _i, 0, 1}});
    view B = new_in(HOST_MEMORY, TG_DOUBLE, 19, 23);
    assert_ok(tg_copy(context, use(A), use(B)));
    assert_equal(result_of(B), seen(A));
}
END_TEST

static void *factor_often(void *grid)
{
    for (int round = 0; round < 10; round++)
        if (factor_identity(grid, 4) != 2)
            return NULL;
    return grid;
}

START_TEST(threads_drive_a_grid_each)
{
    pthread_t thread;
    void *theirs = NULL;
    ck_assert_int_eq(pthread_create(&thread, NULL, factor_often, other_grid), 0);
    const void *ours = factor_often(test_grid);
    pthread_join(thread, &theirs);
    ck_assert(ours && theirs);
}
END_TEST

START_TEST(the_callers_traffic_is_undisturbed)
{
    enum { STARPUS_TAG = 42 };
    int received = -1, arrived = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    ck_assert(factor_identity(scratch_grid(MPI_COMM_WORLD, 0, 0), 4) == 2);
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    ck_assert_int_eq(sum_over_ranks(arrived), 0);

    linear_system system = new_system(HOST_MEMORY, SMALL_ORDER);
    assert_ok(tg_norm(context, TG_NORM_MAX, use(system.A), use(new_matrix(TG_DOUBLE, 1, 1))));
    MPI_Send(&own_rank, 1, MPI_INT, (own_rank + 1) % rank_count, STARPUS_TAG, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ck_assert_int_eq(received, (own_rank + rank_count - 1) % rank_count);

    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    ck_assert(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}
END_TEST

static void note_mask(const tg_tile *tile, void *mask)
{
    cpu_set_t own;
    (void)sched_getaffinity(0, sizeof own, &own);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &own))
            ((_Atomic int *)mask)[cpu] = 1;
    (void)tile;
}

START_TEST(ranks_do_not_pin_to_the_same_cores)
{
    cpu_set_t node;
    ck_assert_int_eq(sched_getaffinity(0, sizeof node, &node), 0);
    int *mask = scratch(CPU_SETSIZE * sizeof *mask), own = 0;
    use_tile(1);
    spread_in_blocks(1);
    tg_generator generator = {.cpu = (void (*)(const tg_tile *, const void *))note_mask, .arg = mask};
    assert_ok(tg_generate(context, &generator, use(new_in(HOST_MEMORY, TG_DOUBLE, 30, 30))));
    assert_ok(tg_wait(context));
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        own += mask[cpu];
    MPI_Allreduce(MPI_IN_PLACE, mask, CPU_SETSIZE, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    /* With more ranks than cores, none is pinned at all. */
    const bool are_pinned = sum_over_ranks(own < CPU_COUNT(&node)) > 0;
    ck_assert(are_pinned || CPU_COUNT(&node) < 2 * rank_count);
    for (int cpu = 0; are_pinned && cpu < CPU_SETSIZE; cpu++)
        ck_assert_int_le(mask[cpu], 1);
}
END_TEST

START_TEST(a_grid_outlives_its_matrices_and_its_options_stay)
{
    tg_grid *grid = NULL;
    tg_matrix A = {0};
    assert_ok(tg_grid_create(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER));
    assert_ok(tg_set_grid(context, grid));
    assert_ok(tg_create(context, &A, TG_DOUBLE, 3, 3));
    ck_assert(tg_get_grid(context) == grid && tg_grid_of(A) == grid);
    assert_error(tg_grid_free(&grid), TG_INVALID_ARGUMENT, -1);
    assert_contains(tg_last_error()->message, "still has 1 matrix");
    assert_status(tg_set(NULL, "scheduler", "lws"), TG_INVALID_ARGUMENT);
    assert_contains(tg_last_error()->message, "free the grids");
    assert_ok(tg_free(&A));
    assert_ok(tg_grid_free(&grid));
    ck_assert(!grid && !tg_get_grid(context));
    assert_status(tg_create(context, &A, TG_DOUBLE, 3, 3), TG_INVALID_ARGUMENT);
    assert_contains(tg_last_error()->message, "grid was freed");
}
END_TEST

/* ---- Matrices ---- */

START_TEST(local_and_distributed_operands_do_not_mix)
{
    double value = 0;
    tg_matrix *local = scratch_matrix(), A = use(new_matrix(TG_DOUBLE, 1, 1));
    assert_ok(tg_wrap(context, local, TG_DOUBLE, 1, 1, &value, 1));
    assert_error(tg_copy(context, A, *local), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "is local, but A is on a grid");
    assert_error(tg_copy(context, *local, A), TG_INVALID_ARGUMENT, -2);
    tg_matrix *like_local = scratch_matrix(), *like_a = scratch_matrix();
    assert_ok(tg_create_like(context, like_local, *local, TG_DOUBLE, 2, 2));
    assert_ok(tg_create_like(NULL, like_a, A, TG_DOUBLE, 2, 2));
    ck_assert(!tg_grid_of(*like_local) && tg_grid_of(*like_a) == tg_grid_of(A));
    assert_ok(tg_free(local));
}
END_TEST

START_TEST(finalize_on_one_rank_leaves_the_grid_working)
{
    use_tile(SMALL_TILE);
    linear_system systems[] = {new_system(CREATED_MEMORY, 20), new_system(ANY_MEMORY, 20)};
    for (int s = 0; s < COUNT(systems); s++)
        assert_ok(tg_potrf(context, use(systems[s].A)));
    if (is_last())
        assert_ok(tg_finalize());
    use_tile(SMALL_TILE + _i);
    for (int s = 0; s < COUNT(systems); s++) {
        assert_ok(tg_potrs(context, systems[s].A.handle, use(systems[s].B)));
        assert_solution(TG_DOUBLE, systems[s].a, result_of(systems[s].B), systems[s].b);
    }
}
END_TEST

START_TEST(files_are_read_onto_the_contexts_grid)
{
    /* Only rank 0 uses its path. */
    const char *path = scratch_text("%s/A.%s", scratch_folder(), _i ? "npy" : "mtx");
    tg_matrix *read = scratch_matrix();
    assert_status(tg_read(context, read, TG_DENSE, path), TG_FILE_ERROR);
    assert_contains(tg_last_error()->message, "No such file");
    use_tile(SMALL_TILE);
    view A = new_holding(TG_COMPLEX_DOUBLE, random_dense(TG_COMPLEX_DOUBLE, 13, 18));
    assert_status(tg_write(context, use(A), "/nonexistent/A.npy"), TG_FILE_ERROR);
    assert_ok(tg_write(context, tg_adjoint(A.handle), path));
    ck_assert_int_eq(access(path, F_OK) == 0, own_rank == 0);
    assert_ok(tg_read(context, read, TG_DENSE, path));
    ck_assert(tg_grid_of(*read) == test_grid);
    view B = new_matrix(TG_COMPLEX_DOUBLE, 18, 13);
    assert_ok(tg_copy(context, *read, use(B)));
    assert_equal(result_of(B), adjoint_of(seen(A)));
}
END_TEST

START_TEST(a_file_may_be_larger_than_the_readers_share_of_memory)
{
    const int n = (int)sqrt(1.2 * (double)steady_memory_left() / sizeof(double));
    const char *folder = scratch_folder();
    /* It ends early, once its size has been accepted. */
    save_in(folder, "A.mtx", text_bytes(scratch_text(BANNER "coordinate real general\n%d %d 1\nx\n", n, n)));
    assert_status(tg_read(context, scratch_matrix(), TG_DENSE, scratch_text("%s/A.mtx", folder)), TG_FILE_ERROR);
    assert_contains(tg_last_error()->message, "A.mtx:3");
}
END_TEST

Suite *grids_suite(void)
{
    Suite *suite = suite_create("grids");
    add_test(suite, ranks_are_placed_in_the_order_asked_for);
    add_test(suite, an_idle_grid_uses_no_cpu_time);
    add_test(suite, disjoint_grids_work_side_by_side);
    add_loop_test(suite, copy_crosses_to_a_grid_of_the_same_processes_in_another_order, 2);
    add_test(suite, threads_drive_a_grid_each);
    add_test(suite, the_callers_traffic_is_undisturbed);
    add_test(suite, ranks_do_not_pin_to_the_same_cores);
    add_test(suite, a_grid_outlives_its_matrices_and_its_options_stay);
    add_test(suite, local_and_distributed_operands_do_not_mix);
    add_loop_test(suite, finalize_on_one_rank_leaves_the_grid_working, 2);
    add_loop_test(suite, files_are_read_onto_the_contexts_grid, 2);
    add_test(suite, a_file_may_be_larger_than_the_readers_share_of_memory);
    return suite;
}

static int64_t bytes_allocated(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* Open MPI gives a new communicator the lowest free number. */
static int next_communicator(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    const int number = MPI_Comm_c2f(comm);
    MPI_Comm_free(&comm);
    return number;
}

/* With a new grid in each round, and with the same one. */
START_TEST(communicators_and_memory_stay_flat)
{
    enum { ROUNDS = 5000, WARM_UP = 200, SLACK = 300000 };
    int64_t bytes = 0;
    int communicator = 0;
    for (int round = 0; round < ROUNDS; round++) {
        describe("round %d", round);
        tg_grid *grid = NULL;
        if (_i == 0)
            assert_ok(tg_grid_create(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER));
        if (factor_identity(grid ? grid : test_grid, 4) != 2)
            ck_abort_msg("%s", tg_last_error()->message);
        assert_ok(tg_grid_free(&grid));
        if (round == WARM_UP) {
            communicator = next_communicator();
            bytes = bytes_allocated();
        }
    }
    ck_assert_int_eq(next_communicator(), communicator);
    ck_assert_int_lt(bytes_allocated() - bytes, SLACK);
}
END_TEST

Suite *endurance_suite(void)
{
    Suite *suite = suite_create("endurance");
    add_loop_test(suite, communicators_and_memory_stay_flat, 2);
    return suite;
}

/* Grids and their matrices: making them, sharing a node, and failing together. */
#include "problems.h"
#include "spread.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static bool is_last(void)
{
    return own_rank == rank_count - 1;
}

static const char *on_last_rank(void)
{
    return scratch_text("(on rank %d)", rank_count - 1);
}

static void free_grid(void *grid)
{
    (void)tg_grid_free(grid);
}

static tg_grid *scratch_grid(MPI_Comm comm, int rows, int cols)
{
    tg_grid **grid = (tg_grid **)scratch(sizeof(tg_grid *));
    assert_ok(tg_grid_create(context, grid, comm, rows, cols, TG_ROW_ORDER));
    at_test_end(free_grid, (void *)grid);
    return *grid;
}

static void free_matrix(void *A)
{
    (void)tg_free(A);
}

static tg_matrix *scratch_matrix(void)
{
    tg_matrix *A = scratch(sizeof *A);
    at_test_end(free_matrix, A);
    return A;
}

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
    ck_assert_int_eq(chosen->rows * chosen->cols, rank_count);
    ck_assert_int_eq(tg_grid_describe(scratch_grid(MPI_COMM_WORLD, 0, 1))->rows, rank_count);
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

/* ---- Failure ---- */

#define assert_refused_for_last_rank(call, status, info)           \
    do {                                                           \
        assert_error(call, status, info);                          \
        assert_contains(tg_last_error()->message, on_last_rank()); \
    } while (0)

START_TEST(a_bad_argument_on_one_rank_fails_the_creation_on_all)
{
    enum { N = 24 };
    double *data = scratch((size_t)N * N * sizeof *data);
    tg_matrix A = {0};
    tg_grid *grid = NULL;
    const tg_layout blocks = {2, 2, 0, 0};
    const int descriptor[] = {1, 0, N, N, 2, 2, 0, 0, is_last() ? 1 : N};
    assert_refused_for_last_rank(
        tg_wrap_distributed(context, &A, test_grid, TG_DOUBLE, N, N, data, is_last() ? 1 : N, blocks),
        TG_INVALID_ARGUMENT, -7);
    assert_refused_for_last_rank(
        tg_wrap_distributed(context, &A, test_grid, TG_DOUBLE, N, N, is_last() ? NULL : data, N, blocks),
        TG_INVALID_ARGUMENT, -6);
    assert_refused_for_last_rank(tg_wrap_descriptor(context, &A, test_grid, TG_DOUBLE, data, descriptor),
                                 TG_INVALID_ARGUMENT, -5);
    assert_refused_for_last_rank(tg_wrap_on_rank(context, &A, test_grid, TG_DOUBLE, N, N, NULL, N, rank_count - 1),
                                 TG_INVALID_ARGUMENT, -6);
    assert_refused_for_last_rank(tg_create(context, is_last() ? NULL : &A, TG_DOUBLE, N, N), TG_INVALID_ARGUMENT, -1);
    assert_refused_for_last_rank(tg_create_replicated(context, &A, test_grid, TG_DOUBLE, N, is_last() ? -1 : N),
                                 TG_INVALID_ARGUMENT, -5);
    assert_refused_for_last_rank(tg_grid_create(context, is_last() ? NULL : &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER),
                                 TG_INVALID_ARGUMENT, -1);
    ck_assert(!A.storage && !grid);
    assert_solver_works();
}
END_TEST

START_TEST(bad_layouts_are_refused)
{
    tg_matrix A = {0};
    double data[4];
    const tg_layout bad[] = {{0, 2, 0, 0}, {2, -1, 0, 0}, {2, 2, -1, 0}, {2, 2, 0, rank_count}};
    for (int l = 0; l < COUNT(bad); l++)
        assert_error(tg_wrap_distributed(context, &A, test_grid, TG_DOUBLE, 2, 2, data, 2, bad[l]), TG_INVALID_ARGUMENT,
                     -8);
    const int *const descriptors[] = {NULL, (const int[]){501, 0, 2, 2, 1, 1, 0, 0, 2},
                                      (const int[]){1, 0, -2, 2, 1, 1, 0, 0, 2},
                                      (const int[]){1, 0, 2, 2, 0, 1, 0, 0, 2}};
    for (int d = 0; d < COUNT(descriptors); d++)
        assert_error(tg_wrap_descriptor(context, &A, test_grid, TG_DOUBLE, data, descriptors[d]), TG_INVALID_ARGUMENT,
                     -5);
    assert_error(tg_wrap_on_rank(context, &A, test_grid, TG_DOUBLE, 2, 2, data, 2, rank_count), TG_INVALID_ARGUMENT,
                 -8);
    assert_status(tg_create(context, &A, TG_DOUBLE, 5, is_last() ? 6 : 5), TG_INVALID_ARGUMENT);
    assert_contains(tg_last_error()->message, scratch_text("rank %d called tg_create(", rank_count - 1));
    assert_contains(tg_last_error()->message, "cols: 6");
    ck_assert(!A.storage);
}
END_TEST

START_TEST(memory_that_one_rank_lacks_fails_the_creation_on_all)
{
    enum { COLUMN = 1 << 20 };
    const tg_device_info *host = NULL;
    assert_ok(tg_device(0, &host));
    const int64_t columns = host->memory / (int64_t)sizeof(double) / COLUMN;
    tg_matrix *hoard = scratch_matrix(), *A = scratch_matrix();
    if (is_last())
        assert_ok(tg_create(scratch_context(), hoard, TG_DOUBLE, COLUMN, columns * 3 / 4));
    assert_refused_for_last_rank(tg_create(context, A, TG_DOUBLE, COLUMN, columns / 2 * rank_count), TG_OUT_OF_MEMORY,
                                 0);
    assert_ok(tg_free(hoard));
    assert_ok(tg_create(context, A, TG_DOUBLE, COLUMN, columns / 2 * rank_count));
}
END_TEST

static void fill_nothing(const tg_tile *tile, const void *arg)
{
    (void)tile, (void)arg;
}

static rlim_t address_space_in_use(void)
{
    char text[32] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    ck_assert(file && fgets(text, sizeof text, file) && !fclose(file));
    return (rlim_t)strtoll(text, NULL, 10) * (rlim_t)getpagesize();
}

static void restore_limit(void *limit)
{
    (void)setrlimit(RLIMIT_AS, limit);
}

/* Generating a triangle takes scratch memory as large as its tile. */
START_TEST(a_later_failure_of_one_rank_reaches_all)
{
    enum { N = 8192 };
    if (this_launch->nccl)
        SKIP("a limit on the address space would stop the GPU's driver too");
    tg_matrix *A = scratch(sizeof *A);
    double *data = is_last() ? scratch((size_t)N * N * sizeof *data) : NULL;
    at_test_end(free_matrix, A);
    use_tile(N);
    assert_ok(tg_wrap_on_rank(context, A, test_grid, TG_DOUBLE, N, N, data, N, rank_count - 1));
    struct rlimit *before = scratch(sizeof *before);
    ck_assert_int_eq(getrlimit(RLIMIT_AS, before), 0);
    at_test_end(restore_limit, before);
    if (is_last())
        restore_limit(&(struct rlimit){address_space_in_use() + (rlim_t)N * N * sizeof *data / 2, before->rlim_max});
    assert_ok(tg_generate(context, &(tg_generator){.cpu = fill_nothing}, tg_lower(*A)));
    assert_refused_for_last_rank(tg_wait(context), TG_OUT_OF_MEMORY, 0);
    assert_contains(tg_last_error()->message, "no room for a task's workspace");
}
END_TEST

START_TEST(routines_do_not_wait_for_other_ranks)
{
    use_tile(SMALL_TILE);
    linear_system system = new_system(ANY_MEMORY, 20);
    tg_matrix A = use(system.A), B = use(system.B);
    if (is_last())
        MPI_Barrier(MPI_COMM_WORLD);
    assert_ok(tg_potrf(context, A));
    assert_ok(tg_potrs(context, A, B));
    if (!is_last()) {
        ck_assert(!tg_ready(B));
        MPI_Barrier(MPI_COMM_WORLD);
    }
    ck_assert(!is_last() || tg_check(B) == TG_OK);
    assert_solution(TG_DOUBLE, system.a, result_of(system.B), system.b);
}
END_TEST

static tg_status stray(int how, tg_matrix A, tg_matrix B)
{
    switch (how) {
    case 0:
        return tg_potrf(context, tg_lower(A));
    case 1:
        return tg_laset(context, 0, 2, A);
    case 2:
        return tg_laset(context, 0, 1, B);
    case 3:
        return tg_laset(context, 0, 1, tg_block(A, 1, 0, 7, 8));
    default:
        return tg_sync(A);
    }
}

START_TEST(check_calls_names_the_first_that_differs)
{
    static const char *const strays[] = {"tg_potrf(A: 8 x 8 at (0, 0) of matrix 1 up to diagonal 0",
                                         "tg_laset(A: 8 x 8 at (0, 0) of matrix 1, off_diagonal: 0, diagonal: 2",
                                         "tg_laset(A: 8 x 8 at (0, 0) of matrix 2", "tg_laset(A: 7 x 8 at (1, 0)",
                                         "tg_sync("};
    assert_ok(tg_set(context, "check_calls", "on"));
    assert_ok(tg_set(context, "nccl", "off"));
    tg_grid *grid = NULL;
    tg_matrix A = {0}, B = {0};
    assert_ok(tg_grid_create(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER));
    assert_ok(tg_create_distributed(context, &A, grid, TG_DOUBLE, 8, 8));
    assert_ok(tg_create_distributed(context, &B, grid, TG_DOUBLE, 8, 8));
    assert_ok(tg_copy(context, A, B));
    assert_status(is_last() ? stray(_i, A, B) : tg_laset(context, 0, 1, A), TG_INVALID_ARGUMENT);
    assert_contains(tg_last_error()->message, "differ at call 4 on the grid: rank 0 called tg_laset(A: 8 x 8");
    assert_contains(tg_last_error()->message, scratch_text("rank %d called %s", rank_count - 1, strays[_i]));
    if (is_last())
        assert_status(tg_copy(context, A, B), TG_INVALID_ARGUMENT);
    assert_ok(tg_free(&A));
    assert_ok(tg_free(&B));
    assert_ok(tg_grid_free(&grid));
}
END_TEST

START_TEST(check_calls_lets_equal_calls_through)
{
    assert_ok(tg_set(context, "check_calls", "on"));
    spread_as((spread_choice){scratch_grid(MPI_COMM_WORLD, 0, 0), CYCLIC, {3, 3, 0, 0}});
    assert_solver_works();
    assert_error(tg_potrf(context, use(new_matrix(TG_DOUBLE, 4, 4))), TG_INVALID_ARGUMENT, -1);
    assert_solver_works();
}
END_TEST

Suite *grids_suite(void)
{
    Suite *suite = suite_create("grids");
    add_test(suite, ranks_are_placed_in_the_order_asked_for);
    add_test(suite, disjoint_grids_work_side_by_side);
    add_loop_test(suite, copy_crosses_to_a_grid_of_the_same_processes_in_another_order, 2);
    add_test(suite, threads_drive_a_grid_each);
    add_test(suite, the_callers_traffic_is_undisturbed);
    add_test(suite, ranks_do_not_pin_to_the_same_cores);
    add_test(suite, a_grid_outlives_its_matrices_and_its_options_stay);
    add_test(suite, local_and_distributed_operands_do_not_mix);
    add_loop_test(suite, finalize_on_one_rank_leaves_the_grid_working, 2);
    add_loop_test(suite, files_are_read_onto_the_contexts_grid, 2);
    add_test(suite, a_bad_argument_on_one_rank_fails_the_creation_on_all);
    add_test(suite, bad_layouts_are_refused);
    add_test(suite, memory_that_one_rank_lacks_fails_the_creation_on_all);
    add_test(suite, a_later_failure_of_one_rank_reaches_all);
    add_test(suite, routines_do_not_wait_for_other_ranks);
    add_loop_test(suite, check_calls_names_the_first_that_differs, 5);
    add_test(suite, check_calls_lets_equal_calls_through);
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

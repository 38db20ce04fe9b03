/* The ranks of a grid fail together. */
#include "tests/promises/shortage.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/spread.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *on_last_rank(void)
{
    return scratch_text("(on rank %d)", rank_count - 1);
}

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
    const tg_block_cyclic blocks = {2, 2, 0, 0};
    const int descriptor[] = {1, 0, N, N, 2, 2, 0, 0, is_last() ? 1 : N};
    assert_refused_for_last_rank(
        tg_wrap_distributed(context, &A, test_grid, TG_DOUBLE, N, N, data, is_last() ? 1 : N, blocks),
        TG_INVALID_ARGUMENT, -7);
    assert_refused_for_last_rank(
        tg_wrap_distributed(context, &A, test_grid, TG_DOUBLE, N, N, is_last() ? NULL : data, N, blocks),
        TG_INVALID_ARGUMENT, -6);
    assert_refused_for_last_rank(tg_wrap_scalapack(context, &A, test_grid, TG_DOUBLE, data, descriptor),
                                 TG_INVALID_ARGUMENT, -5);
    assert_refused_for_last_rank(tg_wrap_on_rank(context, &A, test_grid, TG_DOUBLE, N, N, NULL, N, rank_count - 1),
                                 TG_INVALID_ARGUMENT, -6);
    assert_refused_for_last_rank(tg_create(context, is_last() ? NULL : &A, TG_DOUBLE, N, N), TG_INVALID_ARGUMENT, -1);
    assert_refused_for_last_rank(tg_create_replicated(context, &A, test_grid, TG_DOUBLE, N, is_last() ? -1 : N),
                                 TG_INVALID_ARGUMENT, -5);
    tg_matrix like = use(new_matrix(TG_DOUBLE, 4, 4));
    assert_refused_for_last_rank(tg_create_like(context, &A, tg_block(like, is_last(), 0, 4, 4), TG_DOUBLE, N, N),
                                 TG_INVALID_ARGUMENT, -2);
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
    const tg_block_cyclic bad[] = {{0, 2, 0, 0}, {2, -1, 0, 0}, {2, 2, -1, 0}, {2, 2, 0, rank_count}};
    for (int l = 0; l < COUNT(bad); l++)
        assert_error(tg_wrap_distributed(context, &A, test_grid, TG_DOUBLE, 2, 2, data, 2, bad[l]), TG_INVALID_ARGUMENT,
                     -8);
    const int *const descriptors[] = {NULL, (const int[]){501, 0, 2, 2, 1, 1, 0, 0, 2},
                                      (const int[]){1, 0, -2, 2, 1, 1, 0, 0, 2},
                                      (const int[]){1, 0, 2, 2, 0, 1, 0, 0, 2}};
    for (int d = 0; d < COUNT(descriptors); d++)
        assert_error(tg_wrap_scalapack(context, &A, test_grid, TG_DOUBLE, data, descriptors[d]), TG_INVALID_ARGUMENT,
                     -5);
    assert_error(tg_wrap_on_rank(context, &A, test_grid, TG_DOUBLE, 2, 2, data, 2, rank_count), TG_INVALID_ARGUMENT,
                 -8);
    assert_status(tg_create(context, &A, TG_DOUBLE, 5, is_last() ? 6 : 5), TG_INVALID_ARGUMENT);
    assert_contains(tg_last_error()->message, scratch_text("rank %d called tg_create(", rank_count - 1));
    assert_contains(tg_last_error()->message, "cols: 6");
    ck_assert(!A.storage);
}
END_TEST

static int64_t memory_of_each_rank(void)
{
    int64_t least = steady_memory_left();
    MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
    return least;
}

START_TEST(memory_that_one_rank_lacks_fails_the_creation_on_all)
{
    enum { COLUMN = 1 << 20 };
    const int64_t columns = memory_of_each_rank() / (int64_t)sizeof(double) / COLUMN;
    tg_matrix *hoard = scratch_matrix(), *A = scratch_matrix();
    if (is_last())
        assert_ok(tg_create(scratch_context(), hoard, TG_DOUBLE, COLUMN, columns * 3 / 4));
    assert_refused_for_last_rank(tg_create(context, A, TG_DOUBLE, COLUMN, columns / 2 * rank_count), TG_OUT_OF_MEMORY,
                                 0);
    assert_ok(tg_free(hoard));
    assert_ok(tg_create(context, A, TG_DOUBLE, COLUMN, columns / 2 * rank_count));
}
END_TEST

START_TEST(memory_that_is_freed_serves_the_next_call)
{
    enum { COLUMN = 1 << 10 };
    tg_matrix *A = scratch_matrix(), *hoard = scratch_matrix();
    assert_ok(tg_create_replicated(context, A, test_grid, TG_DOUBLE, COLUMN, 8 * (int64_t)rank_count));
    const int64_t columns_left = memory_of_each_rank() / (int64_t)sizeof(double) / COLUMN;
    assert_ok(tg_create_replicated(context, hoard, test_grid, TG_DOUBLE, COLUMN, columns_left));
    assert_status(tg_laset(context, 0, 1, *A), TG_OUT_OF_MEMORY);
    assert_ok(tg_free(hoard));
    assert_ok(tg_laset(context, 0, 1, *A));
    assert_ok(tg_check(*A));
}
END_TEST

START_TEST(a_rank_needs_room_to_keep_track_of_its_own_tiles_only)
{
    enum { BYTES_OF_A_HANDLE = 7000 };
    const int64_t n = (int64_t)sqrt(1.5 * (double)memory_of_each_rank() / BYTES_OF_A_HANDLE);
    tg_matrix *A = scratch_matrix(), *B = scratch_matrix();
    use_tile(1);
    assert_ok(tg_create(context, A, TG_FLOAT, n, n));
    assert_ok(tg_laset(context, 0, 1, tg_block(*A, 0, 0, 3, 3)));
    assert_ok(tg_create(context, B, TG_FLOAT, n, n * rank_count));
    assert_status(tg_laset(context, 0, 1, tg_block(*B, 0, 0, 3, 3)), TG_OUT_OF_MEMORY);
}
END_TEST

static void count_failure(tg_status status, void *count)
{
    *(_Atomic int *)count += status == TG_NOT_POSITIVE_DEFINITE;
}

START_TEST(a_callback_on_one_rank_leaves_the_failure_to_every_wait)
{
    _Atomic int *failures = scratch(sizeof *failures);
    tg_matrix A = failing_at(context, 7).handle;
    if (is_last()) {
        assert_ok(tg_then(A, count_failure, (void *)failures));
        ck_assert(reaches(failures, 1));
    }
    assert_error(tg_wait(context), TG_NOT_POSITIVE_DEFINITE, 7);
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
    double *data = is_last() ? scratch((size_t)N * N * sizeof *data) : NULL;
    tg_matrix *A = scratch_matrix();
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
    case 4:
        use_tile(2);
        return tg_laset(context, 0, 1, A);
    case 5:
        return tg_set(context, "split_k", "4") || tg_set(context, "math", "tf32") ? TG_OK : tg_laset(context, 0, 1, A);
    default:
        return tg_sync(A);
    }
}

START_TEST(check_calls_names_the_first_that_differs)
{
    static const char *const strays[] = {
        "tg_potrf(A: 8 x 8 at (0, 0) of matrix 1 up to diagonal 0",
        "tg_laset(A: 8 x 8 at (0, 0) of matrix 1, off_diagonal: 0, diagonal: 2",
        "tg_laset(A: 8 x 8 at (0, 0) of matrix 2",
        "tg_laset(A: 7 x 8 at (1, 0)",
        "tg_laset(A: 8 x 8 at (0, 0) of matrix 1, off_diagonal: 0, diagonal: 1, option tile: 2)",
        "tg_laset(A: 8 x 8 at (0, 0) of matrix 1, off_diagonal: 0, diagonal: 1, option split_k: 4, option math: 1)",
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
    tg_matrix A = use(new_matrix(TG_DOUBLE, 4, 4));
    assert_error(tg_potrf(context, A), TG_INVALID_ARGUMENT, -1);
    assert_refused_for_last_rank(tg_potrf(context, tg_lower(tg_block(A, is_last(), 0, 4, 4))), TG_INVALID_ARGUMENT, -1);
    assert_solver_works();
}
END_TEST

Suite *agreement_suite(void)
{
    Suite *suite = suite_create("agreement");
    add_test(suite, a_bad_argument_on_one_rank_fails_the_creation_on_all);
    add_test(suite, bad_layouts_are_refused);
    add_test(suite, memory_that_one_rank_lacks_fails_the_creation_on_all);
    add_test(suite, memory_that_is_freed_serves_the_next_call);
    add_test(suite, a_rank_needs_room_to_keep_track_of_its_own_tiles_only);
    add_test(suite, a_callback_on_one_rank_leaves_the_failure_to_every_wait);
    add_test(suite, a_later_failure_of_one_rank_reaches_all);
    add_test(suite, routines_do_not_wait_for_other_ranks);
    add_loop_test(suite, check_calls_names_the_first_that_differs, 7);
    add_test(suite, check_calls_lets_equal_calls_through);
    return suite;
}

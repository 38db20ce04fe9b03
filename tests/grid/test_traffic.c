/* What travels between the ranks, and what carries it. */
#include "tests/qr/reflectors.h"
#include "tests/support/problems.h"
#include "tests/support/spread.h"

#include <string.h>

#ifdef HAVE_NCCL
#include <nccl.h>
#endif

enum { TILE = 8, TILES = 12, N = TILE * TILES, TILE_BYTES = (size_t)TILE * TILE * sizeof(double) };

static bool expects_nccl(void)
{
    return this_launch->nccl && strcmp(this_launch->nccl, "on") == 0;
}

static memory_kind fastest_memory(void)
{
    return this_launch->nccl ? DEVICE_MEMORY : HOST_MEMORY;
}

/* By all ranks, and all of it by the carrier that the launch asks for. */
static int64_t bytes_sent(void)
{
    assert_ok(tg_wait(context));
    const int64_t by_mpi = sum_over_ranks(tg_count(context, TG_BYTES_SENT_BY_MPI));
    const int64_t by_nccl = sum_over_ranks(tg_count(context, TG_BYTES_SENT_BY_NCCL));
    ck_assert_int_eq(expects_nccl() ? by_mpi : by_nccl, 0);
    return by_mpi + by_nccl;
}

static view random_in_tiles(int64_t rows, int64_t cols)
{
    use_tile(TILE);
    spread_in_blocks(TILE);
    view A = new_in(fastest_memory(), TG_DOUBLE, rows, cols);
    fill_randomly(A);
    return A;
}

static void assert_multiplies(tg_scalar beta, view A, view B, view C)
{
    dense expected = product_plus(1, seen(A), seen(B), beta, seen(C));
    assert_ok(tg_gemm(context, 1, use(A), use(B), beta, use(C)));
    assert_close(result_of(C), expected, one_norm(seen(A)) * one_norm(seen(B)), A.cols, TG_DOUBLE);
}

START_TEST(gemm_sends_each_tile_along_its_row_or_column_once)
{
    view A = random_in_tiles(N, N), B = random_in_tiles(N, N);
    assert_multiplies(1, A, B, random_in_tiles(N, N));
    ck_assert_int_eq(bytes_sent(), (int64_t)TILES * TILES * TILE_BYTES * (this_launch->rows + this_launch->cols - 2));
}
END_TEST

/* A tile of the factor goes along its row of the grid, and down the column that holds its transpose. */
START_TEST(potrf_sends_no_more_than_its_panels)
{
    use_tile(TILE);
    spread_in_blocks(TILE);
    linear_system system = new_system(fastest_memory(), N);
    assert_ok(tg_potrf(context, use(system.A)));
    const int64_t sent = bytes_sent();
    ck_assert_int_gt(sent, 0);
    ck_assert_int_le(sent, (int64_t)TILES * (TILES + 1) / 2 * TILE_BYTES * (this_launch->rows + this_launch->cols - 2));
    assert_ok(tg_potrs(context, system.A.handle, use(system.B)));
    assert_solution(TG_DOUBLE, system.a, result_of(system.B), system.b);
    describe("the factor stays where it is when there are few right-hand sides");
    const int64_t solution_bytes = N * system.B.cols * (int64_t)sizeof(double);
    ck_assert_int_le(bytes_sent() - sent, 2 * solution_bytes * (rank_count + 4));
}
END_TEST

/* Each rank but the first sends a triangle, and gets one back. */
START_TEST(a_tall_panel_of_qr_stays_where_it_is)
{
    use_tile(TILE);
    spread_as((spread_choice){scratch_grid(MPI_COMM_WORLD, 0, 1), CYCLIC, {TILE, TILE, 0, 0}});
    view A = new_in(fastest_memory(), TG_DOUBLE, 5 * (int64_t)N, TILE),
         tau = new_in(fastest_memory(), TG_DOUBLE, TILE, 1);
    const dense a = fill_randomly(A);
    assert_ok(tg_geqrf(context, use(A), use(tau)));
    assert_qr_of(TG_DOUBLE, (reflectors){result_of(A), result_of(tau)}, a);
    ck_assert_int_eq(bytes_sent(), (int64_t)(rank_count - 1) * 2 * TILE_BYTES);
}
END_TEST

/* A rank has more columns of tiles than a bundle takes. One by one, each would take three tasks for each panel. */
START_TEST(cores_reflect_small_tiles_in_bundles)
{
    enum { BLOCK = 3, ROWS = 94, COLS = 77, COLS_OF_C = 110 };
    if (this_launch->place.workers != CORES_ONLY)
        SKIP("it needs cores alone");
    const tg_type type = (tg_type)(_i % TYPE_COUNT);
    const bool is_turned = _i >= TYPE_COUNT;
    use_tile(BLOCK);
    spread_in_blocks(BLOCK);
    const view A = new_in(HOST_MEMORY, type, ROWS, COLS), tau = new_in(HOST_MEMORY, type, COLS, 1);
    const view C = is_turned ? oriented(new_in(HOST_MEMORY, type, COLS_OF_C, ROWS), ADJOINT)
                             : new_in(HOST_MEMORY, type, ROWS, COLS_OF_C);
    const dense a = fill_randomly(A), c = fill_randomly(C);
    assert_ok(tg_geqrf(context, use(A), use(tau)));
    const reflectors H = {result_of(A), result_of(tau)};
    assert_qr_of(type, H, a);

    const int64_t before = tasks_so_far();
    assert_ok(tg_ormqr(context, TG_LEFT, TG_PLAIN, use(A), use(tau), use(C)));
    ck_assert_int_lt(tasks_so_far() - before, (int64_t)3 * (COLS / BLOCK) * (COLS_OF_C / BLOCK));
    assert_close(result_of(C), product(lapack_q(H, ROWS), c), one_norm(c), ROWS, type);

    const view Q = block_of(C, 0, 0, ROWS, ROWS);
    assert_ok(tg_orgqr(context, use(A), use(tau), use(Q)));
    assert_close(result_of(Q), lapack_q(H, ROWS), 1, ROWS, type);
}
END_TEST

/* Each rank multiplies its own rows, and only the sums travel. The model would choose their number by the machine. */
START_TEST(a_long_inner_product_sends_its_sums_alone)
{
    const int64_t sums = _i < 2 ? 1 : 7;
    use_tile(TILE);
    assert_ok(tg_set(context, "split_k", scratch_text("%d", (int)sums)));
    spread_as((spread_choice){scratch_grid(MPI_COMM_WORLD, 0, 1), CYCLIC, {TILE, TILE, 0, 0}});
    view A = new_in(fastest_memory(), TG_DOUBLE, 5 * (int64_t)N, TILE),
         C = new_in(fastest_memory(), TG_DOUBLE, TILE, TILE);
    fill_randomly(A);
    fill_randomly(C);
    assert_multiplies(_i % 2, oriented(A, ADJOINT), A, C);
    ck_assert_int_eq(bytes_sent(), (rank_count - 1) * sums * TILE_BYTES);
}
END_TEST

START_TEST(regrouping_sends_each_element_once_at_most)
{
    view A = random_in_tiles(N, N);
    spread_as((spread_choice){test_grid, CYCLIC, {3, 5, 0, 0}});
    view B = new_in(fastest_memory(), TG_DOUBLE, N, N);
    assert_ok(tg_copy(context, use(A), use(B)));
    assert_equal(result_of(B), seen(A));
    assert_ok(tg_wait(context));
    int64_t away = 0;
    FOR_EACH_ELEMENT (A, i, j)
        away += i / TILE % this_launch->rows != i / 3 % this_launch->rows ||
                j / TILE % this_launch->cols != j / 5 % this_launch->cols;
    ck_assert_int_eq(sum_over_ranks(tg_count(context, TG_BYTES_SENT_BY_MPI) + tg_count(context, TG_BYTES_SENT_BY_NCCL)),
                     away * (int64_t)sizeof(double));
}
END_TEST

START_TEST(regrouping_takes_a_column_of_many_tiles)
{
    enum { SMALL_TILE = 6, ROWS = 70 * SMALL_TILE + 1, COLS = SMALL_TILE + 3 };
    use_tile(SMALL_TILE);
    spread_as((spread_choice){test_grid, CYCLIC, {4, 1, 0, 0}});
    view A = new_in(fastest_memory(), TG_DOUBLE, ROWS, COLS), B = new_in(fastest_memory(), TG_FLOAT, ROWS, COLS);
    fill_randomly(B);
    assert_ok(tg_copy(context, use(B), use(A)));
    assert_equal(result_of(A), seen(B));
}
END_TEST

START_TEST(many_right_hand_sides_in_large_blocks)
{
    use_tile(0);
    spread_in_blocks(200);
    linear_system system = new_system(fastest_memory(), 1000);
    system.B = new_in(fastest_memory(), TG_DOUBLE, 1000, 500);
    system.b = fill_randomly(system.B);
    assert_solved(system);
}
END_TEST

/* Each row stays, or trades places with one a tile further down. So the bytes that the swaps add are known. */
static int64_t bytes_of_lu(int moving_rows)
{
    view A = random_in_tiles(N, N), pivots = new_in(fastest_memory(), TG_INT32, N, 1);
    dense a = seen(A);
    for (int64_t j = 0; j < N; j++)
        AT(a, j % TILE >= moving_rows ? j : j ^ TILE, j) = N;
    fill(A, a);
    const int64_t before = bytes_sent();
    assert_ok(tg_getrf(context, use(A), use(pivots)));
    dense rows = result_of(pivots);
    for (int64_t i = 0; i < N; i++)
        ck_assert_double_eq(creal(rows.values[i]), (double)(i % TILE >= moving_rows ? i : i | TILE) + 1);
    return bytes_sent() - before;
}

START_TEST(getrf_sends_only_the_rows_that_move)
{
    const int64_t unswapped = bytes_of_lu(0), swaps = this_launch->rows > 1 ? 3 * TILES / 2 : 0;
    ck_assert_int_eq(bytes_of_lu(3) - unswapped, swaps * 2 * (N - TILE) * (int64_t)sizeof(double));
    describe("beside them: L along its row, U down its column, a panel to one rank and back, and small change");
    const int64_t triangle = (int64_t)TILES * (TILES + 1) / 2 * TILE_BYTES;
    ck_assert_int_le(unswapped,
                     triangle * (this_launch->rows + this_launch->cols - 2 + (this_launch->rows > 1 ? 2 : 0)) * 9 / 8);
}
END_TEST

START_TEST(lu_with_many_right_hand_sides_in_large_blocks)
{
    use_tile(0);
    spread_in_blocks(200);
    view A = new_in(fastest_memory(), TG_DOUBLE, 1000, 1000), B = new_in(fastest_memory(), TG_DOUBLE, 1000, 500);
    view pivots = new_in(fastest_memory(), TG_INT32, 1000, 1);
    dense a = fill_randomly(A), b = fill_randomly(B);
    assert_ok(tg_getrf(context, use(A), use(pivots)));
    assert_ok(tg_getrs(context, TG_PLAIN, A.handle, pivots.handle, use(B)));
    assert_solution(TG_DOUBLE, a, result_of(B), b);
}
END_TEST

static void keep_message(tg_log_kind kind, const char *message, void *text)
{
    (void)kind;
    const size_t used = strlen(text);
    (void)snprintf((char *)text + used, BUFSIZ - used, "%s\n", message);
}

START_TEST(the_log_says_what_carried_the_tiles)
{
    char *text = scratch(BUFSIZ);
    listen_to_log("decisions", keep_message, text);
    ck_assert_int_eq(tg_grid_describe(scratch_grid(MPI_COMM_WORLD, 0, 0))->uses_nccl, expects_nccl());
    assert_contains(text, expects_nccl() ? "NCCL carries the tiles" : "MPI carries the tiles");

    /* A small result on every rank: the ranks add their products, and the sum is broadcast. */
    view A = random_in_tiles(TILE, N), B = random_in_tiles(N, TILE);
    spread_as((spread_choice){test_grid, REPLICATED, {1, 1, 0, 0}});
    assert_multiplies(0, A, B, new_in(fastest_memory(), TG_DOUBLE, TILE, TILE));
    ck_assert_int_gt(bytes_sent(), 0);
    const char *line = strstr(text, "tg_gemm: rank");
    if (line || own_rank == 0 || expects_nccl())
        assert_contains(line, expects_nccl() ? "sends 0 bytes by MPI" : "and 0 by NCCL, and joins 0 of");
    ck_assert(!expects_nccl() || (line && !strstr(line, "joins 0 of")));
}
END_TEST

START_TEST(nccl_that_cannot_be_had_is_refused)
{
    tg_grid *grid = NULL;
    assert_error(tg_grid_create_with_nccl(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER, NULL),
                 TG_INVALID_ARGUMENT, -6);
    if (this_launch->nccl)
        return;
    assert_ok(tg_set(context, "nccl", "on"));
    assert_status(tg_grid_create(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER), TG_UNSUPPORTED);
    assert_contains(tg_last_error()->message, "not every rank has a GPU");
}
END_TEST

/* One tile on each rank of a row, so that they travel straight from the buffer. */
static void assert_buffer_serves(tg_grid *grid, void *buffer)
{
    const int64_t cols = (int64_t)TILE * tg_grid_describe(grid)->cols;
    tg_matrix A = {0};
    use_tile(TILE);
    assert_ok(tg_wrap_distributed(context, &A, grid, TG_DOUBLE, TILE, cols, buffer, TILE,
                                  (tg_block_cyclic){TILE, TILE, 0, 0}));
    spread_as((spread_choice){grid, REPLICATED, {1, 1, 0, 0}});
    view in = new_in(CREATED_MEMORY, TG_DOUBLE, TILE, cols), out = new_in(CREATED_MEMORY, TG_DOUBLE, TILE, cols);
    fill_randomly(in);
    assert_ok(tg_copy(context, use(in), A));
    assert_ok(tg_copy(context, A, use(out)));
    assert_equal(result_of(out), seen(in));
    assert_ok(tg_free(&A));
    clean_up();
}

START_TEST(buffers_are_allocated_together)
{
    void *buffer = NULL, *too_large = NULL;
    assert_ok(tg_grid_buffer_allocate(test_grid, &buffer, TILE_BYTES + (size_t)own_rank));
    assert_buffer_serves(test_grid, buffer);
    assert_status(tg_grid_buffer_allocate(test_grid, &too_large, own_rank == 1 ? SIZE_MAX / 2 : 8), TG_OUT_OF_MEMORY);
    assert_contains(tg_last_error()->message, "(on rank 1)");
    ck_assert_ptr_null(too_large);
    assert_error(tg_grid_buffer_register(test_grid, buffer, 8), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "is registered already, with");
    assert_ok(tg_grid_buffer_register(test_grid, buffer, TILE_BYTES + (size_t)own_rank));
    assert_error(tg_grid_buffer_deregister(test_grid, buffer), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_grid_buffer_free(test_grid, own_rank == 1 ? &buffer : buffer), TG_INVALID_ARGUMENT, -2);
    assert_ok(tg_grid_buffer_free(test_grid, buffer));
    assert_error(tg_grid_buffer_free(test_grid, buffer), TG_INVALID_ARGUMENT, -2);
}
END_TEST

START_TEST(a_tile_is_sent_only_after_the_callers_stream)
{
    if (!this_launch->nccl)
        SKIP("the launch has no GPU");
#ifdef HAVE_CUDA
    const int64_t rows = (int64_t)TILE * this_launch->rows, cols = (int64_t)TILE * this_launch->cols;
    void *buffer = NULL;
    cudaStream_t stream = NULL;
    tg_matrix A = {0};
    use_tile(TILE);
    assert_ok(tg_grid_buffer_allocate(test_grid, &buffer, TILE_BYTES));
    assert_ok(tg_wrap_distributed(context, &A, test_grid, TG_DOUBLE, rows, cols, buffer, TILE,
                                  (tg_block_cyclic){TILE, TILE, 0, 0}));
    assert_ok(tg_laset(context, 1, 1, A));
    assert_ok(tg_sync(A));
    spread_as((spread_choice){test_grid, REPLICATED, {1, 1, 0, 0}});
    view copy = new_in(CREATED_MEMORY, TG_DOUBLE, rows, cols);
    assert_ok(tg_check(use(copy)));

    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    assert_cuda(cudaMemsetAsync(buffer, 1, 1, stream));
    close_gate();
    assert_cuda(cudaLaunchHostFunc(stream, wait_at_gate, NULL));
    assert_cuda(cudaMemsetAsync(buffer, 0, TILE_BYTES, stream));
    assert_ok(tg_after_stream(context, stream));
    assert_ok(tg_copy(context, A, copy.handle));
    sleep_seconds(0.1);
    open_gate();
    assert_equal(result_of(copy), constant(rows, cols, 0));
    assert_ok(tg_free(&A));
    assert_cuda(cudaStreamDestroy(stream));
    assert_ok(tg_grid_buffer_free(test_grid, buffer));
#endif
}
END_TEST

START_TEST(host_memory_is_registered_only_where_that_does_nothing)
{
    void *memory = scratch(TILE_BYTES);
    for (int round = 0; round < 2; round++)
        assert_status(tg_grid_buffer_register(test_grid, memory, TILE_BYTES), expects_nccl() ? TG_UNSUPPORTED : TG_OK);
    assert_status(tg_grid_buffer_deregister(test_grid, memory), expects_nccl() ? TG_INVALID_ARGUMENT : TG_OK);
    assert_status(tg_grid_buffer_deregister(test_grid, memory), TG_INVALID_ARGUMENT);
}
END_TEST

START_TEST(the_callers_nccl_communicator_and_memory)
{
    if (!expects_nccl())
        SKIP("the launch has no NCCL");
#ifdef HAVE_NCCL
    ncclUniqueId id;
    ncclComm_t nccl = NULL;
    void *memory = NULL;
    tg_grid *grid = NULL;
    assert_cuda(cudaSetDevice(tg_grid_describe(test_grid)->gpu));
    ck_assert(own_rank != 0 || !ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    ck_assert(!ncclCommInitRank(&nccl, rank_count, id, own_rank) && !ncclMemAlloc(&memory, TILE_BYTES));
    assert_error(tg_grid_create_with_nccl(context, &grid, MPI_COMM_SELF, 0, 0, TG_ROW_ORDER, nccl), TG_INVALID_ARGUMENT,
                 -6);
    assert_ok(tg_grid_create_with_nccl(context, &grid, MPI_COMM_WORLD, 1, 0, TG_ROW_ORDER, nccl));
    assert_ok(tg_grid_buffer_register(grid, memory, TILE_BYTES));
    assert_buffer_serves(grid, memory);
    ck_assert_int_gt(sum_over_ranks(tg_count(context, TG_BYTES_SENT_BY_NCCL)), 0);
    assert_ok(tg_grid_buffer_deregister(grid, memory));
    assert_ok(tg_grid_free(&grid));
    ck_assert(!ncclMemFree(memory) && !ncclCommDestroy(nccl));
#endif
}
END_TEST

Suite *traffic_suite(void)
{
    Suite *suite = suite_create("traffic");
    add_test(suite, gemm_sends_each_tile_along_its_row_or_column_once);
    add_test(suite, potrf_sends_no_more_than_its_panels);
    add_test(suite, a_tall_panel_of_qr_stays_where_it_is);
    add_loop_test(suite, cores_reflect_small_tiles_in_bundles, 2 * TYPE_COUNT);
    add_loop_test(suite, a_long_inner_product_sends_its_sums_alone, 4);
    add_test(suite, regrouping_sends_each_element_once_at_most);
    add_test(suite, regrouping_takes_a_column_of_many_tiles);
    add_test(suite, many_right_hand_sides_in_large_blocks);
    add_test(suite, getrf_sends_only_the_rows_that_move);
    add_test(suite, lu_with_many_right_hand_sides_in_large_blocks);
    add_test(suite, the_log_says_what_carried_the_tiles);
    add_test(suite, nccl_that_cannot_be_had_is_refused);
    add_test(suite, buffers_are_allocated_together);
    add_test(suite, a_tile_is_sent_only_after_the_callers_stream);
    add_test(suite, host_memory_is_registered_only_where_that_does_nothing);
    add_test(suite, the_callers_nccl_communicator_and_memory);
    return suite;
}

START_TEST(mpi_takes_what_would_crowd_the_gpu)
{
    view A = random_in_tiles(5 * (int64_t)N, 2 * (int64_t)TILE), B = random_in_tiles(A.cols, 3 * (int64_t)TILE);
    assert_multiplies(1, A, B, random_in_tiles(A.rows, B.cols));
    ck_assert_int_gt(sum_over_ranks(tg_count(context, TG_BYTES_SENT_BY_NCCL)), 0);
    ck_assert_int_gt(sum_over_ranks(tg_count(context, TG_BYTES_SENT_BY_MPI)), 0);
}
END_TEST

Suite *overflow_suite(void)
{
    Suite *suite = suite_create("overflow");
    add_test(suite, mpi_takes_what_would_crowd_the_gpu);
    return suite;
}

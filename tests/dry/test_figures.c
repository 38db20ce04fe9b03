/* The figures of a dry run, against what is known without running anything. */
#include "tests/dry/dry_runs.h"
#include "tests/support/suite_parts.h"

#include <starpu.h>

START_TEST(a_product_has_the_textbook_counts)
{
    const int rows = 1 + _i % 3, cols = 1 + _i / 3 % 2;
    cut_plainly(TILE);
    assert_ok(
        tg_dry_run_begin(context, &(tg_machine){.gpu = _i >= 6 ? h100() : NULL, .grid_rows = rows, .grid_cols = cols}));
    const tg_matrix A = square(N), B = square(N);
    assert_ok(tg_laset(context, 1, 1, A));
    assert_ok(tg_laset(context, 1, 1, B));
    assert_ok(tg_gemm(context, 1, A, B, 0, square(N)));
    const tg_plan plan = ended();
    ck_assert_int_eq(plan.calls, 3);
    ck_assert_double_eq(plan.flops, 2.0 * N * N * N);
    ck_assert_int_eq(plan.bytes_sent, SQUARE_BYTES * (rows + cols - 2));
    if (_i < 6)
        ck_assert_int_eq(plan.tasks, (int64_t)TILES * TILES * (2 + TILES));
}
END_TEST

/* Its collectives deliver as many copies as the trees do. */
START_TEST(nccl_sends_as_many_bytes_as_mpi)
{
    int64_t sent[2];
    for (int by_nccl = 0; by_nccl < 2; by_nccl++) {
        assert_ok(tg_set(context, "nccl", by_nccl ? "on" : "off"));
        assert_ok(tg_dry_run_begin(context, &(tg_machine){.gpu = h100(), .grid_rows = 3, .grid_cols = 1 + _i}));
        run_a_program();
        sent[by_nccl] = ended().bytes_sent;
    }
    ck_assert_int_gt(sent[0], SQUARE_BYTES);
    ck_assert_int_eq(sent[1], sent[0]);
}
END_TEST

static tg_plan plan_of_potrf(const tg_machine *machine, int64_t n, int calls)
{
    assert_ok(tg_dry_run_begin(context, machine));
    for (int i = 0; i < calls; i++)
        assert_ok(tg_potrf(context, tg_lower(square(n))));
    return ended();
}

START_TEST(a_machine_that_is_not_here_needs_no_workers)
{
    enum { ORDER = 200000 };
    stop_workers();
    const tg_plan plan = plan_of_potrf(&(tg_machine){.gpu = h100(), .grid_rows = 8, .grid_cols = 8}, ORDER, 1);
    ck_assert(!starpu_is_initialized());
    const double count = ceil((double)ORDER / (double)plan.tile), triangle = 4.0 * ORDER * ORDER;
    ck_assert_double_ge(count, 8);
    ck_assert_double_ge((double)plan.tasks, count * (count + 1) * (count + 2) / 6);
    ck_assert_double_eq_tol(plan.flops, pow(ORDER, 3) / 3, 1e-9 * plan.flops);
    ck_assert(plan.bytes_sent > 7 * triangle && plan.bytes_sent < 14 * triangle);
    ck_assert(plan.gpu_workspace > 0 && plan.gpu_workspace < h100()->memory);
    ck_assert(isfinite(plan.seconds) && plan.seconds > plan.flops / (64 * h100()->peak.fp64));
}
END_TEST

START_TEST(times_add_up_and_follow_the_machine)
{
    enum { ORDER = 30000 };
    const tg_machine gpu = {cores(8), h100()};
    const tg_plan once = plan_of_potrf(&gpu, ORDER, 1), twice = plan_of_potrf(&gpu, ORDER, 2);
    ck_assert_double_eq(twice.seconds, 2 * once.seconds);
    ck_assert_int_eq(twice.tasks, 2 * once.tasks);
    ck_assert_int_eq(twice.gpu_workspace, once.gpu_workspace);
    const tg_plan on_many = plan_of_potrf(&(tg_machine){cores(8)}, ORDER, 1);
    ck_assert_double_gt(on_many.seconds, once.seconds);
    ck_assert_double_gt(plan_of_potrf(&(tg_machine){cores(1)}, ORDER, 1).seconds, on_many.seconds);
    ck_assert_int_eq(on_many.gpu_workspace, 0);
}
END_TEST

START_TEST(workspace_is_temporaries_and_scratch)
{
    enum { CORES = 3 };
    const tg_machine machine = {cores(CORES)};
    cut_plainly(TILE);
    const tg_matrix A = wrapped(TG_DOUBLE, N), big = wrapped(TG_DOUBLE, N + 1), Z = wrapped(TG_COMPLEX_DOUBLE, N);
    describe("tiles that line up take none");
    assert_ok(tg_dry_run_begin(context, &machine));
    assert_ok(tg_gemm(context, 1, A, tg_transpose(A), 1, square(N)));
    ck_assert_int_eq(ended().host_workspace, 0);

    describe("a triangle that does not line up is copied");
    assert_ok(tg_dry_run_begin(context, &machine));
    assert_ok(tg_trsm(context, TG_LEFT, 1, tg_lower(tg_block(big, 1, 1, N, N)), A));
    const int64_t beyond_its_tiles = ended().host_workspace - TILE_BYTES * TILES * (TILES + 1) / 2;
    ck_assert(beyond_its_tiles >= 0 && beyond_its_tiles <= CORES * TILE_BYTES);

    describe("each core conjugates a tile");
    assert_ok(tg_dry_run_begin(context, &machine));
    assert_ok(tg_gemm(context, 1, Z, tg_transpose(tg_adjoint(Z)), 1, created(TG_COMPLEX_DOUBLE, N, N)));
    ck_assert_int_eq(ended().host_workspace, 2 * TILE_BYTES * CORES);

    describe("a created matrix is cut anew by copying");
    assert_ok(tg_dry_run_begin(context, &machine));
    const tg_matrix C = square(N);
    assert_ok(tg_laset(context, 0, 1, C));
    cut_plainly(TILE + 1);
    assert_ok(tg_gemm(context, 1, A, A, 1, C));
    ck_assert_int_eq(ended().host_workspace, SQUARE_BYTES);
}
END_TEST

START_TEST(calls_that_may_overlap_add_up_their_workspace)
{
    enum { CALLS = 5, ORDER = 2 * N };
    const int64_t copy_bytes = sizeof(double[ORDER][ORDER]);
    tg_hardware cpu = *cores(1);
    cpu.memory = _i == 2 ? 16 * copy_bytes : cpu.memory;
    cut_plainly(TILE);
    const tg_matrix A = wrapped(TG_DOUBLE, ORDER);
    const tg_matrix unaligned = tg_block(wrapped(TG_DOUBLE, ORDER + 1), 1, 1, ORDER, ORDER);
    assert_ok(tg_dry_run_begin(context, &(tg_machine){&cpu}));
    for (int i = 0; i < CALLS; i++) {
        assert_ok(tg_gemm(context, 1, A, A, 1, unaligned));
        if (_i == 1)
            assert_ok(tg_wait(context));
    }
    ck_assert_int_eq(ended().host_workspace, (_i == 0 ? CALLS : _i == 1 ? 1 : 3) * copy_bytes);
}
END_TEST

START_TEST(splits_and_emulation_take_scratch_on_every_stream)
{
    int64_t workspace[2];
    cut_plainly(4096);
    for (int emulates = 0; emulates < 2; emulates++) {
        assert_ok(tg_set(context, "math", emulates ? "emulated_eager" : "default"));
        assert_ok(tg_dry_run_begin(context, &(tg_machine){.gpu = h100()}));
        const tg_matrix A = created(TG_FLOAT, 16384, 16384);
        assert_ok(tg_gemm(context, 1, A, A, 0, created(TG_FLOAT, 16384, 16384)));
        workspace[emulates] = ended().gpu_workspace;
    }
    ck_assert_int_eq(workspace[0], 6 * ((int64_t)32 << 20));
    ck_assert_int_eq(workspace[1], 6 * ((int64_t)(32 + 160) << 20));
}
END_TEST

START_TEST(a_gpu_holds_copies_of_host_memory_while_they_fit)
{
    cut_plainly(TILE);
    tg_hardware gpu = *h100();
    const tg_matrix A = wrapped(TG_DOUBLE, 1024);
    for (int is_small = 0; is_small < 2; is_small++) {
        gpu.memory = is_small ? 5 << 20 : gpu.memory;
        assert_ok(tg_dry_run_begin(context, &(tg_machine){.gpu = &gpu}));
        assert_ok(tg_laset(context, 0, 1, tg_block(A, 0, 0, 1024, 512)));
        assert_ok(tg_copy(context, tg_block(A, 0, 512, 1024, 256), created(TG_DOUBLE, 1024, 256)));
        const tg_plan plan = ended();
        ck_assert_int_eq(plan.gpu_workspace, is_small ? gpu.memory / 10 * 9 : (int64_t)sizeof(double[768][1024]));
        ck_assert_int_eq(plan.host_workspace, 0);
    }
}
END_TEST

START_TEST(a_gpu_needs_no_copies_of_its_own_memory)
{
    SKIP_WITHOUT_GPU();
    if (current_placement()->workers == CORES_ONLY)
        SKIP("no GPU is in use");
    cut_plainly(TILE);
    const tg_matrix A = use(new_in(DEVICE_MEMORY, TG_DOUBLE, N, N));
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.gpu = h100()}));
    assert_ok(tg_laset(context, 0, 1, A));
    ck_assert_int_eq(ended().gpu_workspace, 0);
    assert_ok(tg_dry_run_begin(context, &(tg_machine){0}));
    assert_error(tg_laset(context, 0, 1, A), TG_UNSUPPORTED, -3);
    assert_contains(tg_last_error()->message, "machine has none");
}
END_TEST

/* In a step of a product, a rank of a 2 x 2 grid gets half a column and half a row of tiles at most. */
START_TEST(other_ranks_tiles_are_held_for_a_few_steps)
{
    enum { LARGE_TILE = 1024, COUNT = 40, STEP_BYTES = COUNT * LARGE_TILE * LARGE_TILE * (int)sizeof(double) };
    const int64_t n = (int64_t)COUNT * LARGE_TILE;
    cut_plainly(LARGE_TILE);
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_rows = 2, .grid_cols = 2}));
    assert_ok(tg_gemm(context, 1, square(n), square(n), 0, square(n)));
    const int64_t workspace = ended().host_workspace;
    ck_assert_int_ge(workspace, STEP_BYTES);
    ck_assert_int_le(workspace, 4 * (int64_t)STEP_BYTES);
}
END_TEST

void add_figure_tests(Suite *dry_run)
{
    add_loop_test(dry_run, a_product_has_the_textbook_counts, 12);
    add_loop_test(dry_run, nccl_sends_as_many_bytes_as_mpi, 2);
    add_test(dry_run, a_machine_that_is_not_here_needs_no_workers);
    add_test(dry_run, times_add_up_and_follow_the_machine);
    add_test(dry_run, workspace_is_temporaries_and_scratch);
    add_loop_test(dry_run, calls_that_may_overlap_add_up_their_workspace, 3);
    add_test(dry_run, splits_and_emulation_take_scratch_on_every_stream);
    add_test(dry_run, a_gpu_holds_copies_of_host_memory_while_they_fit);
    add_test(dry_run, a_gpu_needs_no_copies_of_its_own_memory);
    add_test(dry_run, other_ranks_tiles_are_held_for_a_few_steps);
}

#include "tegula/dry_run.h"
#include "tests/pipelines/pipeline.h"
#include "tests/polar/singular.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/spread.h"

#include <pthread.h>
#include <starpu.h>
#include <string.h>

enum { TILE = 8, TILES = 6, N = TILE * TILES };
static const int64_t TILE_BYTES = sizeof(double[TILE][TILE]), SQUARE_BYTES = sizeof(double[N][N]);

typedef struct {
    int64_t tasks, bytes_sent;
} counts;

static counts counted_so_far(void)
{
    while (tg_wait(context) != TG_OK)
        continue;
#ifdef HAVE_CUDA
    /* A cudaMemcpy may return before it ends. The next call would wait for it, and pack tiles in further tasks. */
    if (may_use_gpu())
        assert_cuda(cudaStreamSynchronize(NULL));
#endif
    return (counts){sum_over_ranks(tg_count(context, TG_TASKS_ON_CPU) + tg_count(context, TG_TASKS_ON_GPU)),
                    sum_over_ranks(tg_count(context, TG_BYTES_SENT_BY_MPI) + tg_count(context, TG_BYTES_SENT_BY_NCCL))};
}

static counts counted_since(counts before)
{
    const counts now = counted_so_far();
    return (counts){now.tasks - before.tasks, now.bytes_sent - before.bytes_sent};
}

static tg_plan ended(void)
{
    tg_plan plan;
    assert_ok(tg_dry_run_end(context, &plan));
    return plan;
}

static void assert_counted(tg_plan plan, counts real)
{
    ck_assert_int_eq(plan.tasks, real.tasks);
    ck_assert_int_eq(plan.bytes_sent, real.bytes_sent);
}

/* Pivots decide how many rows travel. */
static void assert_bounded(tg_plan plan, counts real)
{
    ck_assert_int_eq(plan.tasks, real.tasks);
    ck_assert_int_ge(plan.bytes_sent, real.bytes_sent);
}

static tg_matrix created(tg_type type, int64_t rows, int64_t cols)
{
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_create(context, A, type, rows, cols));
    return *A;
}

static tg_matrix square(int64_t n)
{
    return created(TG_DOUBLE, n, n);
}

static tg_matrix wrapped(tg_type type, int64_t n)
{
    return use(new_in(HOST_MEMORY, type, n, n));
}

static const tg_hardware *h100(void)
{
    tg_hardware *gpu = scratch(sizeof *gpu);
    assert_ok(tg_hardware_named("H100_SXM", gpu));
    return gpu;
}

static const tg_hardware *cores(int count)
{
    tg_hardware *cpu = scratch(sizeof *cpu);
    assert_ok(tg_hardware_of_cores(count, cpu));
    return cpu;
}

/* So that the counts do not depend on the machine's rates. */
static void cut_plainly(int64_t tile)
{
    use_tile(tile);
    assert_ok(tg_set(context, "split_k", "1"));
}

/* ---- Against the same calls, really run ---- */

static bool is_a_routine(const step *s)
{
    return s->routine->compute && !s->routine->refuses_dry_run;
}

/* A step with pivots does, so that the bytes of its neighbours stay exact. */
static bool stands_alone(const step *s)
{
    return !is_a_routine(s) || s->has_pivots || s->routine->is_steered;
}

/* The dry run comes first, so the pipeline's own checks show that it has changed nothing. */
static void assert_steps_are_foreseen(pipeline *p, step *first, const step *end)
{
    const counts before = counted_so_far();
    assert_ok(tg_dry_run_begin(context, NULL));
    for (step *s = first; s < end && is_a_routine(s); s++) {
        describe("%s, step %d, %s", p->name, (int)(s - p->steps) + 1, s->routine->name);
        assert_ok(tg_set(context, "tile", s->tile));
        assert_status(s->routine->submit(context, s), s->expected.status);
    }
    const tg_plan plan = ended();
    assert_counted((tg_plan){0}, counted_since(before));
    for (step *s = first; s < end; s++)
        submit_step(context, s);
    if (is_a_routine(first) && !first->routine->is_steered)
        (first->has_pivots ? assert_bounded : assert_counted)(plan, counted_since(before));
}

START_TEST(random_calls_are_foreseen_exactly)
{
    const int longest_run = _i ? STEP_COUNT : 1, seeds = this_launch ? 1 + 4 / this_launch->every : 16;
    for (int seed = 0; seed < seeds; seed++) {
        pipeline *p = plan_pipeline(&dense_pipelines, "a dry run",
                                    100 * (uint64_t)rank_count + 50 * (uint64_t)_i + (uint64_t)seed);
        for (step *first = p->steps, *end = first; first < p->steps + STEP_COUNT; first = end) {
            for (end++; end < p->steps + STEP_COUNT && end - first < longest_run; end++)
                if (stands_alone(first) || stands_alone(end))
                    break;
            assert_steps_are_foreseen(p, first, end);
        }
        verify_pipeline(p);
        clean_up();
    }
}
END_TEST

static void solve_by_lu(tg_op op, tg_matrix A, tg_matrix B)
{
    const tg_matrix pivots = created(TG_INT32, N, 1);
    assert_ok(tg_getrf(context, A, pivots));
    assert_ok(tg_getrs(context, op, A, pivots, B));
}

/* At most all of a tile's rows go there and back, in every column. */
START_TEST(pivoting_sends_no_more_than_foreseen)
{
    use_tile(TILE);
    view A = new_matrix(TG_DOUBLE, N, N), B = new_matrix(TG_DOUBLE, N, _i % 2 ? N : 3);
    fill_randomly(A);
    fill_randomly(B);
    use(A), use(B);
    const counts before = counted_so_far();
    assert_ok(tg_dry_run_begin(context, NULL));
    solve_by_lu((tg_op)(_i % 3), A.handle, B.handle);
    const tg_plan plan = ended();
    solve_by_lu((tg_op)(_i % 3), A.handle, B.handle);
    const counts real = counted_since(before);
    assert_bounded(plan, real);
    const int64_t rows_that_may_move = rank_count > 1 ? N + TILES * rank_count : 0;
    ck_assert_int_le(plan.bytes_sent, real.bytes_sent + 2 * rows_that_may_move * (N + B.cols) * (int)sizeof(double));
}
END_TEST

static void multiply_and_update(tg_matrix A, tg_matrix C, tg_matrix H)
{
    assert_ok(tg_gemm(context, 1, tg_transpose(A), A, 0.5, C));
    assert_ok(tg_herk(context, 1, tg_transpose(A), 0, tg_lower(H)));
}

START_TEST(partial_sums_are_foreseen_exactly)
{
    const char *const splits[] = {"auto", "2", "5"};
    const int64_t side = _i % 2 ? TILE : 2 * TILE + 1, length = _i < 6 ? 5 * N + 3 : 5000;
    use_tile(_i < 6 ? TILE : 0);
    assert_ok(tg_set(context, "split_k", splits[_i % 3]));
    view operands[] = {new_matrix(TG_DOUBLE, length, side), new_matrix(TG_DOUBLE, side, side),
                       new_matrix(TG_DOUBLE, side, side)};
    for (int i = 0; i < COUNT(operands); i++) {
        fill_randomly(operands[i]);
        use(operands[i]);
    }
    const counts before = counted_so_far();
    assert_ok(tg_dry_run_begin(context, NULL));
    multiply_and_update(operands[0].handle, operands[1].handle, operands[2].handle);
    const tg_plan plan = ended();
    multiply_and_update(operands[0].handle, operands[1].handle, operands[2].handle);
    assert_counted(plan, counted_since(before));
    if (_i < 6 && _i % 3 > 0)
        ck_assert_int_ge(plan.host_workspace, TILE_BYTES);
}
END_TEST

static void solve_eigenproblems(tg_matrix A, tg_matrix B, tg_matrix T, tg_matrix Z)
{
    const tg_matrix d = tg_block(T, 0, 0, A.rows, 1), e = tg_block(T, 0, 1, A.rows - 1, 1);
    const tg_matrix w = tg_block(T, 0, 2, Z.cols, 1);
    tg_reflectors *Q = NULL;
    tg_factor *F = NULL;
    assert_ok(tg_sytrd(context, tg_upper(A), d, e, &Q));
    assert_ok(tg_stedc(context, d, e, 1, w, Z));
    assert_ok(tg_ormtr(context, TG_LEFT, TG_PLAIN, Q, Z));
    tg_reflectors_free(Q);
    assert_ok(tg_factorize(context, TG_EIGEN, 0, tg_lower(A), &F));
    assert_ok(tg_solve(context, F, TG_PLAIN, Z, Z));
    tg_factor_free(F);
    assert_ok(tg_sytrd_in_place(context, tg_lower(A), d, e, tg_block(Z, 0, 0, e.rows, 1)));
    assert_ok(tg_fill(context, d, Z));
    assert_ok(tg_sygvd(context, TG_BAX, 0, tg_lower(A), tg_lower(B), 0, w, Z));
}

START_TEST(eigenproblems_are_foreseen_exactly)
{
    enum { ORDER = 140 };
    cut_plainly(32);
    const tg_matrix A = use(new_holding(TG_COMPLEX_FLOAT, random_hermitian(TG_COMPLEX_FLOAT, ORDER, 1)));
    const tg_matrix B = use(new_holding(TG_COMPLEX_FLOAT, well_conditioned(TG_COMPLEX_FLOAT, ORDER)));
    const tg_matrix T = created(TG_FLOAT, ORDER, 3), Z = created(TG_COMPLEX_FLOAT, ORDER, _i ? ORDER - 1 : 20);
    const counts before = counted_so_far();
    assert_ok(tg_dry_run_begin(context, NULL));
    solve_eigenproblems(A, B, T, Z);
    const tg_plan plan = ended();
    solve_eigenproblems(A, B, T, Z);
    assert_counted(plan, counted_since(before));
}
END_TEST

static void take_apart(tg_matrix A, tg_matrix X, tg_matrix s, tg_matrix VH)
{
    assert_ok(tg_newton_schulz(context, 0, 5, NULL, A, X));
    assert_ok(tg_polar(context, 0, A, X, VH, TG_NONE));
    assert_ok(tg_gesvd(context, A, s, X, VH, TG_NONE));
}

/* A dry run cannot know the condition, and takes a poor one. */
START_TEST(singular_values_are_foreseen_for_an_ill_conditioned_matrix)
{
    enum { ROWS = 100, COLS = 48 };
    cut_plainly(16);
    const dense values = constant(COLS, 1, 1);
    values.values[COLS - 1] = 4e-15;
    const tg_matrix A = use(new_holding(TG_DOUBLE, with_singular_values(TG_DOUBLE, ROWS, COLS, values)));
    const tg_matrix X = created(TG_DOUBLE, ROWS, COLS), s = created(TG_DOUBLE, COLS, 1);
    const tg_matrix VH = created(TG_DOUBLE, COLS, COLS);
    const counts before = counted_so_far();
    assert_ok(tg_dry_run_begin(context, NULL));
    take_apart(A, X, s, VH);
    const tg_plan plan = ended();
    take_apart(A, X, s, VH);
    assert_counted(plan, counted_since(before));
}
END_TEST

static void run_a_program(void)
{
    const tg_matrix A = square(N), B = square(N), X = created(TG_DOUBLE, N, 2), G = created(TG_DOUBLE, 2, 2);
    cut_plainly(TILE);
    assert_ok(tg_laset(context, 0, 4, A));
    assert_ok(tg_gemm(context, 1, A, tg_transpose(A), 0, B));
    assert_ok(tg_potrf(context, tg_lower(B)));
    assert_ok(tg_potrs(context, tg_lower(B), X));
    assert_ok(tg_gemm(context, 1, tg_transpose(X), X, 1, G));
    cut_plainly(TILE + 3);
    assert_ok(tg_getrf(context, tg_block(A, 1, 1, N - 1, N - 1), TG_NONE));
    assert_ok(tg_herk(context, 1, A, 1, tg_upper(B)));
    assert_ok(tg_norm(context, TG_NORM_ONE, B, tg_block(G, 0, 0, 1, 1)));
}

START_TEST(a_described_machine_counts_like_the_real_one)
{
    tg_machine like_this = {.gpu = may_use_gpu() ? h100() : NULL};
    like_this.grid_rows = this_launch ? this_launch->rows : 1;
    like_this.grid_cols = this_launch ? this_launch->cols : 1;
    const counts before = counted_so_far();
    assert_ok(tg_dry_run_begin(context, &like_this));
    run_a_program();
    const tg_plan plan = ended();
    run_a_program();
    assert_counted(plan, counted_since(before));
    ck_assert_int_eq(plan.calls, 8);
    ck_assert_int_eq(plan.tile, TILE + 3);
}
END_TEST

/* With the option check_calls, any communication would hang. */
START_TEST(one_rank_may_ask_alone)
{
#ifdef HAVE_MPI
    cut_plainly(TILE);
    assert_ok(tg_set(context, "check_calls", "on"));
    tg_grid *grid = scratch_grid(MPI_COMM_WORLD, this_launch->rows, this_launch->cols);
    assert_ok(tg_set_grid(context, grid));
    tg_matrix A = square(N), hollow = {0}, alone = {0};
    tg_plan plan = {0};
    if (is_last()) {
        assert_ok(tg_dry_run_begin(context, NULL));
        assert_ok(tg_create_replicated(context, &alone, grid, TG_DOUBLE, 1, 1));
        assert_ok(tg_create_like(context, &hollow, A, TG_DOUBLE, N, N));
        assert_ok(tg_gemm(context, 1, A, A, 0, hollow));
        assert_ok(tg_free(&alone));
        plan = ended();
        ck_assert_ptr_eq(tg_grid_of(hollow), grid);
        assert_error(tg_clone(context, &alone, hollow), TG_INVALID_ARGUMENT, -2);
    }
    const counts before = counted_so_far();
    assert_ok(tg_gemm(context, 1, A, A, 0, square(N)));
    assert_counted((tg_plan){.tasks = sum_over_ranks(plan.tasks), .bytes_sent = sum_over_ranks(plan.bytes_sent)},
                   counted_since(before));

    describe("a hollow matrix outlives its grid");
    clean_up();
    assert_ok(tg_dry_run_begin(context, NULL));
    assert_error(tg_laset(context, 0, 0, hollow), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, is_last() ? "a grid that was freed" : "zeroed");
    assert_ok(tg_free(&hollow));
#endif
}
END_TEST

START_TEST(a_real_grid_keeps_its_shape_on_a_described_machine)
{
    cut_plainly(TILE);
    const tg_matrix A = square(N), B = square(N), C = square(N);
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_rows = 5, .grid_cols = 5}));
    assert_ok(tg_gemm(context, 1, A, B, 0, C));
    assert_error(tg_copy(context, A, square(N)), TG_UNSUPPORTED, -2);
    assert_contains(tg_last_error()->message, "only one of those is real");
    ck_assert_int_eq(ended().bytes_sent, SQUARE_BYTES * (this_launch->rows + this_launch->cols - 2));
}
END_TEST

/* ---- The figures ---- */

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

/* ---- What it leaves alone ---- */

static void collect_line(tg_log_kind kind, const char *message, void *lines)
{
    (void)kind;
    (void)fprintf(lines, "%s\n", message);
}

START_TEST(tilings_and_failures_stay)
{
    const view A = failing_at(context, 7);
    assert_error(tg_check(A.handle), TG_NOT_POSITIVE_DEFINITE, 7);
    cut_plainly(SMALL_TILE + 1);
    assert_ok(tg_dry_run_begin(context, NULL));
    assert_ok(tg_laset(context, 0, 1, A.handle));
    assert_ok(tg_potrf(context, tg_lower(A.handle)));
    ck_assert_int_eq(ended().tile, SMALL_TILE + 1);
    assert_error(tg_check(A.handle), TG_NOT_POSITIVE_DEFINITE, 7);

    FILE *lines = scratch_file();
    listen_to_log("hints", collect_line, lines);
    assert_ok(tg_potrf(context, tg_lower(A.handle)));
    assert_contains(contents_of(lines), scratch_text("from tiles of %d to tiles of %d", SMALL_TILE, SMALL_TILE + 1));
}
END_TEST

START_TEST(pending_work_goes_on)
{
    cut_plainly(SMALL_TILE);
    const view A = new_in(HOST_MEMORY, TG_DOUBLE, SMALL_ORDER, SMALL_ORDER);
    fill_behind_gate(context, use(A), 3);
    const double progress = tg_progress(context);
    assert_ok(tg_dry_run_begin(context, NULL));
    cut_plainly(SMALL_TILE + 1);
    assert_ok(tg_potrf(context, tg_lower(A.handle)));
    assert_ok(tg_after_stream(context, NULL));
    ck_assert_double_eq(tg_progress(context), progress);
    ck_assert(!tg_ready(A.handle));
    open_gate();
    assert_ok(tg_wait(context));
    assert_equal(result_of(A), constant(SMALL_ORDER, SMALL_ORDER, 3));
    assert_ok(tg_finalize());
    assert_ok(tg_potrf(context, tg_lower(A.handle)));
    ck_assert_int_eq(ended().calls, 2);
}
END_TEST

typedef struct {
    tg_matrix A;
    _Atomic int runs, refusals;
    _Atomic bool stops;
} asker;

/* The last dry run is left for the end of the thread to free. */
static void *keep_asking(void *arg)
{
    asker *a = arg;
    for (tg_plan plan; !tg_dry_run_begin(NULL, NULL) && !a->stops; a->runs++)
        a->refusals += tg_set(NULL, "tile", a->runs % 2 ? "5" : "7") || tg_getrf(NULL, a->A, TG_NONE) ||
                       tg_dry_run_end(NULL, &plan) || plan.tasks == 0;
    return NULL;
}

START_TEST(other_threads_carry_on)
{
    cut_plainly(TILE);
    const linear_system system = new_system(_i ? CREATED_MEMORY : HOST_MEMORY, N);
    asker a = {system.A.of->handle};
    use(system.A), use(system.B);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_asking, &a), 0);
    const bool was_asking = reaches(&a.runs, 1);
    const bool failed = tg_potrf(context, system.A.handle) || !reaches(&a.runs, a.runs + 2) ||
                        tg_potrs(context, system.A.handle, system.B.handle) || tg_wait(context);
    a.stops = true;
    pthread_join(thread, NULL);
    ck_assert(was_asking && !failed && a.refusals == 0);
    assert_solution(TG_DOUBLE, system.a, result_of(system.B), system.b);
}
END_TEST

/* ---- Hollow matrices ---- */

static void never_called(tg_status status, void *arg)
{
    (void)status, (void)arg;
    abort();
}

static void assert_refused_as_hollow(tg_status status)
{
    ck_assert_int_eq(status, TG_INVALID_ARGUMENT);
    assert_contains(tg_last_error()->message, "was created in a dry run");
}

START_TEST(hollow_matrices_serve_dry_runs_alone)
{
    tg_matrix made = {0};
    tg_scalar value = 0;
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_rows = 1 + _i}));
    const tg_matrix huge = created(TG_HALF, INT32_MAX, INT32_MAX), A = square(N);
    assert_refused_as_hollow(tg_sync(A));
    ended();
    assert_refused_as_hollow(tg_potrf(context, tg_lower(A)));
    assert_refused_as_hollow(tg_copy(context, square(N), A));
    assert_refused_as_hollow(tg_check(huge));
    assert_refused_as_hollow(tg_peek(A));
    assert_refused_as_hollow(tg_sync_stream(A, NULL));
    assert_refused_as_hollow(tg_then(A, never_called, NULL));
    assert_refused_as_hollow(tg_element(A, 0, 0, &value));
    assert_refused_as_hollow(tg_clone(context, &made, A));
    assert_refused_as_hollow(tg_create_like(context, &made, A, TG_DOUBLE, 1, 1));
    assert_refused_as_hollow(tg_write(context, A, scratch_text("%s/A.npy", scratch_folder())));
    ck_assert_ptr_null(made.storage);
    assert_ok(tg_finalize());

    describe("it lies on the grid of the next machine");
    cut_plainly(TILE);
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_cols = 3}));
    assert_ok(tg_gemm(context, 1, A, square(N), 0, square(N)));
    ck_assert_int_eq(ended().bytes_sent, 2 * SQUARE_BYTES);
}
END_TEST

START_TEST(matrices_may_be_freed_at_any_time)
{
    tg_context *other = NULL;
    tg_matrix real = {0}, hollow = {0}, again = {0};
    assert_ok(tg_context_create(&other));
    assert_ok(tg_create(other, &real, TG_DOUBLE, N, N));
    assert_ok(tg_dry_run_begin(other, NULL));
    assert_ok(tg_clone(other, &hollow, real));
    assert_error(tg_resize(other, &real, 1, 1), TG_UNSUPPORTED, -1);
    ck_assert_int_eq(real.rows, N);
    assert_ok(tg_resize(other, &hollow, N + 1, N));
    const tg_matrix stale = real;
    assert_ok(tg_free(&real));
    assert_ok(tg_create(other, &again, TG_FLOAT, 3, 3));
    assert_ok(tg_potrf(other, tg_lower(again)));
    assert_error(tg_laset(other, 0, 0, stale), TG_INVALID_ARGUMENT, -3);
    assert_ok(tg_free(&again));
    tg_context_free(other);
    assert_ok(tg_free(&hollow));
    ck_assert_ptr_null(hollow.storage);
}
END_TEST

/* ---- Refusals ---- */

START_TEST(begin_and_end_come_in_pairs)
{
    tg_plan plan = {.calls = -1};
    assert_error(tg_dry_run_end(context, &plan), TG_INVALID_ARGUMENT, 0);
    assert_contains(tg_last_error()->message, "not in a dry run");
    ck_assert_int_eq(plan.calls, -1);
    assert_ok(tg_dry_run_begin(context, NULL));
    assert_ok(tg_laset(context, 0, 0, square(1)));
    assert_error(tg_dry_run_begin(context, NULL), TG_INVALID_ARGUMENT, 0);
    assert_contains(tg_last_error()->message, "in a dry run already");
    assert_error(tg_dry_run_end(context, NULL), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_potrf(context, square(N)), TG_INVALID_ARGUMENT, -1);
    plan = ended();
    ck_assert(plan.calls == 1 && plan.tasks == 1);
}
END_TEST

START_TEST(bad_machines_are_refused)
{
    tg_hardware stopped = *h100();
    stopped.clock = -1;
    const struct {
        tg_machine machine;
        const char *message;
    } cases[] = {{{.gpu = &stopped}, "faulty gpu: its clock"},
                 {{.cpu = &(tg_hardware){.is_cpu = true}}, "faulty cpu"},
                 {{.cpu = h100()}, "a GPU as its cpu"},
                 {{.gpu = cores(1)}, "CPU cores as its gpu"},
                 {{.gpu = h100(), .gpus = -1}, "valid values: 0 to"},
                 {{.gpus = 2}, "its gpu is NULL"},
                 {{.grid_rows = -1}, "a grid of -1 x 0"},
                 {{.grid_rows = INT32_MAX, .grid_cols = INT32_MAX}, "at most 16384 ranks"},
                 {{.reserved[7] = 1}, "reserved"}};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_error(tg_dry_run_begin(context, &cases[i].machine), TG_INVALID_ARGUMENT, -1);
        assert_contains(tg_last_error()->message, cases[i].message);
    }
    assert_solver_works();
}
END_TEST

START_TEST(what_needs_elements_is_refused)
{
    tg_matrix A = wrapped(TG_DOUBLE, 2), read = {0};
    const char *path = scratch_text("%s/A.npy", scratch_folder());
    tg_scalar value = 5;
    tg_plan plan;
    assert_ok(tg_dry_run_begin(NULL, NULL));
    const tg_status of_element = tg_element(A, 0, 0, &value);
    assert_ok(tg_dry_run_end(NULL, &plan));
    ck_assert(of_element == TG_UNSUPPORTED && value == 5 && plan.calls == 0);

    assert_ok(tg_write(context, A, path));
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_rows = 2}));
    assert_error(tg_write(context, A, path), TG_UNSUPPORTED, 0);
    assert_error(tg_read(context, &read, TG_DENSE, path), TG_UNSUPPORTED, 0);
    assert_contains(tg_last_error()->message, "in a dry run");
    assert_ok(tg_element(A, 0, 0, &value));
    assert_error(tg_copy(context, A, square(2)), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "only matrices created in a dry run lie on its machine's grid");
}
END_TEST

START_TEST(a_plan_that_would_take_hours_is_refused)
{
    assert_ok(tg_dry_run_begin(context, &(tg_machine){.grid_rows = 1 + 3 * _i}));
    use_tile(100);
    const tg_matrix A = square(200000);
    assert_error(tg_potrf(context, tg_lower(A)), TG_UNSUPPORTED, 0);
    assert_contains(tg_last_error()->message, "about 1.3e+09 tasks");
    assert_error(tg_gemm(context, 1, A, A, 0, square(200000)), TG_UNSUPPORTED, 0);
    use_tile(0);
    const tg_matrix largest = created(TG_FLOAT, 1 << 30, 1 << 30);
    assert_error(tg_getrf(context, largest, TG_NONE), TG_UNSUPPORTED, 0);
    assert_error(tg_laset(context, 0, 0, largest), TG_OUT_OF_MEMORY, 0);
    assert_contains(tg_last_error()->message, "too many to keep track of");
    ck_assert_int_eq(ended().tasks, 0);
}
END_TEST

/* Each of its 10^12 tasks would be dropped, one by one. */
START_TEST(a_refused_real_call_skips_its_loop_nest)
{
    enum { ORDER = 20000 };
    tg_matrix A = {0};
    double never_touched = 0;
    use_tile(1);
    assert_ok(tg_wrap(context, &A, TG_DOUBLE, ORDER, ORDER, &never_touched, ORDER));
    assert_error(tg_potrf(context, tg_lower(A)), TG_OUT_OF_MEMORY, 0);
    assert_ok(tg_free(&A));
}
END_TEST

Suite *dry_run_suite(void)
{
    Suite *suite = suite_create("dry_run");
    add_loop_test(suite, random_calls_are_foreseen_exactly, 2);
    add_loop_test(suite, eigenproblems_are_foreseen_exactly, 2);
    add_test(suite, singular_values_are_foreseen_for_an_ill_conditioned_matrix);
    add_loop_test(suite, pivoting_sends_no_more_than_foreseen, 12);
    add_loop_test(suite, partial_sums_are_foreseen_exactly, 8);
    add_test(suite, a_described_machine_counts_like_the_real_one);
    if (this_launch) {
        add_test(suite, one_rank_may_ask_alone);
        add_test(suite, a_real_grid_keeps_its_shape_on_a_described_machine);
        return suite;
    }
    add_loop_test(suite, a_product_has_the_textbook_counts, 12);
    add_loop_test(suite, nccl_sends_as_many_bytes_as_mpi, 2);
    add_test(suite, a_machine_that_is_not_here_needs_no_workers);
    add_test(suite, times_add_up_and_follow_the_machine);
    add_test(suite, workspace_is_temporaries_and_scratch);
    add_loop_test(suite, calls_that_may_overlap_add_up_their_workspace, 3);
    add_test(suite, splits_and_emulation_take_scratch_on_every_stream);
    add_test(suite, a_gpu_holds_copies_of_host_memory_while_they_fit);
    add_test(suite, a_gpu_needs_no_copies_of_its_own_memory);
    add_test(suite, other_ranks_tiles_are_held_for_a_few_steps);
    add_test(suite, tilings_and_failures_stay);
    add_test(suite, pending_work_goes_on);
    add_loop_test(suite, other_threads_carry_on, 2);
    add_loop_test(suite, hollow_matrices_serve_dry_runs_alone, 2);
    add_test(suite, matrices_may_be_freed_at_any_time);
    add_test(suite, begin_and_end_come_in_pairs);
    add_test(suite, bad_machines_are_refused);
    add_test(suite, what_needs_elements_is_refused);
    add_loop_test(suite, a_plan_that_would_take_hours_is_refused, 2);
    add_test(suite, a_refused_real_call_skips_its_loop_nest);
    return suite;
}

/* Dry runs against the same calls, really run. */
#include "tests/dry/dry_runs.h"
#include "tests/pipelines/pipeline.h"
#include "tests/polar/singular.h"
#include "tests/support/suite_parts.h"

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
    add_figure_tests(suite);
    add_isolation_tests(suite);
    return suite;
}

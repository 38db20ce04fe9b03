/* The options trace and graph. */
#include "tests/support/suite_parts.h"
#include "tests/trace/traced.h"

#include <string.h>

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

/* Its two solves have three trsm and three gemm each. */
enum { POTRS_TASKS = 12 };

static int64_t tasks_run(void)
{
    return tg_count(context, TG_TASKS_ON_CPU) + tg_count(context, TG_TASKS_ON_GPU);
}

/* ---- The timeline ---- */

START_TEST(the_timeline_has_each_task_with_its_worker_call_and_tile)
{
    USE_WORKERS_OR_SKIP(_i);
    const char *path = write_to_new_file("trace");
    assert_solver_works();
    const int cores = workers_of(0), streams = workers_of(1);
    assert_ok(tg_finalize());

    const timeline all = read_timeline(path), calls = events_of(all, "call", NULL);
    ck_assert_int_eq(count_rows(all, 0, "core "), cores);
    ck_assert_int_eq(count_rows(all, 0, "GPU "), streams);
    const timeline factor = events_of(all, "task", "tg_potrf"), solve = events_of(all, "task", "tg_potrs");
    ck_assert(factor.count == COUNT(cholesky) && solve.count == POTRS_TASKS);
    assert_is_cholesky(factor.events, events_of(calls, "call", "tg_potrf").events);
    assert_writes(&solve.events[0], "B", 0, 0);
    assert_writes(&solve.events[2], "B", 2, 0);
    for (const event *call = calls.events; call < calls.events + calls.count; call++)
        ck_assert(strcmp(call->row, "calls") == 0 && strcmp(call->name, text_in(call->args, "routine")) == 0);

    const timeline tasks = events_of(all, "task", NULL);
    int on_gpu = 0;
    for (const event *task = tasks.events; task < tasks.events + tasks.count; task++) {
        assert_contains(task->row, ran_on_gpu(task) ? " stream " : "core ");
        on_gpu += ran_on_gpu(task);
    }
    ck_assert_int_eq(tasks.count, tasks_run());
    ck_assert_int_eq(on_gpu, tg_count(context, TG_TASKS_ON_GPU));
    ck_assert(_i != GPUS_ONLY || on_gpu == tasks.count);
}
END_TEST

/* The operands lie at different offsets in one matrix, so no tiling of it suits them all. */
START_TEST(a_temporary_is_named_after_its_argument)
{
    use_workers(CORES_ONLY);
    const char *path = write_to_new_file("trace");
    use_tile(SMALL_TILE);
    const tg_matrix W = new_identity(40);
    assert_ok(tg_gemm(context, 1, tg_block(W, 1, 1, 8, 8), tg_block(W, 2, 11, 8, 8), 1, tg_block(W, 3, 21, 8, 8)));
    assert_ok(tg_finalize());
    const timeline tasks = events_of(read_timeline(path), "task", "tg_gemm");
    int products = 0;
    for (const event *task = tasks.events; task < tasks.events + tasks.count; task++) {
        if (strcmp(task->name, "gemm") == 0) {
            ck_assert_str_eq(text_in(task->args, "matrix"), "copy of C");
            products++;
        }
    }
    ck_assert_int_eq(products, 8);
    ck_assert_str_eq(text_in(tasks.events[tasks.count - 1].args, "matrix"), "C");
}
END_TEST

/* More than are kept in memory. */
START_TEST(a_long_timeline_loses_no_task)
{
    use_workers(CORES_ONLY);
    const char *path = write_to_new_file("trace");
    factor_identity(48, 1);
    assert_ok(tg_finalize());
    const timeline tasks = events_of(read_timeline(path), "task", NULL);
    ck_assert_int_eq(tasks.count, 48 * 49 * 50 / 6);
    const int64_t first = integer_in(tasks.events[0].args, "task");
    for (int t = 0; t < tasks.count; t++)
        if (integer_in(tasks.events[t].args, "task") != first + t)
            ck_abort_msg("task %d is missing", t);
}
END_TEST

/* ---- Times ---- */

static void nap_on_host(const tg_tile *tile, const void *unused)
{
    (void)tile, (void)unused;
    nap(NULL);
}

/* Returns at once, so only the GPU's clock sees the nap. */
static void nap_in_stream(const tg_tile *tile, const void *unused)
{
    (void)tile, (void)unused;
#ifdef HAVE_CUDA
    (void)cudaLaunchHostFunc(tile->stream, nap, NULL);
#endif
}

static const struct {
    worker_kind workers;
    tg_generator generator;
    const char *row, *place;
} naps[] = {
    {CORES_ONLY, {.cpu = nap_on_host}, "core ", "generate CPU"},
    {GPUS_ONLY, {.gpu = nap_in_stream}, " stream ", "generate GPU 0"},
    {GPUS_ONLY, {.cpu = nap_on_host}, " on the host", "generate CPU"},
};

/* Naps follow each other on one tile, between two calls. The clocks must agree to within a third of a nap. */
START_TEST(tasks_last_as_long_as_they_take)
{
    enum { NAPS = 3 };
    const double nap_us = 1e6 * NAP_SECONDS, slack_us = nap_us / 3;
    USE_WORKERS_OR_SKIP(naps[_i].workers);
    const char *path = write_to_new_file("trace");
    assert_ok(tg_set(NULL, "stats", "on"));
    FILE *captured = capture_stderr();
    use_tile(SMALL_TILE);
    const tg_matrix A = new_identity(SMALL_TILE);
    for (int n = 0; n < NAPS; n++)
        assert_ok(tg_generate(context, &naps[_i].generator, A));
    assert_ok(tg_wait(context));
    assert_ok(tg_laset(context, 0, 0, A));
    assert_ok(tg_finalize());

    const timeline all = read_timeline(path), tasks = events_of(all, "task", "tg_generate");
    ck_assert_int_eq(tasks.count, NAPS);
    double free_from = events_of(all, "call", "tg_generate").events->start, total_us = 0;
    for (const event *task = tasks.events; task < tasks.events + NAPS; task++) {
        assert_contains(task->row, naps[_i].row);
        ck_assert_double_gt(task->start, free_from - slack_us);
        ck_assert_double_gt(task->end - task->start, 0.9 * nap_us);
        ck_assert(!ran_on_gpu(task) || task->start >= number_in(task->args, "launched"));
        free_from = task->end;
        total_us += task->end - task->start;
    }
    ck_assert_double_gt(events_of(all, "call", "tg_laset").events->start, free_from - slack_us);
    const char *stats = contents_of(captured);
    ck_assert_double_eq_tol(1e3 * stats_number(stats, naps[_i].place, TOTAL_MS), total_us, 1);
    ck_assert_double_eq_tol(stats_number(stats, naps[_i].place, EACH_US), total_us / NAPS, 0.1);
}
END_TEST

/* ---- The graph ---- */

START_TEST(the_graph_joins_each_task_to_those_whose_output_it_reads)
{
    use_workers(CORES_ONLY);
    const char *path = write_to_new_file("graph");
    assert_solver_works();
    assert_ok(tg_finalize());

    const graph dag = read_graph(path);
    ck_assert_int_eq(dag.node_count, COUNT(cholesky) + POTRS_TASKS);
    for (int t = 0; t < COUNT(cholesky); t++) {
        describe("task %d of Cholesky", t);
        assert_contains(dag.nodes[t].label,
                        scratch_text("%s A(%d,%d)\\ntg_potrf #", cholesky[t].codelet, cholesky[t].i, cholesky[t].j));
        for (int from = 0; from < dag.node_count; from++)
            ck_assert_int_eq(has_edge(dag, from, t), cholesky[t].follows >> from & 1);
    }
    describe("the solve starts after the first tile of the factor, and not after all");
    assert_contains(dag.nodes[COUNT(cholesky)].label, "trsm B(0,0)\\ntg_potrs #");
    for (int from = 0; from < dag.node_count; from++)
        ck_assert_int_eq(has_edge(dag, from, COUNT(cholesky)), from == 0);
}
END_TEST

START_TEST(the_graph_follows_a_matrix_that_is_cut_anew)
{
    enum { OLD_TILES = 4, RETILING = OLD_TILES, FACTORIZATION };
    use_workers(CORES_ONLY);
    const char *path = write_to_new_file("graph");
    const tg_matrix A = new_identity(8);
    use_tile(4);
    assert_ok(tg_laset(context, 0, 1, A));
    use_tile(8);
    assert_ok(tg_potrf(context, tg_lower(A)));
    assert_ok(tg_finalize());

    const graph dag = read_graph(path);
    ck_assert(dag.node_count == FACTORIZATION + 1 && dag.edge_count == OLD_TILES + 1);
    ck_assert_str_eq(dag.nodes[RETILING].label, "retile");
    for (int old = 0; old < OLD_TILES; old++)
        ck_assert(has_edge(dag, old, RETILING));
    ck_assert(has_edge(dag, RETILING, FACTORIZATION));
}
END_TEST

Suite *trace_suite(void)
{
    Suite *suite = suite_create("trace");
    add_loop_test(suite, the_timeline_has_each_task_with_its_worker_call_and_tile, WORKER_KINDS);
    add_test(suite, a_temporary_is_named_after_its_argument);
    add_test(suite, a_long_timeline_loses_no_task);
    add_loop_test(suite, tasks_last_as_long_as_they_take, COUNT(naps));
    add_test(suite, the_graph_joins_each_task_to_those_whose_output_it_reads);
    add_test(suite, the_graph_follows_a_matrix_that_is_cut_anew);
    add_stats_tests(suite);
    add_trace_file_tests(suite);
    add_nvtx_tests(suite);
    return suite;
}

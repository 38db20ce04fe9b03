/* The options trace, graph and stats, and the ranges for a profiler. */
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/trace/watched.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

enum { TASKS, TOTAL_MS, EACH_US, RATE };
enum { BUSY_MS, IDLE_MS, IDLE_PERCENT };
enum { WORKER_KINDS = CORES_AND_GPUS + 1, TILE_BYTES = sizeof(double) * SMALL_TILE * SMALL_TILE };

/* Of 3 x 3 tiles, in order, each with the tasks whose output it reads. */
static const struct {
    const char *codelet;
    int i, j;
    unsigned follows;
} cholesky[] = {
    {"potrf", 0, 0, 0},      {"trsm", 1, 0, 1 << 0},          {"trsm", 2, 0, 1 << 0},
    {"herk", 1, 1, 1 << 1},  {"gemm", 2, 1, 1 << 1 | 1 << 2}, {"herk", 2, 2, 1 << 2},
    {"potrf", 1, 1, 1 << 3}, {"trsm", 2, 1, 1 << 4 | 1 << 6}, {"herk", 2, 2, 1 << 5 | 1 << 7},
    {"potrf", 2, 2, 1 << 8},
};

/* Its two solves have three trsm and three gemm each. */
enum { POTRS_TASKS = 12 };

static const char *new_path(void)
{
    return scratch_text("%s/output", scratch_folder());
}

/* Stops the workers, so that options can be set. */
static void use_workers(worker_kind kind)
{
    stop_workers();
    assert_ok(tg_set(NULL, "gpus", kind == CORES_ONLY ? "0" : "1"));
    assert_ok(tg_set(NULL, "cores", kind == GPUS_ONLY ? "0" : NULL));
}

#define USE_WORKERS_OR_SKIP(kind) \
    do {                          \
        if ((kind) != CORES_ONLY) \
            SKIP_WITHOUT_GPU();   \
        use_workers(kind);        \
    } while (0)

static const char *write_to_new_file(const char *option)
{
    const char *path = new_path();
    assert_ok(tg_set(NULL, option, path));
    return path;
}

static int workers_of(int device_index)
{
    const tg_device_info *device = NULL;
    assert_ok(tg_device(device_index, &device));
    return device ? device->workers : 0;
}

static tg_matrix new_identity(int64_t n)
{
    double *elements = scratch(sizeof *elements * (size_t)(n * n));
    for (int64_t i = 0; i < n; i++)
        elements[i + i * n] = 1;
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_wrap(context, A, TG_DOUBLE, n, n, elements, n));
    return *A;
}

static void factor_identity(int64_t n, int64_t tile)
{
    use_tile(tile);
    const tg_matrix A = new_identity(n);
    assert_ok(tg_potrf(context, tg_lower(A)));
    assert_ok(tg_sync(A));
}

static int64_t tasks_run(void)
{
    return tg_count(context, TG_TASKS_ON_CPU) + tg_count(context, TG_TASKS_ON_GPU);
}

/* ---- The timeline ---- */

static bool ran_on_gpu(const event *task)
{
    return find_member(task->args, "launched");
}

static void assert_writes(const event *task, const char *matrix, int i, int j)
{
    const json *tile = member(task->args, "tile")->first;
    ck_assert_str_eq(text_in(task->args, "matrix"), matrix);
    ck_assert(tile->number == i && tile->next->number == j && !tile->next->next);
}

static void assert_is_cholesky(const event *tasks, const event *call)
{
    for (int t = 0; t < COUNT(cholesky); t++) {
        describe("task %d of Cholesky", t);
        ck_assert_str_eq(tasks[t].name, cholesky[t].codelet);
        assert_writes(&tasks[t], "A", cholesky[t].i, cholesky[t].j);
        ck_assert(member(tasks[t].args, "size")->first->number == SMALL_TILE);
        ck_assert_int_eq(integer_in(tasks[t].args, "call"), integer_in(call->args, "call"));
        ck_assert_double_ge(tasks[t].start, call->start);
        /* A GPU's clock is only tied to the host's, so its tasks are judged by the launch. */
        for (int earlier = 0; earlier < t; earlier++)
            if (cholesky[t].follows & 1U << earlier)
                ck_assert_double_ge(tasks[t].start, ran_on_gpu(&tasks[earlier])
                                                        ? number_in(tasks[earlier].args, "launched")
                                                        : tasks[earlier].end);
    }
}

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

static const double NAP_SECONDS = 0.03;

static void nap(void *unused)
{
    (void)unused;
    sleep_seconds(NAP_SECONDS);
}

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

/* ---- The stats ---- */

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (const char *next = strstr(text, part); next; next = strstr(next + 1, part))
        count++;
    return count;
}

START_TEST(stats_count_tasks_and_bytes)
{
    USE_WORKERS_OR_SKIP(_i);
    assert_ok(tg_set(NULL, "stats", "1"));
    FILE *captured = capture_stderr();
    factor_identity(SMALL_ORDER, SMALL_TILE);
    ck_assert_str_eq(contents_of(captured), "");
    assert_ok(tg_finalize());
    assert_ok(tg_finalize());

    const char *stats = contents_of(captured);
    assert_contains(stats, "[tegula stats] 10 tasks in ");
    ck_assert_int_eq(occurrences(stats, "[tegula stats]"), 1);
    int on_gpu = 0;
    for (const char *const *codelet = STRINGS("potrf", "trsm", "herk", "gemm"); *codelet; codelet++) {
        int expected = 0;
        for (int t = 0; t < COUNT(cholesky); t++)
            expected += strcmp(cholesky[t].codelet, *codelet) == 0;
        const int there = (int)stats_number(stats, scratch_text("%s GPU 0", *codelet), TASKS);
        ck_assert_double_eq(there + stats_number(stats, scratch_text("%s CPU", *codelet), TASKS), expected);
        on_gpu += there;
    }
    ck_assert_int_eq(on_gpu, tg_count(context, TG_TASKS_ON_GPU));
    for (const char *const *road = STRINGS("host to GPU", "GPU to host"); *road; road++) {
        assert_contains(stats, *road);
        const double tiles = stats_number(stats, *road, 0) / TILE_BYTES;
        ck_assert_msg(_i == CORES_ONLY  ? tiles == 0
                      : _i == GPUS_ONLY ? tiles >= 6
                                        : (tiles > 0 || on_gpu == 0),
                      "%g tiles went from %s", tiles, *road);
    }
}
END_TEST

/* The tolerances are those of the printed digits. */
START_TEST(stats_give_rates_and_idle_time)
{
    enum { N = 256 };
    use_workers(CORES_ONLY);
    assert_ok(tg_set(NULL, "stats", "on"));
    assert_ok(tg_set(NULL, "cores", "1"));
    FILE *captured = capture_stderr();
    use_tile(N);
    const tg_matrix A = new_identity(N), C = new_identity(N);
    double submitted_ms = 0;
    for (int round = 0; round < 2; round++) {
        ck_assert_int_eq(workers_of(0), 1);
        const double start = seconds_now();
        assert_ok(round ? tg_copy(context, A, C) : tg_gemm(context, 1, A, A, 1, C));
        assert_ok(tg_wait(context));
        submitted_ms += 1e3 * (seconds_now() - start);
        nap(NULL);
    }
    assert_ok(tg_finalize());

    const char *stats = contents_of(captured);
    const double gemm_us = stats_number(stats, "gemm CPU", EACH_US), copy_us = stats_number(stats, "copy CPU", EACH_US);
    const double flop_rate = 2e-3 * N * N * N / gemm_us, byte_rate = 2e-3 * N * N * sizeof(double) / copy_us;
    ck_assert_double_eq_tol(stats_number(stats, "gemm CPU", RATE), flop_rate, 0.06 + flop_rate * 0.06 / gemm_us);
    ck_assert_double_eq_tol(stats_number(stats, "copy CPU", RATE), byte_rate, 0.06 + byte_rate * 0.06 / copy_us);
    ck_assert(occurrences(stats, " GFlop/s\n") == 1 && occurrences(stats, " GB/s\n") == 1);

    assert_contains(stats, "2 tasks in ");
    const double pending_ms = strtod(strstr(stats, " in ") + strlen(" in "), NULL);
    const double busy_ms = stats_number(stats, "core 0", BUSY_MS), idle_ms = stats_number(stats, "core 0", IDLE_MS);
    ck_assert_double_le(pending_ms, submitted_ms + 1e-3);
    ck_assert_double_eq_tol(busy_ms, 1e-3 * (gemm_us + copy_us), 1e-3);
    ck_assert_double_eq_tol(busy_ms + idle_ms, pending_ms, 2e-3);
    ck_assert_double_eq_tol(stats_number(stats, "core 0", IDLE_PERCENT), 100 * idle_ms / pending_ms,
                            0.06 + 0.1 / pending_ms);
}
END_TEST

/* ---- Files, and the workers' life ---- */

START_TEST(a_restart_adds_to_the_same_files_and_counts_anew)
{
    use_workers(CORES_ONLY);
    const char *trace = save(text_bytes("from an earlier run")), *dag = save(text_bytes("likewise"));
    assert_ok(tg_set(NULL, "trace", trace));
    assert_ok(tg_set(NULL, "graph", dag));
    assert_ok(tg_set(NULL, "stats", "on"));
    FILE *captured = capture_stderr();
    for (int run = 1; run <= 2; run++) {
        factor_identity(SMALL_ORDER, SMALL_TILE);
        assert_error(tg_set(NULL, "trace", NULL), TG_INVALID_ARGUMENT, -1);
        assert_ok(tg_finalize());
        const timeline all = read_timeline(trace), tasks = events_of(all, "task", NULL);
        const int total = run * COUNT(cholesky);
        ck_assert(tasks.count == total && read_graph(dag).node_count == total);
        assert_is_cholesky(&tasks.events[total - COUNT(cholesky)], &events_of(all, "call", "tg_potrf").events[run - 1]);
        ck_assert_int_eq(occurrences(contents_of(captured), "] 10 tasks in "), run);
    }

    describe("with another file, and the rest switched off");
    const char *before = scratch_text("%s%s%s", text_of_file(trace), text_of_file(dag), contents_of(captured));
    const char *other = write_to_new_file("trace");
    assert_ok(tg_set(NULL, "graph", NULL));
    assert_ok(tg_set(NULL, "stats", "off"));
    factor_identity(SMALL_ORDER, SMALL_TILE);
    assert_ok(tg_finalize());
    ck_assert_int_eq(events_of(read_timeline(other), "task", NULL).count, COUNT(cholesky));
    ck_assert(strcmp(before, scratch_text("%s%s%s", text_of_file(trace), text_of_file(dag), contents_of(captured))) ==
              0);
}
END_TEST

static const char *const files_of[] = {"trace", "graph"};

START_TEST(a_path_that_cannot_be_written_refuses_the_call)
{
    use_workers(CORES_ONLY);
    const char *folder = scratch_folder(), *taken = write_to_new_file(files_of[!_i]);
    const char *const cases[][2] = {{scratch_text("%s/missing/file", folder), strerror(ENOENT)},
                                    {folder, strerror(EISDIR)},
                                    {"/dev/null", "it is not a regular file"},
                                    {taken, "another option writes there"}};
    view A = new_in(HOST_MEMORY, TG_DOUBLE, SMALL_ORDER, SMALL_ORDER);
    for (int c = 0; c < COUNT(cases); c++) {
        assert_ok(tg_set(NULL, files_of[_i], cases[c][0]));
        assert_status(tg_laset(context, 0, 1, use(A)), TG_FILE_ERROR);
        assert_contains(tg_last_error()->message, scratch_text(" to \"%s\": %s", cases[c][0], cases[c][1]));
        assert_contains(tg_last_error()->message, cases[c][0] == taken ? "graph" : files_of[_i]);
    }
    assert_untouched(A);
    assert_ok(tg_set(NULL, "trace", NULL));
    assert_ok(tg_set(NULL, "graph", NULL));
    assert_solver_works();
}
END_TEST

static void restore_file_size_limit(void *limit)
{
    setrlimit(RLIMIT_FSIZE, limit);
    (void)signal(SIGXFSZ, SIG_DFL);
}

START_TEST(a_full_disk_is_reported_and_leaves_a_whole_file)
{
    use_workers(CORES_ONLY);
    const char *path = write_to_new_file(files_of[_i]);
    factor_identity(SMALL_ORDER, SMALL_TILE);
    assert_ok(tg_finalize());
    factor_identity(SMALL_ORDER, SMALL_TILE);

    /* The limit holds for Check's own files too, so nothing is asserted under it. */
    struct rlimit usual;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    const struct rlimit tight = {strlen(text_of_file(path)) + 100, usual.rlim_max};
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const tg_status status = tg_finalize();
    restore_file_size_limit(&usual);

    assert_status(status, TG_FILE_ERROR);
    assert_contains(tg_last_error()->message,
                    scratch_text("some of the %s could not be written: %s", files_of[_i], strerror(EFBIG)));
    ck_assert_int_eq(_i ? read_graph(path).node_count : events_of(read_timeline(path), "task", NULL).count,
                     COUNT(cholesky));
    assert_ok(tg_finalize());
}
END_TEST

/* A fresh process never calls tg_finalize. */
START_TEST(variables_ask_for_files_that_are_whole_at_the_exit)
{
    if (is_fresh_process) {
        factor_identity(SMALL_ORDER, SMALL_TILE);
        return;
    }
    const char *trace = new_path(), *dag = new_path();
    passed_in_fresh_process(
        STRINGS("TEGULA_GPUS=0", scratch_text("TEGULA_TRACE=%s", trace), scratch_text("TEGULA_GRAPH=%s", dag)));
    ck_assert_int_eq(events_of(read_timeline(trace), "task", NULL).count, COUNT(cholesky));
    ck_assert_int_eq(read_graph(dag).node_count, COUNT(cholesky));
}
END_TEST

/* ---- Several ranks ---- */

#ifdef HAVE_MPI
enum { RANKS = 4 };

static int count_edges(graph dag, int node_index, int side)
{
    int count = 0;
    for (int e = 0; e < dag.edge_count; e++)
        count += dag.edges[e][side] == node_index;
    return count;
}

/* Returns the messages. */
static int assert_rank_adds_up(timeline all, const char *stats, int rank)
{
    describe("rank %d", rank);
    int tasks = 0, sends = 0;
    int64_t bytes_sent = 0;
    for (const event *e = all.events; e < all.events + all.count; e++) {
        tasks += e->rank == rank && strcmp(e->category, "task") == 0;
        if (e->rank == rank && strcmp(e->name, "send") == 0) {
            const int64_t peer = integer_in(e->args, "peer");
            ck_assert(strcmp(e->row, "transfers") == 0 && peer != rank && peer >= 0 && peer < RANKS);
            bytes_sent += integer_in(e->args, "bytes_sent");
            sends++;
        }
    }
    ck_assert(tasks > 0 && bytes_sent > 0 && count_rows(all, rank, "core ") == 1);
    const char *heading = scratch_text("[tegula stats] rank %d: %d tasks in ", rank, tasks);
    assert_contains(stats, heading);
    ck_assert_double_eq(stats_number(strstr(stats, heading), "sent by MPI", 0), bytes_sent);
    return sends;
}

START_TEST(all_ranks_write_one_timeline_and_one_graph)
{
    const char *command = getenv("TEGULA_TEST_COMMAND"), *trace = new_path(), *dag_path = new_path();
    if (!command || !*command)
        SKIP("TEGULA_TEST_COMMAND is not set");
    const char *matrix = save(text_bytes(COORDINATE "6 6 6\n1 1 1\n2 2 2\n3 3 3\n4 4 4\n5 5 5\n6 6 6\n"));
    const program_result result = run_program(
        under_mpirun(RANKS, STRINGS("env", "TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES=", "TEGULA_CORES=1", "TEGULA_TILE=2",
                                    "TEGULA_STATS=1", scratch_text("TEGULA_TRACE=%s", trace),
                                    scratch_text("TEGULA_GRAPH=%s", dag_path), command, "solve", matrix)),
        mpirun_environment(NULL));
    ck_assert_msg(result.status == 0, "exit status %d: %.900s", result.status, result.err);

    const timeline all = read_timeline(trace), factor = events_of(all, "task", "tg_factorize");
    ck_assert_int_eq(events_of(all, "call", "tg_factorize").count, RANKS);
    int of_cholesky = 0;
    for (const event *task = factor.events; task < factor.events + factor.count; task++) {
        /* The others take the norm. */
        if (!strstr("potrf trsm herk gemm", task->name))
            continue;
        const json *tile = member(task->args, "tile")->first;
        ck_assert_int_eq(task->rank, (int)tile->number % 2 * 2 + (int)tile->next->number % 2);
        of_cholesky++;
    }
    ck_assert_int_eq(of_cholesky, COUNT(cholesky));
    int sends = 0, messages = 0, tasks = 0;
    for (int rank = 0; rank < RANKS; rank++)
        sends += assert_rank_adds_up(all, result.err, rank);
    ck_assert_int_eq(events_of(all, "transfer", NULL).count, 2 * (int64_t)sends);

    const graph dag = read_graph(dag_path);
    for (int n = 0; n < dag.node_count; n++) {
        const char *label = dag.nodes[n].label;
        ck_assert(label ? strstr(label, "\\nrank ") != NULL
                        : count_edges(dag, n, 0) == 1 && count_edges(dag, n, 1) == 1);
        messages += !label;
        tasks += label && strstr(label, "\\ntg_");
    }
    ck_assert_int_eq(messages, sends);
    ck_assert_int_eq(tasks, events_of(all, "task", NULL).count);
}
END_TEST
#endif

/* ---- A profiler ---- */

#ifdef HAVE_NVTX
static struct {
    _Atomic int pushes, pops, calls, products;
    _Atomic int64_t number_of_call, number_of_product;
} profiled;

static nvtxDomainHandle_t create_domain(const char *name)
{
    return strcmp(name, "Tegula") == 0 ? (nvtxDomainHandle_t)&profiled : NULL;
}

static int push_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    if (!domain)
        return 0;
    if (strcmp(range->message.ascii, "tg_potrf") == 0) {
        profiled.number_of_call = range->payload.llValue;
        profiled.calls++;
    } else if (strcmp(range->message.ascii, "gemm of tg_potrf") == 0) {
        profiled.number_of_product = range->payload.llValue;
        profiled.products++;
    }
    return profiled.pushes++;
}

static int pop_range(nvtxDomainHandle_t domain)
{
    return domain ? profiled.pops++ : 0;
}

/* NVTX looks for this in the library that its variable names, and an empty name loads the program itself. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table)
{
    const NvtxExportTableCallbacks *callbacks = export_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable functions = NULL;
    unsigned count = 0;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &functions, &count))
        return 0;
    *functions[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *functions[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push_range;
    *functions[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop_range;
    return 1;
}

START_TEST(a_profiler_gets_a_range_for_each_call_and_task)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES=", "NVTX_INJECTION64_PATH="));
    factor_identity(SMALL_ORDER, SMALL_TILE);
    ck_assert(profiled.calls == 1 && profiled.products == 1);
    ck_assert(profiled.number_of_call > 0 && profiled.number_of_product == profiled.number_of_call);
    ck_assert(profiled.pushes > COUNT(cholesky) && profiled.pops == profiled.pushes);
}
END_TEST
#endif

Suite *trace_suite(void)
{
    Suite *suite = suite_create("trace");
    add_loop_test(suite, the_timeline_has_each_task_with_its_worker_call_and_tile, WORKER_KINDS);
    add_test(suite, a_temporary_is_named_after_its_argument);
    add_test(suite, a_long_timeline_loses_no_task);
    add_loop_test(suite, tasks_last_as_long_as_they_take, COUNT(naps));
    add_test(suite, the_graph_joins_each_task_to_those_whose_output_it_reads);
    add_test(suite, the_graph_follows_a_matrix_that_is_cut_anew);
    add_loop_test(suite, stats_count_tasks_and_bytes, WORKER_KINDS);
    add_test(suite, stats_give_rates_and_idle_time);
    add_test(suite, a_restart_adds_to_the_same_files_and_counts_anew);
    add_loop_test(suite, a_path_that_cannot_be_written_refuses_the_call, COUNT(files_of));
    add_loop_test(suite, a_full_disk_is_reported_and_leaves_a_whole_file, COUNT(files_of));
    add_test(suite, variables_ask_for_files_that_are_whole_at_the_exit);
#ifdef HAVE_MPI
    add_test(suite, all_ranks_write_one_timeline_and_one_graph);
#endif
#ifdef HAVE_NVTX
    add_test(suite, a_profiler_gets_a_range_for_each_call_and_task);
#endif
    return suite;
}

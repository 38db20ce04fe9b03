/* The files of a trace and a graph: over restarts, on a full disk, and from several ranks. */
#include "tests/support/ranks.h"
#include "tests/support/suite_parts.h"
#include "tests/trace/traced.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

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

void add_trace_file_tests(Suite *trace)
{
    add_test(trace, a_restart_adds_to_the_same_files_and_counts_anew);
    add_loop_test(trace, a_path_that_cannot_be_written_refuses_the_call, COUNT(files_of));
    add_loop_test(trace, a_full_disk_is_reported_and_leaves_a_whole_file, COUNT(files_of));
    add_test(trace, variables_ask_for_files_that_are_whole_at_the_exit);
#ifdef HAVE_MPI
    add_test(trace, all_ranks_write_one_timeline_and_one_graph);
#endif
}

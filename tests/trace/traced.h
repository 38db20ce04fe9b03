/* Small problems to watch, and the workers that they run on. */
#ifndef TESTS_TRACE_TRACED_H
#define TESTS_TRACE_TRACED_H

#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/trace/watched.h"

#include <string.h>

enum { TASKS, TOTAL_MS, EACH_US, RATE };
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

static inline const char *new_path(void)
{
    return scratch_text("%s/output", scratch_folder());
}

/* Stops the workers, so that options can be set. */
static inline void use_workers(worker_kind kind)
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

static inline const char *write_to_new_file(const char *option)
{
    const char *path = new_path();
    assert_ok(tg_set(NULL, option, path));
    return path;
}

static inline int workers_of(int device_index)
{
    const tg_device_info *device = NULL;
    assert_ok(tg_device(device_index, &device));
    return device ? device->workers : 0;
}

static inline tg_matrix new_identity(int64_t n)
{
    double *elements = scratch(sizeof *elements * (size_t)(n * n));
    for (int64_t i = 0; i < n; i++)
        elements[i + i * n] = 1;
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_wrap(context, A, TG_DOUBLE, n, n, elements, n));
    return *A;
}

static inline void factor_identity(int64_t n, int64_t tile)
{
    use_tile(tile);
    const tg_matrix A = new_identity(n);
    assert_ok(tg_potrf(context, tg_lower(A)));
    assert_ok(tg_sync(A));
}

static inline bool ran_on_gpu(const event *task)
{
    return find_member(task->args, "launched");
}

static inline void assert_writes(const event *task, const char *matrix, int i, int j)
{
    const json *tile = member(task->args, "tile")->first;
    ck_assert_str_eq(text_in(task->args, "matrix"), matrix);
    ck_assert(tile->number == i && tile->next->number == j && !tile->next->next);
}

static inline void assert_is_cholesky(const event *tasks, const event *call)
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

static const double NAP_SECONDS = 0.03;

static inline void nap(void *unused)
{
    (void)unused;
    sleep_seconds(NAP_SECONDS);
}

static inline int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (const char *next = strstr(text, part); next; next = strstr(next + 1, part))
        count++;
    return count;
}

#endif

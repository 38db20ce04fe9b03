/* The contestants alternate on the same input after a warm-up, and the medians count. Our time runs from tg_wrap
 * until tg_free has handed the result back. */
#include "tools/bench/bench.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { LEAST_ROUNDS = 5, MOST_ROUNDS = 31 };

/* At its power limit a card varies by some percent from round to round. */
static const double ENOUGH_SECONDS = 4;

typedef struct {
    contest what;
    const peer *peer;
    int64_t rows, cols, size; /* of one C */
    double *input, *ours, *theirs, *pinned;
    tg_matrix *results;
} arena;

double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int64_t tasks_so_far(void)
{
    return tg_count(NULL, TG_TASKS_ON_CPU) + tg_count(NULL, TG_TASKS_ON_GPU);
}

/* Each side's threads spin for a while after their work, on the cores that the other is about to need. */
void let_threads_settle(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 150000000}, NULL);
}

static void reset(const arena *a, double *C)
{
    for (int i = 0; i < a->what.count; i++)
        a->peer->copy(C + i * a->size, a->input, a->size);
    a->peer->finish();
    if (a->what.placement == HOST)
        let_threads_settle();
}

static double time_ours(const arena *a, double *C)
{
    reset(a, C);
    const double start = seconds();
    tg_matrix A;
    must(tg_wrap(NULL, &A, TG_DOUBLE, a->what.n, a->what.n, a->input, a->what.n));
    for (int i = 0; i < a->what.count; i++) {
        must(tg_wrap(NULL, &a->results[i], TG_DOUBLE, a->rows, a->cols, C + i * a->size, a->rows));
        must(routines[a->what.routine].submit(A, a->results[i]));
    }
    for (int i = 0; i < a->what.count; i++)
        must(tg_free(&a->results[i]));
    must(tg_free(&A));
    return seconds() - start;
}

static double time_theirs(const arena *a)
{
    if (a->pinned)
        return time_ours(a, a->theirs);
    reset(a, a->theirs);
    const double start = seconds();
    for (int i = 0; i < a->what.count; i++)
        a->peer->start(a->what.routine, a->what.n, a->input, a->theirs + i * a->size);
    a->peer->finish();
    return seconds() - start;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *times, int count)
{
    qsort(times, (size_t)count, sizeof *times, ascending);
    return times[count / 2];
}

static double memory_in_use(const arena *a)
{
#ifdef HAVE_CUDA
    if (a->peer == &gpu_peer)
        return gpu_bytes_in_use();
#endif
    (void)a;
    return 0;
}

static outcome compete(const arena *a)
{
    double *our_memory = a->pinned ? a->pinned : a->ours;
    const int64_t total = a->size * a->what.count;
    outcome result = {.extra_gpu_bytes = -memory_in_use(a), .tasks = -tasks_so_far()};
    if (uses_gpu() != (a->what.placement != HOST))
        give_up("this row needs a GPU");
    result.first = time_ours(a, our_memory);
    result.tasks += tasks_so_far();
    result.extra_gpu_bytes += memory_in_use(a);
    time_theirs(a);

    double ours[MOST_ROUNDS], theirs[MOST_ROUNDS];
    int rounds = 0;
    for (const double start = seconds();
         rounds < LEAST_ROUNDS || rounds % 2 == 0 || (rounds < MOST_ROUNDS && seconds() - start < ENOUGH_SECONDS);
         rounds++) {
        ours[rounds] = time_ours(a, our_memory);
        theirs[rounds] = time_theirs(a);
        if (a->pinned)
            a->peer->copy(a->ours, a->pinned, total);
        const double difference = a->peer->difference(a->ours, a->theirs, total);
        if (isnan(difference) || difference > result.difference)
            result.difference = difference;
    }
    result.ours = median(ours, rounds);
    result.theirs = median(theirs, rounds);
    return result;
}

outcome run_contest(contest what)
{
    const routine *r = &routines[what.routine];
    arena a = {
        .what = what, .peer = &host_peer, .rows = r->rows ? r->rows : what.n, .cols = r->cols ? r->cols : what.n};
    a.size = a.rows * a.cols;
#ifdef HAVE_CUDA
    if (what.placement != HOST)
        a.peer = &gpu_peer;
    if (what.placement == PINNED)
        a.pinned = allocate_pinned(a.size * what.count);
#endif
    a.input = a.peer->allocate((int64_t)what.n * what.n);
    a.ours = a.peer->allocate(a.size * what.count);
    a.theirs = a.peer->allocate(a.size * what.count);
    a.results = calloc((size_t)what.count, sizeof *a.results);
    if (!a.results)
        give_up("the host is out of memory");
    a.peer->randomize(a.input, what.n);

    const outcome result = compete(&a);

    free(a.results);
    a.peer->release(a.input);
    a.peer->release(a.ours);
    a.peer->release(a.theirs);
#ifdef HAVE_CUDA
    if (a.pinned)
        release_pinned(a.pinned);
#endif
    return result;
}

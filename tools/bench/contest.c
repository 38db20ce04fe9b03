/* The contestants alternate on the same input after a warm-up, and the medians count. Our time runs from tg_wrap
 * until tg_free has handed the result back. */
#include "tools/bench/bench.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_ROUNDS = 5, MOST_ROUNDS = 31, TRACED_TURNS = 3 };

/* At its power limit a card varies by some percent from round to round. */
static const double ENOUGH_SECONDS = 2.5;

typedef struct {
    double *C, *pivots; /* of each of the calls, one after another. A pivot has the room of a double */
    double *pinned;     /* stands in for C while the side is timed */
    bool is_peer, is_wide;
    double times[MOST_ROUNDS];
    int rounds;
} side;

typedef struct {
    contest what;
    const peer *peer;
    int64_t rows, cols, size; /* of one C */
    double *input, input_length;
    side ours, theirs;
    operands *wrapped;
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

static raw_call call_of(const arena *a, const side *s, int64_t index)
{
    double *C = s->pinned ? s->pinned : s->C;
    return (raw_call){a->what.routine, a->what.n, a->input, C + index * a->size, s->pivots + index * a->what.n,
                      s->is_wide};
}

static void run_tegula(const arena *a, const side *s)
{
    const int n = a->what.n;
    tg_matrix A;
    must(tg_wrap(NULL, &A, TG_DOUBLE, n, n, a->input, n));
    for (int i = 0; i < a->what.count; i++) {
        operands *m = &a->wrapped[i];
        m->A = A;
        must(tg_wrap(NULL, &m->C, TG_DOUBLE, a->rows, a->cols, call_of(a, s, i).C, a->rows));
        if (is_lu(a->what.routine))
            must(tg_wrap(NULL, &m->pivots, TG_INT32, n, 1, call_of(a, s, i).pivots, n));
        must(routines[a->what.routine].submit(*m));
    }
    for (int i = 0; i < a->what.count; i++) {
        must(tg_free(&a->wrapped[i].C));
        must(tg_free(&a->wrapped[i].pivots));
    }
    must(tg_free(&A));
}

static void run_peer(const arena *a, const side *s)
{
    for (int i = 0; i < a->what.count; i++)
        a->peer->start(call_of(a, s, i));
    a->peer->finish();
}

static double time_run(const arena *a, const side *s)
{
    for (int i = 0; i < a->what.count; i++) {
        a->peer->copy(call_of(a, s, i).C, a->input, a->size);
        /* Or the pivots of the last round would pass for this one's. */
        if (a->what.routine == GETRF)
            a->peer->copy(call_of(a, s, i).pivots, a->input, a->what.n);
    }
    a->peer->finish();
    if (a->what.placement == HOST)
        let_threads_settle();
    const double start = seconds();
    (s->is_peer ? run_peer : run_tegula)(a, s);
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

static double residual_of(const arena *a, side s)
{
    double largest = 0;
    s.pinned = NULL;
    for (int i = 0; i < a->what.count; i++)
        largest = worse(largest, lu_residual(a->peer, call_of(a, &s, i), a->input_length));
    return largest;
}

/* Ours is compared with their latest result, so they go first. */
static void time_and_check(const arena *a, side *s, outcome *result)
{
    const int64_t total = a->size * a->what.count;
    s->times[s->rounds++] = time_run(a, s);
    if (s->pinned)
        a->peer->copy(s->C, s->pinned, total);
    if (is_lu(a->what.routine))
        result->difference = worse(result->difference, residual_of(a, *s));
    else if (s == &a->ours)
        result->difference = worse(result->difference, a->peer->difference(s->C, a->theirs.C, total));
}

static double time_when_warm(const arena *a, const side *s)
{
    time_run(a, s);
    return time_run(a, s);
}

static void warm_up_theirs(arena *a)
{
    side *s = &a->theirs;
    if (!s->is_peer || !a->peer->has_wide_getrf || a->what.routine != GETRF) {
        time_run(a, s);
        return;
    }
    const double narrow = a->size <= INT_MAX ? time_when_warm(a, s) : HUGE_VAL;
    s->is_wide = true;
    s->is_wide = time_when_warm(a, s) < narrow;
    if (!s->is_wide)
        time_run(a, s);
}

/* The rounds since `start`, in one of so many turns that share a contest's rounds and time. */
static bool needs_more(int rounds, double start, int turns)
{
    return rounds * turns < rounds_within_cap(LEAST_ROUNDS) ||
           ((rounds + 1) * turns <= rounds_within_cap(MOST_ROUNDS) &&
            (rounds % 2 == 0 || seconds() - start < ENOUGH_SECONDS / turns));
}

static void alternate(arena *a, outcome *result)
{
    warm_up_theirs(a);
    for (const double start = seconds(); needs_more(a->ours.rounds, start, 1);) {
        time_and_check(a, &a->theirs, result);
        time_and_check(a, &a->ours, result);
    }
}

static void take_turn(arena *a, side *s, const char *trace, outcome *result)
{
    set_option("trace", trace);
    time_run(a, s);
    const int before = s->rounds;
    for (const double start = seconds(); needs_more(s->rounds - before, start, TRACED_TURNS);)
        time_and_check(a, s, result);
}

/* The workers must start anew for each side, so each runs several rounds in its turn. */
static void alternate_tracing(arena *a, outcome *result)
{
    char path[PATH_MAX];
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/tegula-trace-XXXXXX", folder ? folder : "/tmp");
    const int file = mkstemp(path);
    if (file < 0)
        give_up("cannot make a file for the trace");
    close(file);
    for (int turn = 0; turn < TRACED_TURNS; turn++) {
        take_turn(a, &a->theirs, NULL, result);
        take_turn(a, &a->ours, path, result);
    }
    set_option("trace", NULL);
    struct stat written;
    const bool is_written = stat(path, &written) == 0 && written.st_size > 0;
    unlink(path);
    if (!is_written)
        give_up("no trace was written");
}

static outcome compete(arena *a)
{
    outcome result = {.tasks = -tasks_so_far()};
    if (a->what.weighs_memory) {
        must(tg_finalize());
        result.extra_bytes = -a->peer->bytes_in_use();
    }
    if (uses_gpu() != (a->what.placement != HOST))
        give_up("this row needs a GPU");
    result.first = time_run(a, &a->ours);
    result.tasks += tasks_so_far();
    if (a->what.weighs_memory) {
        begin_watching(a->peer->bytes_in_use);
        time_run(a, &a->ours);
        result.extra_bytes += end_watching();
    }
    (a->what.is_traced ? alternate_tracing : alternate)(a, &result);
    result.ours = median(a->ours.times, a->ours.rounds);
    result.theirs = median(a->theirs.times, a->theirs.rounds);
    return result;
}

/* For getrs. Both sides get the peer's factors and pivots. */
static void factor_input(const arena *a)
{
    const int n = a->what.n;
    const raw_call call = {GETRF, n, .C = a->input, .pivots = a->theirs.pivots};
    a->peer->start(call);
    a->peer->finish();
    for (int i = 0; i < a->what.count; i++) {
        a->peer->copy(call_of(a, &a->ours, i).pivots, call.pivots, n);
        if (i > 0)
            a->peer->copy(call_of(a, &a->theirs, i).pivots, call.pivots, n);
    }
}

static side new_side(const arena *a, bool is_peer)
{
    const int64_t count = a->what.count;
    return (side){a->peer->allocate(a->size * count), a->peer->allocate(a->what.n * count), .is_peer = is_peer};
}

static void release_side(const arena *a, const side *s)
{
    a->peer->release(s->C);
    a->peer->release(s->pivots);
#ifdef HAVE_CUDA
    if (s->pinned)
        release_pinned(s->pinned);
#endif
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
#endif
    a.input = a.peer->allocate((int64_t)what.n * what.n);
    a.ours = new_side(&a, false);
    a.theirs = new_side(&a, what.placement != PINNED && !what.is_traced);
#ifdef HAVE_CUDA
    if (what.placement == PINNED)
        a.ours.pinned = allocate_pinned(a.size * what.count);
#endif
    a.wrapped = calloc((size_t)what.count, sizeof *a.wrapped);
    if (!a.wrapped)
        give_up("the host is out of memory");
    a.peer->randomize(a.input, what.n, !is_lu(what.routine));
    a.input_length = a.peer->length(a.input, (int64_t)what.n * what.n);
    if (what.routine == GETRS)
        factor_input(&a);

    const outcome result = compete(&a);

    free(a.wrapped);
    a.peer->release(a.input);
    release_side(&a, &a.ours);
    release_side(&a, &a.theirs);
    return result;
}

/* The contestants alternate on the same input after a warm-up, and the medians count. Our time runs from tg_wrap
 * until tg_free has handed the result back. */
#include "tools/bench/staged.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_ROUNDS = 5, TRACED_TURNS = 3 };

/* At its power limit a card varies by some percent from round to round. */
static const double ENOUGH_SECONDS = 2.5;

typedef struct {
    staged C, pivots, tau; /* of each of the calls, one after another. A pivot has the room of a double */
    staged input;          /* where it is not the arena's */
    bool is_peer, is_wide;
    double times[MOST_CONTEST_ROUNDS];
    int rounds;
} side;

typedef struct {
    contest what;
    const peer *peer;
    int64_t rows, cols, size; /* of one C. The size includes the column that follows it for gels */
    int64_t tau_size;
    double *input, input_length;
    tg_factor *kept;
    double *kept_by_peer;
    side ours, theirs;
    operands *wrapped;
} arena;

double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int64_t tasks_so_far(void)
{
    return tg_count(NULL, TG_TASKS_ON_CPU) + tg_count(NULL, TG_TASKS_ON_GPU);
}

/* Each side's threads spin for a while after their work, on the cores that the other is about to need. */
void let_threads_settle(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 150000000}, NULL);
}

/* On the checked arrays. */
static raw_call call_of(const arena *a, const side *s, int64_t index)
{
    const contest what = a->what;
    return (raw_call){.routine = what.routine,
                      .m = what.m,
                      .n = what.n,
                      .solved_columns = (int)a->cols,
                      .A = a->input,
                      .C = s->C.checked + index * a->size,
                      .pivots = s->pivots.checked + index * what.n,
                      .tau = s->tau.checked + index * a->tau_size,
                      .is_wide = s->is_wide,
                      .arithmetic = as_checked(what.arithmetic)};
}

static raw_call timed_call_of(const arena *a, const side *s, int64_t index)
{
    raw_call call = call_of(a, s, index);
    call.C = s->C.timed + index * a->size;
    call.pivots = s->pivots.timed + index * a->what.n;
    call.tau = s->tau.timed + index * a->tau_size;
    call.arithmetic = a->what.arithmetic;
    return call;
}

static double *column_after(const arena *a, double *matrix)
{
    return matrix + (int64_t)a->what.m * a->what.n * parts_of(a->what.arithmetic);
}

static operands wrap_operands(const arena *a, raw_call call, tg_matrix A)
{
    operands m = {A, wrapped_array(type_of(call.arithmetic), a->rows, a->cols, call.C), .kept = a->kept};
    if (is_lu(call.routine))
        m.pivots = wrapped_array(TG_INT32, call.n, 1, call.pivots);
    if (call.routine == GELS)
        m.b = wrapped_array(TG_DOUBLE, call.m, 1, column_after(a, call.C));
    else if (is_qr(call.routine))
        m.tau = wrapped_array(type_of(call.arithmetic), smaller(call.m, call.n), 1, call.tau);
    return m;
}

static void run_tegula(const arena *a, const side *s)
{
    double *input = s->input.timed ? s->input.timed : a->input;
    tg_matrix A = a->kept ? (tg_matrix){0} : wrapped_array(TG_DOUBLE, a->what.m, a->what.n, input);
    /* Or one copy of a tile would serve both factors. */
    tg_matrix B = s->input.timed ? wrapped_array(TG_DOUBLE, a->what.m, a->what.n, input) : (tg_matrix){0};
    for (int i = 0; i < a->what.count; i++) {
        a->wrapped[i] = wrap_operands(a, timed_call_of(a, s, i), A);
        a->wrapped[i].B = B;
        must(routines[a->what.routine].submit(a->wrapped[i]));
    }
    for (int i = 0; i < a->what.count; i++) {
        must(tg_free(&a->wrapped[i].C));
        must(tg_free(&a->wrapped[i].pivots));
        must(tg_free(&a->wrapped[i].tau));
        must(tg_free(&a->wrapped[i].b));
    }
    must(tg_free(&A));
    must(tg_free(&B));
}

static void start_peer(const arena *a, raw_call call)
{
    if (keeps_factor(call.routine)) {
        call.routine = call.routine == LU_SOLVE ? GETRS : POTRS;
        call.A = a->kept_by_peer;
    }
    (is_qr(call.routine) ? a->peer->qr->start : a->peer->start)(call);
}

static void run_peer(const arena *a, const side *s)
{
    for (int i = 0; i < a->what.count; i++)
        start_peer(a, timed_call_of(a, s, i));
    a->peer->finish();
}

static void run_peer_between_copies(const arena *a, const side *s)
{
    unstage(s->C, a->size);
    start_peer(a, call_of(a, s, 0));
    stage(s->C, s->C.checked, a->size);
    if (a->what.routine != POTRF) {
        const staged extra = a->what.routine == GETRF ? s->pivots : s->tau;
        stage(extra, extra.checked, a->what.n);
    }
}

static void stage_at(staged s, int64_t offset, const double *from, int64_t count)
{
    s.timed += offset;
    stage(s, from, count);
}

static double time_run(const arena *a, const side *s)
{
    for (int64_t i = 0; i < a->what.count; i++) {
        stage_at(s->C, i * a->size, a->kept ? column_after(a, a->input) : a->input, a->size);
        /* Or the pivots or tau of the last round would pass for this one's. */
        if (a->what.routine == GETRF)
            stage_at(s->pivots, i * a->what.n, a->input, a->what.n);
        if (a->what.routine == GEQRF)
            stage_at(s->tau, i * a->tau_size, a->input, a->tau_size);
    }
    a->peer->finish();
    if (a->what.placement == HOST)
        let_threads_settle();
    const double start = seconds();
    (!s->is_peer ? run_tegula : a->what.placement == PAGEABLE ? run_peer_between_copies : run_peer)(a, s);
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

static double residual_of(const arena *a, const side *s)
{
    double largest = 0;
    for (int i = 0; i < a->what.count; i++)
        largest = worse(largest, residual(a->peer, call_of(a, s, i), a->input_length));
    return largest;
}

/* Ours is compared with their latest result, so they go first. */
static void time_and_check(const arena *a, side *s, outcome *result)
{
    const int64_t total = a->size * a->what.count;
    s->times[s->rounds++] = time_run(a, s);
    unstage(s->C, total);
    unstage(s->pivots, a->what.n);
    unstage(s->tau, a->tau_size);
    if (is_judged_by_residual(a->what.routine))
        result->difference = worse(result->difference, residual_of(a, s));
    else if (s == &a->ours)
        result->difference = worse(result->difference, a->peer->difference(s->C.checked, a->theirs.C.checked, total));
}

static double time_when_warm(const arena *a, const side *s)
{
    time_run(a, s);
    return time_run(a, s);
}

static void warm_up_theirs(arena *a)
{
    side *s = &a->theirs;
    const routine_id id = a->what.routine;
    if (!s->is_peer || !a->peer->has_wide_interface || (id != GETRF && id != GEQRF && id != GELS)) {
        time_run(a, s);
        return;
    }
    const double narrow = a->rows * a->cols <= INT_MAX ? time_when_warm(a, s) : HUGE_VAL;
    s->is_wide = true;
    s->is_wide = time_when_warm(a, s) < narrow;
    if (!s->is_wide)
        time_run(a, s);
}

bool needs_more_rounds(int rounds, double start, int turns)
{
    return rounds * turns < rounds_within_cap(LEAST_ROUNDS) ||
           ((rounds + 1) * turns <= rounds_within_cap(MOST_CONTEST_ROUNDS) &&
            (rounds % 2 == 0 || seconds() - start < ENOUGH_SECONDS / turns));
}

static void alternate(arena *a, outcome *result)
{
    warm_up_theirs(a);
    for (const double start = seconds(); needs_more_rounds(a->ours.rounds, start, 1);) {
        time_and_check(a, &a->theirs, result);
        time_and_check(a, &a->ours, result);
    }
}

static void take_turn(arena *a, side *s, const char *option, const char *value, int turns, outcome *result)
{
    set_option(option, value);
    time_run(a, s);
    const int before = s->rounds;
    for (const double start = seconds(); needs_more_rounds(s->rounds - before, start, turns);)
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
        take_turn(a, &a->theirs, "trace", NULL, TRACED_TURNS, result);
        take_turn(a, &a->ours, "trace", path, TRACED_TURNS, result);
    }
    set_option("trace", NULL);
    struct stat written;
    const bool is_written = stat(path, &written) == 0 && written.st_size > 0;
    unlink(path);
    if (!is_written)
        give_up("no trace was written");
}

static void warm_up_ours(const arena *a, outcome *result)
{
    result->tasks = -tasks_so_far();
    result->first = time_run(a, &a->ours);
    result->tasks += tasks_so_far();
}

/* A round takes seconds, so each side has one turn. */
static void stream_in_turn(arena *a, outcome *result)
{
    char limit[32];
    snprintf(limit, sizeof limit, "%.0f", fmax(1, floor(sizeof(double) * (double)a->size / 4 / (1 << 20))));
    take_turn(a, &a->theirs, "gpu_memory", NULL, 1, result);
    set_option("gpu_memory", limit);
    warm_up_ours(a, result);
    for (const double start = seconds(); needs_more_rounds(a->ours.rounds, start, 1);)
        time_and_check(a, &a->ours, result);
    set_option("gpu_memory", NULL);
}

static outcome compete(arena *a)
{
    outcome result = {0};
    if (a->what.weighs_memory) {
        must(tg_finalize());
        result.extra_bytes = -a->peer->bytes_in_use();
    }
    start_workers();
    if (a->what.placement != STREAMED)
        warm_up_ours(a, &result);
    if (a->what.weighs_memory) {
        begin_watching(a->peer->bytes_in_use);
        time_run(a, &a->ours);
        result.extra_bytes += end_watching();
    }
    (a->what.placement == STREAMED ? stream_in_turn : a->what.is_traced ? alternate_tracing : alternate)(a, &result);
    result.ours = median(a->ours.times, a->ours.rounds);
    result.theirs = median(a->theirs.times, a->theirs.rounds);
    return result;
}

/* Every call of both sides gets the peer's pivots and tau. */
static void factor_by_peer(const arena *a, routine_id id, double *matrix)
{
    raw_call call = call_of(a, &a->theirs, 0);
    call.routine = id;
    call.C = matrix;
    start_peer(a, call);
    a->peer->finish();
    for (int i = 1; i < 2 * a->what.count; i++) {
        const raw_call other = call_of(a, i % 2 ? &a->ours : &a->theirs, i / 2);
        a->peer->copy(other.pivots, call.pivots, call.n);
        a->peer->copy(other.tau, call.tau, call.n);
    }
}

static void keep_factors(arena *a)
{
    const int64_t n = a->what.n;
    const bool pivots = a->what.routine == LU_SOLVE;
    a->kept_by_peer = a->peer->allocate(n * n);
    a->peer->copy(a->kept_by_peer, a->input, n * n);
    factor_by_peer(a, pivots ? GETRF : POTRF, a->kept_by_peer);
    tg_matrix A = wrapped_array(TG_DOUBLE, n, n, a->input);
    must(tg_factorize(NULL, pivots ? TG_LU : TG_CHOLESKY, 0, pivots ? A : tg_lower(A), &a->kept));
    must(tg_factor_check(a->kept));
    must(tg_free(&A));
}

static void make_complex_diagonal_large(const arena *a)
{
    const int64_t n = a->what.n;
    for (int64_t j = 0; j < n; j++)
        a->peer->copy(a->input + 2 * j * (n + 1), (double[]){2 * (double)n, 0}, 2);
}

static void prepare_input(arena *a)
{
    const routine_id id = a->what.routine;
    const int parts = parts_of(a->what.arithmetic), m = parts * a->what.m, n = a->what.n;
    const bool has_large_diagonal = !is_lu(id) && !is_qr(id) && id != LU_SOLVE;
    a->peer->randomize(a->input, m, n, has_large_diagonal && parts == 1);
    if (has_large_diagonal && parts == 2)
        make_complex_diagonal_large(a);
    a->peer->randomize(column_after(a, a->input), m, 1, false);
    a->input_length = a->peer->length(a->input, (int64_t)m * n);
    if (id == GETRS || id == ORMQR || id == ORGQR)
        factor_by_peer(a, id == GETRS ? GETRF : GEQRF, a->input);
    if (keeps_factor(id))
        keep_factors(a);
}

static side new_side(const arena *a, bool is_peer, bool has_pinned_memory)
{
    const contest what = a->what;
    const staging how = staging_of(what);
    side s = {new_staged(a->peer, has_pinned_memory ? IN_PINNED_MEMORY : how, a->size * what.count),
              new_staged(a->peer, how == AS_FLOATS ? AS_IT_IS : how, (int64_t)what.n * what.count),
              new_staged(a->peer, how, a->tau_size * what.count), .is_peer = is_peer};
    if (has_pinned_memory && what.placement == STREAMED && !only_factors(what.routine))
        s.input = new_staged_input(a->peer, IN_PINNED_MEMORY, (int64_t)what.m * what.n);
    return s;
}

static void release_side(const side *s)
{
    release_staged(s->C);
    release_staged(s->pivots);
    release_staged(s->tau);
    release_staged(s->input);
}

const peer *peer_for(placement where)
{
    if (where != HOST)
        require_gpu();
#ifdef HAVE_CUDA
    if (where != HOST)
        return &gpu_peer;
#endif
    return &host_peer;
}

outcome run_contest(contest what)
{
    const routine *r = &routines[what.routine];
    arena a = {.what = what,
               .peer = peer_for(what.placement),
               .rows = r->rows ? r->rows : what.m,
               .cols = r->cols ? r->cols : what.n};
    const int64_t parts = parts_of(what.arithmetic);
    a.size = parts * a.rows * (a.cols + (what.routine == GELS));
    a.tau_size = parts * what.n;
    a.input = a.peer->allocate(parts * what.m * (what.n + 1));
    a.ours = new_side(&a, false, is_pinned(what.placement));
    a.theirs = new_side(&a, !is_pinned(what.placement) && !what.is_traced, false);
    a.wrapped = calloc((size_t)what.count, sizeof *a.wrapped);
    if (!a.wrapped)
        give_up("the host is out of memory");
    prepare_input(&a);
    if (a.ours.input.timed)
        stage(a.ours.input, a.input, (int64_t)what.m * what.n);

    const outcome result = compete(&a);

    tg_factor_free(a.kept);
    a.peer->release(a.kept_by_peer);
    free(a.wrapped);
    a.peer->release(a.input);
    release_side(&a.ours);
    release_side(&a.theirs);
    return result;
}

/* Both sides work on the same arrays, in turn. A sample is a chain of calls with no wait between them: each SpMV
 * multiplies the result of the one before, and the other works overwrite one result. */
#include "tools/bench/sparse/sparse.h"

#include <math.h>

enum { CHAIN_SEED = 4, MOST_TRIAL_CALLS = 10 };

static const double TRIAL_SECONDS = 0.01;

typedef struct {
    const rules *by;
    problem p;
    tg_matrix S, X, Z; /* as wrapped */
    const variant *peer;
} match;

typedef struct {
    double seconds, error; /* of a call. The error is NaN if a call was refused */
} sample;

static double tolerance(tg_type type)
{
    return type == TG_DOUBLE ? 1e-13 : type == TG_FLOAT ? 1e-5 : 1e-3;
}

static tg_matrix as_seen(const match *m, tg_matrix wrapped)
{
    return m->p.by_columns || m->p.width == 1 ? wrapped : tg_transpose(wrapped);
}

static tg_status wrap_dense(const problem *p, void *data, tg_matrix *A)
{
    const int64_t rows = p->by_columns || p->width == 1 ? p->S.order : p->width;
    return tg_wrap(NULL, A, p->type, rows, p->S.order * p->width / rows, data, rows);
}

static tg_status submit(const match *m, int call)
{
    const tg_matrix X = as_seen(m, m->X), Z = as_seen(m, m->Z);
    switch (m->p.use) {
    case TG_FOR_SPMV:
        return tg_spmv(NULL, 1, m->S, call % 2 ? Z : X, 0, TG_NONE, call % 2 ? X : Z);
    case TG_FOR_SPMM:
        return tg_spmm(NULL, 1, m->S, X, 0, TG_NONE, Z);
    case TG_FOR_SDDMM:
        return tg_sddmm(NULL, 1, Z, tg_transpose(X), 0, m->S);
    default:
        return tg_spsm(NULL, 1, tg_lower(m->S), X, Z);
    }
}

/* What is only read is not synced, so that neither side has to expect new values. */
static tg_status run_tegula(const match *m, int calls)
{
    tg_status status = TG_OK;
    for (int i = 0; i < calls && !status; i++)
        status = submit(m, i);
    if (!status)
        status = tg_sync(m->p.use == TG_FOR_SDDMM ? m->S : m->Z);
    if (!status && m->p.use == TG_FOR_SPMV)
        status = tg_sync(m->X);
    return status;
}

static sample take_sample(const match *m, bool is_peer, int calls)
{
    const place *at = m->by->at;
    problem last = m->p;
    if (is_peer)
        last.by_columns = m->peer->by_columns;
    if (last.use == TG_FOR_SPMV)
        at->randomize(last.type, last.X, last.S.order, CHAIN_SEED);
    at->spoil(&last);
    hand_cores_over(at, is_peer);

    const double start = seconds();
    bool has_run = is_peer ? at->peer->run(calls) : run_tegula(m, calls) == TG_OK;
    at->finish();
    const double time = (seconds() - start) / calls;
    /* The check and the peer read inputs that stay Tegula's. */
    if (!is_peer && has_run)
        has_run = !tg_peek(last.use == TG_FOR_SDDMM ? m->Z : m->S) && (last.use == TG_FOR_SPMV || !tg_peek(m->X));

    if (last.use == TG_FOR_SPMV && calls % 2 == 0) {
        last.X = m->p.Z;
        last.Z = m->p.X;
    }
    return (sample){time, !has_run ? NAN : is_peer && m->peer->is_yardstick ? 0 : at->error(&last)};
}

static int calls_within(double budget, double seconds_a_call, int most)
{
    return (int)fmax(1, fmin(most, budget / seconds_a_call));
}

/* A first call that is slow anyway says enough. */
static sample estimate(const match *m, bool is_peer, sample first)
{
    if (isnan(first.error) || first.seconds > m->by->budget)
        return first;
    sample next = take_sample(m, is_peer, calls_within(TRIAL_SECONDS, first.seconds, MOST_TRIAL_CALLS));
    next.error = worse(next.error, first.error);
    return next;
}

/* Leaves it open if it works. */
static double try_variant(const rules *by, const problem *p, int index, variant *tried)
{
    const match m = {by, *p, .peer = tried};
    sample s = {0, NAN};
    if (by->at->peer->open(p, index, tried))
        s = estimate(&m, true, take_sample(&m, true, 1));
    if (s.error <= tolerance(p->type))
        return s.seconds;
    if (!isnan(s.error))
        fprintf(stderr, "tegula-bench: %s is left out for an error of %.0e\n", tried->name, s.error);
    by->at->peer->close();
    return 0;
}

double open_best_variant(const rules *by, const problem *p, variant *best)
{
    const sparse_peer *other = by->at->peer;
    const int count = by->peer == NO_PEER ? 0 : by->peer == BEST_PEER ? other->variants(p) : other->variants(p) > 0;
    double least = HUGE_VAL;
    int fastest = -1;
    for (int i = 0; i < count; i++) {
        const double time = try_variant(by, p, i, best);
        if (time == 0)
            continue;
        if (time < least && i == count - 1)
            return time;
        other->close();
        if (time < least) {
            least = time;
            fastest = i;
        }
    }
    return fastest < 0 ? 0 : try_variant(by, p, fastest, best);
}

static tg_status analyze(match *m, tg_matrix *analyzed, sparse_score *score)
{
    const problem *p = &m->p;
    hand_cores_over(m->by->at, false);
    const double start = seconds();
    tg_status status = analyzed->storage ? tg_wrap_sparse_like(NULL, &m->S, *analyzed, p->type, p->S.entries, p->values)
                                         : wrap_structure(p, &m->S);
    const double wrapped = seconds();
    if (!status)
        status = tg_analyze(NULL, p->use, p->use == TG_FOR_SPSM ? tg_lower(m->S) : m->S);
    if (!status)
        status = tg_wait(NULL);
    if (status || analyzed->storage)
        return status;
    score->wrap = wrapped - start;
    score->analysis = seconds() - wrapped;
    status = tg_create_sparse_like(NULL, analyzed, m->S, p->type, p->S.entries);
    return status ? status : tg_wait(NULL);
}

/* Returns the seconds of a call, or NaN. */
static double warm_up(match *m, tg_matrix *analyzed, sparse_score *score)
{
    if (analyze(m, analyzed, score) || wrap_dense(&m->p, m->p.X, &m->X) || wrap_dense(&m->p, m->p.Z, &m->Z))
        return NAN;
    if (m->p.use == TG_FOR_SDDMM && tg_sync(m->S))
        return NAN;
    const sample first = take_sample(m, false, 1), next = estimate(m, false, first);
    score->first = first.seconds;
    score->error = next.error;
    return isnan(next.error) ? NAN : next.seconds;
}

static void alternate(const match *m, bool has_peer, sparse_score *score)
{
    double ours[MOST_CONTEST_ROUNDS] = {0}, theirs[MOST_CONTEST_ROUNDS] = {0};
    const int64_t tasks_before = tasks_so_far();
    for (int round = 0; round < m->by->rounds && !isnan(score->error); round++) {
        if (has_peer) {
            const sample s = take_sample(m, true, score->calls);
            theirs[round] = s.seconds;
            if (!(s.error <= tolerance(m->p.type)))
                snprintf(score->peer.name, sizeof score->peer.name, "a WRONG peer");
        }
        const sample s = take_sample(m, false, score->calls);
        ours[round] = s.seconds;
        score->error = worse(score->error, s.error);
    }
    score->tasks = (double)(tasks_so_far() - tasks_before) / m->by->rounds / score->calls;
    score->ours = median(ours, m->by->rounds);
    score->theirs = median(theirs, m->by->rounds);
}

sparse_score run_sparse_contest(const rules *by, problem p, tg_matrix *analyzed)
{
    sparse_score score = {.error = NAN};
    furnish(by->at, &p);
    match m = {by, p, .peer = &score.peer};
    const double theirs = open_best_variant(by, &p, &score.peer);
    const double ours = warm_up(&m, analyzed, &score);
    score.calls = calls_within(by->budget, fmax(ours, theirs), by->calls);
    alternate(&m, theirs > 0, &score);
    score.has_failed = isnan(score.error);
    score.is_wrong = !(score.error <= tolerance(p.type));
    if (score.has_failed)
        fprintf(stderr, "tegula-bench: %s\n", tg_last_error()->message);
    if (theirs > 0)
        by->at->peer->close();
    /* One failure should not cost the rest of the table, nor be blamed on the next row. */
    score.has_failed |= (tg_free(&m.Z) | tg_free(&m.X) | tg_free(&m.S) | tg_wait(NULL)) != TG_OK;
    return score;
}

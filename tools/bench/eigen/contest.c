/* Timed as the other rows are. The stages are timed in a run of their own, through the public calls. */
#include "tools/bench/eigen/eigen.h"

typedef struct {
    const peer *peer;
    placement placement;
    eigenproblem given, ours, theirs; /* the sides share A and B */
} arena;

typedef struct {
    tg_matrix A, B, w, Z;
} wrapped_problem;

static int64_t length_of_matrix(eigenproblem p)
{
    return (int64_t)p.n * p.n * (p.is_complex ? 2 : 1);
}

static wrapped_problem wrapped(eigenproblem p)
{
    wrapped_problem m = {0};
    must(tg_wrap(NULL, &m.A, p.is_complex ? TG_COMPLEX_DOUBLE : TG_DOUBLE, p.n, p.n, p.A, p.n));
    must(tg_wrap(NULL, &m.w, TG_DOUBLE, p.values, 1, p.w, p.n));
    if (p.B)
        must(tg_wrap(NULL, &m.B, TG_DOUBLE, p.n, p.n, p.B, p.n));
    m.Z = p.vectors > 0 ? tg_block(m.A, 0, 0, p.n, p.vectors) : TG_NONE;
    return m;
}

static void hand_back(wrapped_problem *m)
{
    must(tg_free(&m->A));
    must(tg_free(&m->B));
    must(tg_free(&m->w));
}

static void run_tegula(eigenproblem p)
{
    wrapped_problem m = wrapped(p);
    must(p.B ? tg_sygvd(NULL, TG_AX_BX, 0, tg_lower(m.A), tg_lower(m.B), 0, m.w, m.Z)
             : tg_syevd(NULL, tg_lower(m.A), 0, m.w, m.Z));
    hand_back(&m);
}

/* Or the values of the last round would pass for this one's. */
static void reset(const arena *a, eigenproblem p)
{
    a->peer->copy(p.A, a->given.A, length_of_matrix(p));
    a->peer->copy(p.w, a->given.A, p.n);
    if (p.B)
        a->peer->copy(p.B, a->given.B, length_of_matrix(p));
    a->peer->finish();
    if (a->placement == HOST)
        let_threads_settle();
}

static double time_run(const arena *a, void (*run)(eigenproblem p), eigenproblem p)
{
    reset(a, p);
    const double start = seconds();
    run(p);
    a->peer->finish();
    return seconds() - start;
}

static void end_stage(outcome *result, const char *name, tg_status submitted, double *start)
{
    must(submitted);
    must(tg_wait(NULL));
    result->stages[result->stage_count++] = (stage_time){name, seconds() - *start};
    *start = seconds();
}

static void time_stages(const arena *a, outcome *result)
{
    const eigenproblem p = a->ours;
    reset(a, p);
    wrapped_problem m = wrapped(p);
    tg_matrix T;
    tg_reflectors *Q = NULL;
    must(tg_create(NULL, &T, TG_DOUBLE, p.n, 2));
    const tg_matrix d = tg_block(T, 0, 0, p.n, 1), e = tg_block(T, 0, 1, p.n - 1, 1), L = tg_lower(m.B);
    double start = seconds();
    result->stage_count = 0;
    if (p.B) {
        end_stage(result, "potrf", tg_potrf(NULL, L), &start);
        end_stage(result, "sygst", tg_sygst(NULL, TG_AX_BX, tg_lower(m.A), L), &start);
    }
    end_stage(result, "sytrd", tg_sytrd(NULL, tg_lower(m.A), d, e, p.vectors > 0 ? &Q : NULL), &start);
    end_stage(result, "stedc", tg_stedc(NULL, d, e, 0, m.w, m.Z), &start);
    if (Q)
        end_stage(result, "ormtr", tg_ormtr(NULL, TG_LEFT, TG_PLAIN, Q, m.Z), &start);
    if (p.B)
        end_stage(result, "trsm", tg_trsm(NULL, TG_LEFT, 1, tg_adjoint(L), m.Z), &start);
    tg_reflectors_free(Q);
    must(tg_free(&T));
    hand_back(&m);
    result->difference = worse(result->difference, eigen_error(a->peer, a->given, p, a->theirs.w));
}

static void warm_up(const arena *a, bool weighs_memory, outcome *result)
{
    if (weighs_memory)
        must(tg_finalize());
    if (uses_gpu() != (a->placement != HOST))
        give_up("this row needs a GPU");
    result->tasks = -tasks_so_far();
    result->extra_bytes = -a->peer->bytes_in_use();
    if (weighs_memory)
        begin_watching(a->peer->bytes_in_use);
    result->first = time_run(a, run_tegula, a->ours);
    result->extra_bytes = weighs_memory ? result->extra_bytes + end_watching() : 0;
    result->tasks += tasks_so_far();
    result->bytes_of_peer = a->peer->eigen->prepare(a->theirs);
    time_run(a, a->peer->eigen->solve, a->theirs);
}

static outcome compete(const arena *a, bool weighs_memory)
{
    outcome result = {0};
    double ours[MOST_CONTEST_ROUNDS], theirs[MOST_CONTEST_ROUNDS];
    int rounds = 0;
    warm_up(a, weighs_memory, &result);
    for (const double start = seconds(); needs_more_rounds(rounds, start, 1); rounds++) {
        theirs[rounds] = time_run(a, a->peer->eigen->solve, a->theirs);
        ours[rounds] = time_run(a, run_tegula, a->ours);
        result.difference = worse(result.difference, eigen_error(a->peer, a->given, a->ours, a->theirs.w));
    }
    result.ours = median(ours, rounds);
    result.theirs = median(theirs, rounds);
    /* The first time, the stages pay for their own memory. */
    for (int run = a->placement == HOST; run < 2; run++)
        time_stages(a, &result);
    return result;
}

static eigenproblem with_matrices(const peer *by, eigenproblem p, bool is_generalized)
{
    p.A = by->allocate(length_of_matrix(p));
    p.B = is_generalized ? by->allocate(length_of_matrix(p)) : NULL;
    p.w = by->allocate(p.n);
    return p;
}

static void release(const peer *by, eigenproblem p)
{
    by->release(p.A);
    by->release(p.B);
    by->release(p.w);
}

outcome run_eigen_contest(contest what)
{
    const int n = what.n, count = what.routine == SYEVD_TENTH ? n / 10 : n;
    const eigenproblem sizes = {n, count, what.routine == SYEVD_VALUES ? 0 : count,
                                .is_complex = what.routine == HEEVD};
    arena a = {peer_for(what.placement), .placement = what.placement};
    a.given = with_matrices(a.peer, sizes, what.routine == SYGVD);
    a.theirs = a.ours = with_matrices(a.peer, sizes, what.routine == SYGVD);
    a.theirs.w = a.given.w;
    a.peer->randomize(a.given.A, sizes.is_complex ? 2 * n : n, n, false);
    if (a.given.B)
        a.peer->randomize(a.given.B, n, n, true);
    /* On the host, its pages are then no part of the workspace. */
    reset(&a, a.ours);
    const outcome result = compete(&a, what.weighs_memory);
    release(a.peer, a.given);
    release(a.peer, a.ours);
    return result;
}

/* Timed as the other rows are. The stages are timed in a run of their own, through the public calls. */
#include "tools/bench/eigen/eigen.h"
#include "tools/bench/staged.h"

typedef struct {
    const peer *peer;
    contest what;
    eigenproblem given; /* its w gets the peer's values */
    staged A, B, w;     /* the sides take turns on them */
} arena;

typedef struct {
    tg_matrix A, B, w, Z;
} wrapped_problem;

static int64_t length_of_matrix(eigenproblem p)
{
    return (int64_t)p.n * p.n * parts_of(p.arithmetic);
}

static tg_type real_type_of(eigenproblem p)
{
    return p.arithmetic == IN_FLOAT ? TG_FLOAT : TG_DOUBLE;
}

static eigenproblem timed(const arena *a)
{
    const eigenproblem p = a->given;
    return (eigenproblem){p.n, p.values, p.vectors, a->what.arithmetic, a->A.timed, a->B.timed, a->w.timed};
}

static eigenproblem checked(const arena *a)
{
    const eigenproblem p = a->given;
    return (eigenproblem){p.n, p.values, p.vectors, p.arithmetic, a->A.checked, a->B.checked, a->w.checked};
}

static wrapped_problem wrapped(eigenproblem p)
{
    wrapped_problem m = {.A = wrapped_array(type_of(p.arithmetic), p.n, p.n, p.A),
                         .w = wrapped_array(real_type_of(p), p.values, 1, p.w)};
    if (p.B)
        m.B = wrapped_array(TG_DOUBLE, p.n, p.n, p.B);
    m.Z = p.vectors > 0 ? tg_block(m.A, 0, 0, p.n, p.vectors) : TG_NONE;
    return m;
}

static void hand_back(wrapped_problem *m)
{
    must(tg_free(&m->A));
    must(tg_free(&m->B));
    must(tg_free(&m->w));
}

static void run_tegula(const arena *a)
{
    const eigenproblem p = timed(a);
    wrapped_problem m = wrapped(p);
    must(p.B ? tg_sygvd(NULL, TG_AX_BX, 0, tg_lower(m.A), tg_lower(m.B), 0, m.w, m.Z)
             : tg_syevd(NULL, tg_lower(m.A), 0, m.w, m.Z));
    hand_back(&m);
}

static void run_peer(const arena *a)
{
    if (a->what.placement != PAGEABLE) {
        a->peer->eigen->solve(timed(a));
        return;
    }
    unstage(a->A, length_of_matrix(a->given));
    a->peer->eigen->solve(checked(a));
    stage(a->A, a->A.checked, length_of_matrix(a->given));
    stage(a->w, a->w.checked, a->given.values);
}

/* Or the values of the last round would pass for this one's. */
static void reset(const arena *a)
{
    const eigenproblem p = a->given;
    stage(a->A, p.A, length_of_matrix(p));
    stage(a->w, p.A, p.n);
    if (p.B)
        stage(a->B, p.B, length_of_matrix(p));
    a->peer->finish();
    if (a->what.placement == HOST)
        let_threads_settle();
}

static double time_run(const arena *a, void (*run)(const arena *a))
{
    reset(a);
    const double start = seconds();
    run(a);
    a->peer->finish();
    return seconds() - start;
}

static double time_peer(const arena *a)
{
    const double time = time_run(a, run_peer);
    unstage(a->w, a->given.values);
    a->peer->copy(a->given.w, a->w.checked, a->given.values);
    return time;
}

static void check_ours(const arena *a, outcome *result)
{
    unstage(a->A, length_of_matrix(a->given));
    unstage(a->w, a->given.values);
    result->difference = worse(result->difference, eigen_error(a->peer, a->given, checked(a), a->given.w));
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
    const eigenproblem p = timed(a);
    reset(a);
    wrapped_problem m = wrapped(p);
    tg_matrix T;
    tg_reflectors *Q = NULL;
    must(tg_create(NULL, &T, real_type_of(p), p.n, 2));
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
    check_ours(a, result);
}

static void warm_up(const arena *a, bool weighs_memory, outcome *result)
{
    if (weighs_memory)
        must(tg_finalize());
    start_workers();
    result->tasks = -tasks_so_far();
    result->extra_bytes = -a->peer->bytes_in_use();
    if (weighs_memory)
        begin_watching(a->peer->bytes_in_use);
    result->first = time_run(a, run_tegula);
    result->extra_bytes = weighs_memory ? result->extra_bytes + end_watching() : 0;
    result->tasks += tasks_so_far();
    result->bytes_of_peer = a->peer->eigen->prepare(a->what.placement == PAGEABLE ? checked(a) : timed(a));
    time_peer(a);
}

static outcome compete(const arena *a, bool weighs_memory)
{
    outcome result = {0};
    double ours[MOST_CONTEST_ROUNDS], theirs[MOST_CONTEST_ROUNDS];
    int rounds = 0;
    warm_up(a, weighs_memory, &result);
    for (const double start = seconds(); needs_more_rounds(rounds, start, 1); rounds++) {
        theirs[rounds] = time_peer(a);
        ours[rounds] = time_run(a, run_tegula);
        check_ours(a, &result);
    }
    result.ours = median(ours, rounds);
    result.theirs = median(theirs, rounds);
    /* The first time, the stages pay for their own memory. */
    for (int run = a->what.placement == HOST; run < 2; run++)
        time_stages(a, &result);
    return result;
}

outcome run_eigen_contest(contest what)
{
    const int n = what.n, count = what.routine == SYEVD_TENTH ? n / 10 : n;
    const peer *by = peer_for(what.placement);
    arena a = {
        by, what,
        .given = {n, count, what.routine == SYEVD_VALUES ? 0 : count, .arithmetic = as_checked(what.arithmetic)}};
    const int64_t length = length_of_matrix(a.given);
    a.given.A = by->allocate(length);
    a.given.w = by->allocate(n);
    a.A = new_staged(by, staging_of(what), length);
    a.w = new_staged(by, staging_of(what), n);
    by->randomize(a.given.A, parts_of(what.arithmetic) * n, n, false);
    if (what.routine == SYGVD) {
        a.given.B = by->allocate(length);
        a.B = new_staged(by, AS_IT_IS, length);
        by->randomize(a.given.B, n, n, true);
    }
    /* On the host, its pages are then no part of the workspace. */
    reset(&a);
    const outcome result = compete(&a, what.weighs_memory);
    by->release(a.given.A);
    by->release(a.given.B);
    by->release(a.given.w);
    release_staged(a.A);
    release_staged(a.B);
    release_staged(a.w);
    return result;
}

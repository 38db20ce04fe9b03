/* Plain conjugate gradients from x = 0, whose scalars stay where the vectors are. Each side makes nine calls in an
 * iteration, and its x is compared with that of loops on the host. */
#include "tools/bench/sparse/sparse.h"

#include "tools/bench/loops.h"

#include <math.h>
#include <string.h>

/* The iteration amplifies rounding. */
static const double TOLERANCE = 1e-6;

typedef struct {
    const rules *by;
    problem p;
    size_t bytes;                     /* of a vector */
    double *zeros, *b, *expected, *x; /* on the host */
    double *arrays[CG_ARRAYS];
    tg_matrix S, wrapped[CG_ARRAYS];
} gradients;

static double *laplacian(structure S)
{
    double *values = on_host.allocate((size_t)S.entries * sizeof *values);
    for (int64_t row = 0; row < S.order; row++)
        for (int64_t e = S.offsets[row]; e < S.offsets[row + 1]; e++)
            values[e] = S.columns[e] == row ? 4 : -1;
    return values;
}

static double *copy_on_host(const gradients *g, const double *vector)
{
    return memcpy(on_host.allocate(g->bytes), vector, g->bytes);
}

static void iterate_by_loops(const gradients *g, structure S, const double *values)
{
    double *x = g->expected, *r = copy_on_host(g, g->b), *p = copy_on_host(g, g->b), *q = copy_on_host(g, g->zeros);
    double rr = dot(r, r, 0, S.order);
    for (int iteration = 0; iteration < g->by->calls; iteration++) {
        double pq = 0, next_rr = 0;
#pragma omp parallel for reduction(+ : pq)
        for (int64_t i = 0; i < S.order; i++) {
            q[i] = 0;
            for (int64_t e = S.offsets[i]; e < S.offsets[i + 1]; e++)
                q[i] += values[e] * p[S.columns[e]];
            pq += p[i] * q[i];
        }
#pragma omp parallel for reduction(+ : next_rr)
        for (int64_t i = 0; i < S.order; i++) {
            x[i] += rr / pq * p[i];
            r[i] -= rr / pq * q[i];
            next_rr += r[i] * r[i];
        }
#pragma omp parallel for
        for (int64_t i = 0; i < S.order; i++)
            p[i] = r[i] + next_rr / rr * p[i];
        rr = next_rr;
    }
    on_host.release(r);
    on_host.release(p);
    on_host.release(q);
}

static void iterate_by_tegula(const gradients *g)
{
    const tg_matrix *w = g->wrapped, x = w[CG_X], r = w[CG_R], p = w[CG_P], q = w[CG_Q];
    for (int i = 0; i < g->by->calls; i++) {
        const tg_matrix rr = w[CG_RR + i % 2], next_rr = w[CG_NEXT_RR - i % 2];
        must(tg_spmv(NULL, 1, g->S, p, 0, TG_NONE, q));
        must(tg_dot(NULL, p, q, w[CG_PQ]));
        must(tg_divide(NULL, rr, w[CG_PQ], w[CG_ALPHA]));
        must(tg_scale(NULL, 1, w[CG_ALPHA], p, 1, x));
        must(tg_scale(NULL, -1, w[CG_ALPHA], q, 1, r));
        must(tg_dot(NULL, r, r, next_rr));
        must(tg_divide(NULL, next_rr, rr, w[CG_BETA]));
        must(tg_scale(NULL, 1, w[CG_BETA], p, 0, p));
        must(tg_add(NULL, 1, r, 1, p));
    }
    must(tg_sync(p));
    must(tg_sync(x));
}

/* Returns the seconds of an iteration. */
static double take_sample(const gradients *g, bool is_peer, double *error)
{
    const place *at = g->by->at;
    const int64_t order = g->p.S.order;
    at->copy(g->arrays[CG_X], g->zeros, g->bytes);
    at->copy(g->arrays[CG_R], g->b, g->bytes);
    at->copy(g->arrays[CG_P], g->b, g->bytes);
    at->copy(g->arrays[CG_RR], &(double){dot(g->b, g->b, 0, order)}, sizeof(double));
    hand_cores_over(at, is_peer);

    const double start = seconds();
    if (is_peer)
        at->iterate((int)order, g->arrays, g->by->calls);
    else
        iterate_by_tegula(g);
    at->finish();
    const double time = (seconds() - start) / g->by->calls;

    for (int i = 0; i < CG_ARRAYS; i++)
        must(tg_sync(g->wrapped[i]));
    must(tg_peek(g->S));
    at->copy(g->x, g->arrays[CG_X], g->bytes);
    add_multiple(-1, g->expected, 0, order, g->x);
    *error = worse(*error, sqrt(dot(g->x, g->x, 0, order) / dot(g->expected, g->expected, 0, order)));
    return time;
}

static gradients open_gradients(const rules *by, int side)
{
    const place *at = by->at;
    const structure S = generate_square_stencil(side);
    gradients g = {by, .bytes = (size_t)S.order * sizeof(double)};
    g.zeros = memset(on_host.allocate(g.bytes), 0, g.bytes);
    g.b = copy_on_host(&g, g.zeros);
    g.expected = copy_on_host(&g, g.zeros);
    g.x = copy_on_host(&g, g.zeros);
    on_host.randomize(TG_DOUBLE, g.b, S.order, 1);
    double *values = laplacian(S);
    iterate_by_loops(&g, S, values);

    for (int i = 0; i < CG_ARRAYS; i++) {
        const int64_t rows = i < CG_VECTORS ? S.order : 1;
        g.arrays[i] = at->allocate((size_t)(rows + 1) * sizeof(double));
        at->randomize(TG_DOUBLE, g.arrays[i], rows + 1, 1);
        must(tg_wrap(NULL, &g.wrapped[i], TG_DOUBLE, rows, 1, g.arrays[i], rows));
    }
    g.p = (problem){TG_FOR_SPMV, TG_DOUBLE, placed_structure(at, S), 1, .X = g.arrays[CG_P], .Z = g.arrays[CG_Q]};
    g.p.values = at->allocate((size_t)S.entries * sizeof *values);
    at->copy(g.p.values, values, (size_t)S.entries * sizeof *values);
    on_host.release(values);
    return g;
}

static void close_gradients(gradients *g)
{
    const place *at = g->by->at;
    for (int i = 0; i < CG_ARRAYS; i++) {
        must(tg_free(&g->wrapped[i]));
        at->release(g->arrays[i]);
    }
    must(tg_free(&g->S));
    at->release(g->p.values);
    release_structure(at, &g->p.S);
    double *const vectors[] = {g->zeros, g->b, g->expected, g->x};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        on_host.release(vectors[i]);
}

sparse_score run_gradients_contest(const rules *by, int side)
{
    gradients g = open_gradients(by, side);
    sparse_score score = {.calls = by->calls};
    double ours[MOST_CONTEST_ROUNDS + 1] = {0}, theirs[MOST_CONTEST_ROUNDS + 1] = {0}, error_of_peer = 0;
    const bool has_peer = by->at->iterate && open_best_variant(by, &g.p, &score.peer) > 0;
    must(wrap_structure(&g.p, &g.S));
    int64_t tasks_before = 0;
    /* Round 0 warms up. */
    for (int round = 0; round <= by->rounds; round++) {
        if (has_peer)
            theirs[round] = take_sample(&g, true, &error_of_peer);
        tasks_before = tasks_so_far();
        ours[round] = take_sample(&g, false, &score.error);
    }
    score.tasks = (double)(tasks_so_far() - tasks_before) / by->calls;
    score.ours = median(ours + 1, by->rounds);
    score.theirs = median(theirs + 1, by->rounds);
    score.is_wrong = !(score.error <= TOLERANCE);
    if (!(error_of_peer <= TOLERANCE))
        snprintf(score.peer.name, sizeof score.peer.name, "a WRONG peer");
    if (has_peer)
        by->at->peer->close();
    close_gradients(&g);
    return score;
}

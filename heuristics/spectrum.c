#include "heuristics/spectrum.h"

#include "heuristics/reflections.h"
#include "heuristics/sizing.h"

#include <math.h>

enum { SAMPLES = 8, LARGEST_IN_ONE_TASK = 8192, LEAST_TILES_A_RANK = 2 };
enum { GROUPS_FOR_A_CORE = 3, NARROWEST_SLAB = 16, WIDEST_SLAB_OF_A_CORE = 256, LARGEST_SWEEP_TILE = 8192 };

/* Fitted on an H100, an H200 and 16 Xeon cores. Shares are of the rate of GEMM. */
typedef struct {
    double small_tasks; /* their latencies, in a step of the first stage */
    double chase_step;  /* on one multiprocessor or core, in real numbers */
    double chase_lag;   /* the steps by which a sweep follows the one before */
    double sweep_share; /* in applying the chase's reflectors */
    double term_time;   /* of a secular equation, over all its iterations */
    double column_time; /* the least that a column takes in one task */
    double symv_passes; /* over the triangle that is left, for each column in one task */
} spectrum_costs;

static const spectrum_costs COSTS[PROCESSOR_KINDS] = {
    [ON_CORE] = {5, 3e-6, 5, 0.5, 1e-8, 2e-6, 0.5}, [ON_GPU] = {15, 3.5e-6, 2, 0.5, 2e-11, 10.5e-6, 2.6}};

/* For thousands of tasks, whose time follows the load of the host. */
static const double STAGES_MARGIN = 1.1;

static processor_kind main_kind(const machine *m)
{
    return m->processors[ON_GPU].count > 0 ? ON_GPU : ON_CORE;
}

static int64_t processors_in_all(const machine *m, processor_kind kind)
{
    return greater(m->processors[kind].count, 1) * grid_ranks(m);
}

int64_t band_for(int64_t order, int64_t tile)
{
    int64_t width = BAND;
    while (tile < order && tile % width != 0)
        width--;
    return width;
}

int64_t sweep_tile_for(const machine *m, int64_t order, int64_t element_bytes)
{
    const double groups = (double)pieces_in(order, BAND);
    const int64_t least = BAND * (int64_t)ceil(sqrt(groups));
    /* A rank holds several at once, but a GPU's chase runs dry at the end of each. */
    const double across = fmax(4, (main_kind(m) == ON_GPU ? 2 : 4) * sqrt(grid_ranks(m)));
    int64_t side = lesser(BAND * (int64_t)ceil(groups / across), LARGEST_SWEEP_TILE);
    while (main_kind(m) == ON_GPU && side > least && !fits_on_gpu(m, (double)(4 * side * side * element_bytes)))
        side -= BAND;
    /* Cores take several groups through a slab at once. */
    return greater(side, main_kind(m) == ON_GPU ? least
                                                : BAND * (int64_t)ceil(sqrt(fmin(GROUPS_FOR_A_CORE, groups) * groups)));
}

int64_t slab_width_for(const machine *m, int64_t rows, int64_t columns, int64_t element_bytes)
{
    const int64_t processors = processors_in_all(m, main_kind(m)), share = pieces_in(columns, processors);
    const int64_t for_each = main_kind(m) == ON_GPU
                                 ? runs_to_fit_gpu(m, 1.5 * (double)rows * (double)share * (double)element_bytes)
                                 : pieces_in(share, WIDEST_SLAB_OF_A_CORE);
    const int64_t even = pieces_in(share, greater(for_each, pieces_in(share, greater(INT32_MAX / rows, 1))));
    return NARROWEST_SLAB * pieces_in(even, NARROWEST_SLAB);
}

/* That takes n^3 / 3 + n^2 k operations against 2 n^2 k. On a grid it would send every rank all the levels' vectors. */
bool builds_from_leaves(const machine *m, int64_t order, int64_t vectors)
{
    return grid_ranks(m) == 1 && 2 * vectors > order;
}

int64_t reflectors_at_once(const machine *m, int64_t order, int64_t tile, int64_t element_bytes)
{
    /* A few blocks are held at once, and more on a grid. */
    const int64_t share = BAND * pieces_in(order, (int64_t)BAND * (grid_ranks(m) > 1 ? 64 : 16));
    int64_t count = lesser(lesser(greater(tile, BAND / 4), greater(share, 128)), main_kind(m) == ON_CORE ? 256 : 1024);
    /* A task takes a slab beside them. */
    while (main_kind(m) == ON_GPU && count > BAND && !fits_on_gpu(m, 3 * (double)(order * count * element_bytes)))
        count = greater(count / 2 / BAND, 1) * BAND;
    return count;
}

static double time_at_share(const processor *p, work like, double real_flops, double share)
{
    const arithmetic plain = like.arithmetic == IN_DOUBLE ? IN_DOUBLE : IN_FLOAT;
    return real_flops * (like.is_complex ? 4 : 1) / (share * p->rates[plain]);
}

/* A panel, then a chain of products for each row of tiles, and then the update. */
static double band_step_time(const machine *m, processor_kind kind, work w, int64_t rows, int64_t tile)
{
    const processor *p = &m->processors[kind];
    const int64_t width = band_for(w.m, tile), side = rows / pieces_in(rows, tile);
    const double across = (double)pieces_in(rows, tile), count = (double)processors_in_all(m, kind);
    const work product = resized(w, GEMM, side, width, side), update = resized(w, GEMM, side, side, 2 * width);
    const double products = across * (across + 1), updates = across * (across + 1) / 2;
    const double hops = grid_ranks(m) > 1 ? 4 * (1 + log2(grid_ranks(m))) * m->grid.latency : 0;
    const double serial =
        task_time(p, resized(w, GEQRF, rows, width, 0)) / p->panel_speedup + COSTS[kind].small_tasks * p->task_latency;
    const double chains = (across + 1) * task_time(p, product) / fmin(across, fmax(m->grid.cols, 1));
    const double running = serial + hops + fmax(chains, products * busy_time(p, product) / count) +
                           fmax(task_time(p, update), updates * busy_time(p, update) / count);
    const double handing_out = (products + updates + 3 * across) * p->task_cost / sqrt(grid_ranks(m));
    return hypot(running, handing_out);
}

static double reduction_time(const machine *m, processor_kind kind, work w, int64_t tile)
{
    const spectrum_costs *costs = &COSTS[kind];
    const double order = (double)w.m, steps = order / (double)band_for(w.m, tile);
    const double chasers = kind == ON_GPU ? m->processors[kind].multiprocessors : m->processors[kind].count;
    double seconds = costs->chase_step * (w.is_complex ? 2 : 1) * order *
                     fmax(costs->chase_lag, order / (2 * BAND) / fmax(chasers, 1));
    for (int sample = 0; sample < SAMPLES; sample++)
        seconds +=
            steps / SAMPLES * band_step_time(m, kind, w, greater(1, llround(order * (sample + 0.5) / SAMPLES)), tile);
    return seconds;
}

static double time_for_vectors(const machine *m, processor_kind kind, work w, int64_t vectors, double share)
{
    const double flops = 2 * (double)w.m * (double)w.m * (double)vectors;
    return time_at_share(&m->processors[kind], w, flops, share) / (double)processors_in_all(m, kind);
}

static double stedc_time_on(const machine *m, processor_kind kind, work w, int64_t vectors)
{
    const double order = (double)w.m, levels = 1 + fmax(log2(order / BAND), 1);
    w.is_complex = false;
    if (builds_from_leaves(m, w.m, vectors))
        vectors = w.m / 6 + vectors / 2;
    return 8 * levels * m->processors[kind].task_latency + time_for_vectors(m, kind, w, vectors, 0.8) +
           2 * order * order * COSTS[kind].term_time / (double)processors_in_all(m, kind);
}

static double ormtr_time_on(const machine *m, processor_kind kind, work w, int64_t vectors)
{
    return time_for_vectors(m, kind, w, vectors, COSTS[kind].sweep_share) + time_for_vectors(m, kind, w, vectors, 0.8);
}

double stedc_time(const machine *m, work w, int64_t vectors)
{
    return stedc_time_on(m, main_kind(m), w, vectors);
}

double ormtr_time(const machine *m, work w, int64_t vectors)
{
    return m->processors[main_kind(m)].call_cost + ormtr_time_on(m, main_kind(m), w, vectors);
}

static double one_task_time(const machine *m, processor_kind kind, work w, bool has_vectors)
{
    const processor *p = &m->processors[kind];
    const double order = (double)w.m, cube = order * order * order;
    w.arithmetic = IN_DOUBLE;
    return 6 * p->task_latency + order * COSTS[kind].column_time +
           COSTS[kind].symv_passes * cube / 6 * element_bytes(w) / p->bandwidth +
           time_at_share(p, w, (has_vectors ? 4 : 1) * cube, 0.7);
}

/* A size that would leave a narrow band gives way to the next below it. */
static int64_t usable_tile(int64_t order, int64_t tile)
{
    return 2 * band_for(order, tile) >= lesser(tile, BAND) ? tile : tile / BAND * BAND;
}

typedef struct {
    const machine *machine;
    const problem *problem;
    int64_t vectors;
    spectrum_plan best;
    double least_cost;
} search;

static void consider(search *s, spectrum_plan plan)
{
    const problem *p = s->problem;
    plan.seconds += 2 * p->transfer_time + (needs_retiling(p, plan.tile) ? p->retiling_time : 0) +
                    (p->block % plan.tile == 0 ? 0 : p->regrouping_time);
    const double cost = plan.seconds * retiling_margin(p, plan.tile) * (plan.is_one_task ? 1 : STAGES_MARGIN);
    if (!s->best.tile || cost < s->least_cost) {
        s->best = plan;
        s->least_cost = cost;
    }
}

/* Tasks whose tiles do not fit a GPU go to the cores. */
static processor_kind kind_for(const search *s, double task_elements)
{
    const bool fits = s->problem->resident || fits_on_gpu(s->machine, task_elements * element_bytes(s->problem->work));
    return fits ? main_kind(s->machine) : ON_CORE;
}

static void try_tile(search *s, int64_t tile)
{
    const machine *m = s->machine;
    const work w = s->problem->work;
    tile = usable_tile(w.m, tile);
    const double side = (double)lesser(tile, w.m);
    const processor_kind kind = kind_for(s, side * ((tile < w.m ? 3 : 1) * side + 6 * BAND));
    consider(s, (spectrum_plan){tile, false,
                                reduction_time(m, kind, w, tile) + stedc_time_on(m, kind, w, s->vectors) +
                                    ormtr_time_on(m, kind, w, s->vectors)});
}

spectrum_plan best_spectrum_plan(const machine *m, const problem *p, int64_t vectors, bool may_be_one_task)
{
    static const int64_t usual[] = {8192, 6144, 4096, 3072, 2048, 1536, 1024, 768, 512, 384, 256, 192, 128, 64};
    const int64_t order = greater(p->work.m, 1),
                  whole = greater(order, p->asked.tile ? p->asked.tile : p->current_tile);
    const int64_t on_grid = greater(pieces_in(order, (int64_t)LEAST_TILES_A_RANK * longer_side_of_grid(m)), BAND);
    const int64_t largest = p->asked.tile ? p->asked.tile : grid_ranks(m) > 1 ? on_grid : LARGEST_TILE;
    search s = {m, p, .vectors = vectors};
    if (may_be_one_task && order <= lesser(largest, LARGEST_IN_ONE_TASK)) {
        const processor_kind kind = kind_for(&s, 2 * (double)order * (double)order);
        consider(&s, (spectrum_plan){lesser(whole, LARGEST_TILE), true, one_task_time(m, kind, p->work, vectors > 0)});
    }
    if (p->asked.tile) {
        try_tile(&s, p->asked.tile);
        return s.best;
    }
    if (p->current_tile && p->current_tile <= largest)
        try_tile(&s, p->current_tile);
    for (unsigned i = 0; i < sizeof usual / sizeof *usual; i++) {
        if (usual[i] <= largest)
            try_tile(&s, usual[i]);
        if (p->block && divisor_near(p->block, usual[i]) <= largest)
            try_tile(&s, divisor_near(p->block, usual[i]));
    }
    return s.best;
}

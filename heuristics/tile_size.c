/* The time of a call at a tile size, from its total work and its critical path, and the search for the best size. */
#include "heuristics/model.h"

#include <math.h>

static const double SUBMISSION_TIME = 4e-6, STRIP_TILE_TIME = 8e-6;
/* On a grid: what a task of another rank costs, beside submitting one, and what a message costs, beside its bytes. */
static const double WALK_SHARE = 0.1, MESSAGE_TIME = 3e-5;
/* What a trade of rows costs its two ranks, beside the bytes: three tasks and two messages. */
static const double TRADE_TIME = 4e-4;

/* So that memory is shared out evenly, a large matrix has this many tiles for each row and column of its grid. */
enum { LEAST_TILES_A_RANK = 4, SMALL_TILE = 512 };

typedef struct {
    double tasks, busy, path, steps;
} graph_estimate;

static double tile_count(int64_t size, int64_t tile)
{
    return fmax(1, ceil((double)size / (double)tile));
}

static int64_t mean_extent(int64_t size, int64_t tile)
{
    return llround((double)size / tile_count(size, tile));
}

static bool has_diagonal_steps(work call)
{
    return call.kind == TRSM || call.kind == POTRF || call.kind == GETRF;
}

static int64_t inner_size(work call)
{
    return !has_diagonal_steps(call) ? call.k : call.kind == GETRF && call.n < call.m ? call.n : call.m;
}

static work tile_work(work call, work_kind kind, int64_t tile)
{
    work task = call;
    task.kind = kind;
    task.m = mean_extent(call.m, tile);
    task.n = mean_extent(call.n, tile);
    task.k = mean_extent(inner_size(call), tile);
    return task;
}

/* Adds `count` tasks of one kind, `on_path` of which lie on the critical path. */
static void add_tasks(graph_estimate *graph, const processor *p, work task, double count, double on_path)
{
    graph->tasks += count;
    graph->busy += count * busy_time(p, task);
    graph->path += on_path * task_time(p, task);
}

static work tallest_panel(work call, int64_t tile)
{
    call.n = mean_extent(call.n, tile);
    return call;
}

static void add_lu(graph_estimate *graph, const processor *p, work w, int64_t tile)
{
    const double m = tile_count(w.m, tile), n = tile_count(w.n, tile), steps = fmin(m, n);
    const double later_steps = steps * (steps + 1) / 2;
    work panel = tallest_panel(w, tile);
    panel.m -= llround((double)w.m / m * (steps - 1) / 2);
    add_tasks(graph, p, panel, steps, steps);
    graph->path -= steps * busy_time(p, panel) * (1 - 1 / p->panel_speedup);
    add_tasks(graph, p, tile_work(w, ROW_MOVES, tile), steps * (n - 1), fmin(steps, n - 1) * 2);
    add_tasks(graph, p, tile_work(w, TRSM, tile), steps * n - later_steps, fmin(steps, n - 1));
    add_tasks(graph, p, tile_work(w, GEMM, tile), steps * m * n - later_steps * (m + n - (2 * steps + 1) / 3),
              steps - 1);
    /* Panels and swaps take every tile of their column, and wait for StarPU to hand over each. */
    graph->path += 2 * steps * (m - (steps - 1) / 2) * STRIP_TILE_TIME;
    graph->steps = steps;
}

static graph_estimate estimate_graph(const processor *p, work w, int64_t tile)
{
    const double m = tile_count(w.m, tile), n = tile_count(w.n, tile), k = tile_count(w.k, tile);
    const double below_diagonal = m * (m - 1) / 2;
    const work gemm = tile_work(w, GEMM, tile), own = tile_work(w, w.kind, tile);
    graph_estimate graph = {.steps = fmax(m, fmax(n, k))};
    switch (w.kind) {
    case ELEMENTWISE:
    case ROW_MOVES:
    case GEMM:
        add_tasks(&graph, p, own, m * n * k, k);
        break;
    case HERK:
        add_tasks(&graph, p, own, m * k, k);
        add_tasks(&graph, p, gemm, below_diagonal * k, 0);
        break;
    case TRSM:
        add_tasks(&graph, p, own, m * n, m);
        add_tasks(&graph, p, gemm, below_diagonal * n, m - 1);
        break;
    case POTRF:
        add_tasks(&graph, p, own, m, m);
        add_tasks(&graph, p, tile_work(w, TRSM, tile), below_diagonal, m - 1);
        add_tasks(&graph, p, tile_work(w, HERK, tile), below_diagonal, m - 1);
        add_tasks(&graph, p, gemm, below_diagonal * (m - 2) / 3, 0);
        break;
    case GETRF:
        add_lu(&graph, p, w, tile);
        break;
    }
    return graph;
}

/* The part of a row or column of tiles that the busiest of `ranks` gets. In a triangle, the last tiles count most. */
static double busiest_share(double tiles, int ranks, bool is_triangle)
{
    return is_triangle ? fmin(1, (1 + 0.6 * (ranks - 1) / tiles) / fmin(ranks, tiles)) : ceil(tiles / ranks) / tiles;
}

/* The busiest rank's work, and the hops between ranks on the critical path. Returns the time of that rank's transfers.
 */
static double spread_over_grid(graph_estimate *graph, const machine *m, work w, int64_t tile)
{
    const grid_facts grid = m->grid;
    const bool is_triangle = w.kind == POTRF || w.kind == GETRF || w.kind == HERK;
    const double down = tile_count(w.m, tile), across = tile_count(w.n, tile);
    const double depth = tile_count(inner_size(w), tile);
    /* With a thin result, the work is spread like the large operand. */
    const double wide = across <= 2 ? fmax(across, depth) : across, tall = down <= 2 ? fmax(down, depth) : down;
    const double share = busiest_share(tall, grid.rows, is_triangle) * busiest_share(wide, grid.cols, is_triangle);
    const double hop = grid.latency + work_bytes(tile_work(w, ELEMENTWISE, tile)) / 2 / grid.bandwidth;
    const double moved = depth * (down * (grid.cols - 1) + across * (grid.rows - 1)) / (w.kind == GEMM ? 1 : 2);
    graph->busy *= share;
    graph->tasks *= share + WALK_SHARE;
    graph->path += hop * (has_diagonal_steps(w) ? 2 * (depth - 1) : 1);
    /* A panel goes to one rank and back, and then rows are traded in each column of tiles. */
    if (w.kind == GETRF && grid.rows > 1) {
        graph->path += depth * (4 * hop + down * (hop - grid.latency) * (grid.rows - 1) / grid.rows);
        graph->busy += depth * across * (grid.rows - 1) * TRADE_TIME / grid_ranks(m);
    }
    return moved / grid_ranks(m) * (hop - grid.latency + MESSAGE_TIME);
}

static double time_on(const machine *m, const processor *p, work w, int64_t tile, double transfer)
{
    graph_estimate graph = estimate_graph(p, w, tile);
    if (grid_ranks(m) > 1)
        transfer += spread_over_grid(&graph, m, w, tile);
    /* A greedy schedule ends between the larger of the two bounds and their sum. */
    const double spread = graph.busy / p->count, waiting = graph.steps > 1 ? 0.6 : 0;
    const double compute = fmax(spread, graph.path) + waiting * fmin(spread, graph.path);
    const double exposed_transfer = fmin(compute, transfer) / graph.steps;
    return fmax(fmax(compute, transfer) + exposed_transfer, graph.tasks * SUBMISSION_TIME) +
           graph.tasks * SUBMISSION_TIME / 4;
}

/* As measured, tiles of 1536 take 3 to 10% longer than those of 1024 or 2048. */
static double gpu_slowdown(work w, int64_t tile)
{
    const bool is_power_of_two = (tile & (tile - 1)) == 0;
    return w.kind == GETRF && tile < w.n && !is_power_of_two ? 1.05 : 1;
}

double call_time(const machine *m, const problem *p, int64_t tile)
{
    const processor *gpus = &m->processors[ON_GPU];
    const work largest =
        p->work.kind == GETRF
            ? tallest_panel(p->work, tile)
            : tile_work(p->work, p->work.kind == POTRF && tile < p->work.m ? GEMM : p->work.kind, tile);
    const bool gpu_usable = gpus->count > 0 && (p->resident || fits_on_gpu(m, work_bytes(largest)));
    const double on_gpus =
        gpu_usable ? gpu_slowdown(p->work, tile) * time_on(m, gpus, p->work, tile, 2 * p->transfer_time) : HUGE_VAL;

    /* With no cores of their own, tasks that fit no GPU run on the threads that drive the streams. */
    processor cores = m->processors[ON_CORE];
    if (gpu_usable && (p->gpu_only || cores.count == 0))
        return on_gpus;
    if (cores.count == 0)
        cores.count = 1;
    return fmin(on_gpus, time_on(m, &cores, p->work, tile, 0));
}

static double time_with_retiling(const machine *m, const problem *p, int64_t tile)
{
    /* The margin keeps calls that differ a little in what they want from cutting a matrix anew in turns. */
    const double time = call_time(m, p, tile) + (p->block % tile == 0 ? 0 : p->regrouping_time), margin = 1.1;
    return p->current_tile && tile != p->current_tile ? margin * time + p->retiling_time : time;
}

int64_t divisor_near(int64_t number, int64_t wanted)
{
    int64_t divisor = number / (number > wanted ? number / wanted : 1);
    while (number % divisor != 0 || divisor > LARGEST_TILE)
        divisor--;
    return divisor;
}

static int64_t largest_tile_on_grid(const machine *m, int64_t whole)
{
    const int longer_side = m->grid.rows > m->grid.cols ? m->grid.rows : m->grid.cols;
    return (int64_t)fmax(SMALL_TILE, fmin(ceil((double)whole / LEAST_TILES_A_RANK / longer_side), LARGEST_TILE));
}

int64_t best_tile(const machine *m, const problem *p)
{
    const int64_t whole = (int64_t)fmax(1, fmax((double)p->work.m, fmax((double)p->work.n, (double)p->work.k)));
    const int64_t largest = grid_ranks(m) > 1 ? largest_tile_on_grid(m, whole) : INT64_MAX;
    const int64_t usual[] = {
        p->current_tile, 64, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 8192, 16384};
    int64_t best = p->current_tile >= whole ? p->current_tile : whole <= LARGEST_TILE ? whole : 32768;
    best = whole <= largest || best < largest ? best : largest;
    double best_time = time_with_retiling(m, p, best);
    for (unsigned i = 0; i < 2 * sizeof usual / sizeof *usual; i++) {
        const int64_t near = usual[i / 2];
        if (near == 0 || near >= whole || near > largest || (i % 2 && !p->block))
            continue;
        const int64_t candidate = i % 2 ? divisor_near(p->block, near) : near;
        const double time = time_with_retiling(m, p, candidate);
        if (time < best_time) {
            best = candidate;
            best_time = time;
        }
    }
    return best;
}

/* The time of a call at a tile size, from its total work and its critical path. */
#include "heuristics/reflections.h"
#include "heuristics/sizing.h"
#include "heuristics/streaming.h"

#include <math.h>

/* What each tile of a strip adds to its task's latency, and to the cost of handing it out. */
static const double STRIP_TILE_TIME = 8e-6, STRIP_TILE_SHARE = 0.1;
enum { MOST_SAMPLES = 8 };
/* Of the shorter of running tasks and handing them out, which the longer does not hide when they are alike. */
static const double OVERLAP_LOSS = 0.2;
/* Of the time that tiles take to come to a GPU again, which its work does not hide. */
static const double STREAMING_LOSS = 0.25;
/* As a processor's waiting_share, for chains of tasks that do not depend on each other. */
static const double PRODUCT_WAITING = 0.4;
/* Of a GPU's streams, which are at work at once when chains of tasks wander among them. */
static const double STREAM_SHARE = 0.45;
/* The side of the results of a GPU's blocks in a large product. */
static const double BLOCK_SIDE = 128;
/* On a grid: what a task of another rank costs, beside submitting one, and what a message costs, beside its bytes. */
static const double WALK_SHARE = 0.1, MESSAGE_TIME = 3e-5;
/* What a trade of rows costs its two ranks, beside the bytes: three tasks and two messages. */
static const double TRADE_TIME = 4e-4;
/* The same for a reflection's sum that goes to another rank and back, with the strips of tiles that make and use it. */
static const double SUM_TIME = 2.7e-3;

typedef struct {
    double tasks, steps;
    double busy, occupied; /* the time of processors, and that of the workers which wait for them */
    double path, busy_on_path;
} graph_estimate;

static double tile_count(int64_t size, int64_t tile)
{
    return fmax(1, ceil((double)size / (double)tile));
}

static int64_t mean_extent(int64_t size, int64_t tile)
{
    return llround((double)size / tile_count(size, tile));
}

static double whole_over_mean(int64_t size, int64_t tile)
{
    return size > tile ? (double)tile * tile_count(size, tile) / (double)size : 1;
}

static bool has_diagonal_steps(work call)
{
    return call.kind == TRSM || is_factorization(call);
}

static int64_t inner_size(work call)
{
    return !has_diagonal_steps(call) ? call.k : call.kind != TRSM && call.n < call.m ? call.n : call.m;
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
    const double busy = busy_time(p, task), alone = task_time(p, task);
    graph->tasks += count;
    graph->busy += count * busy;
    graph->occupied += count * alone;
    graph->path += on_path * alone;
    graph->busy_on_path += on_path * busy;
}

/* A product's blocks come in waves, and the last leaves multiprocessors idle. A single wave shares the GPU well,
 * and a lone product takes blocks that suit it. */
static void add_products(graph_estimate *graph, const processor *p, work call, int64_t tile, double count,
                         double on_path)
{
    const work task = tile_work(call, GEMM, tile);
    const double blocks =
        ceil(fmin((double)call.m, (double)tile) / BLOCK_SIDE) * ceil(fmin((double)call.n, (double)tile) / BLOCK_SIDE);
    const double waves = p->multiprocessors > 0 ? blocks / p->multiprocessors : 0;
    add_tasks(graph, p, task, count, on_path);
    if (waves > 1 && count > 1)
        graph->busy += count * busy_time(p, task) * p->tail_share * (ceil(waves) / waves - 1);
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
    add_products(graph, p, w, tile, steps * m * n - later_steps * (m + n - (2 * steps + 1) / 3), steps - 1);
    /* Panels and swaps take every tile of their column, and wait for StarPU to hand over each. */
    graph->path += 2 * steps * (m - (steps - 1) / 2) * STRIP_TILE_TIME;
    /* A panel's short kernels wait for the blocks of the update beside it, which last longer in deeper tiles. */
    graph->path += (double)inner_size(w) * fmax(1 - 2 / steps, 0) * (double)panel.n * p->crowding;
    graph->steps = steps;
}

static void add_qr_panels(graph_estimate *graph, const processor *p, work panel, int64_t tile, double count)
{
    const double runs = fmin((double)runs_in_panel(p, panel.m, panel.n), tile_count(panel.m, tile));
    const work run = resized(panel, GEQRF, llround((double)panel.m / runs), panel.n, 0);
    add_tasks(graph, p, run, count * runs, count);
    graph->path += count * tile_count(run.m, tile) * STRIP_TILE_TIME;
    if (runs == 1) {
        graph->path -= count * busy_time(p, run) * (1 - 1 / p->panel_speedup);
        return;
    }
    add_tasks(graph, p, resized(panel, GEQRF, llround(runs + 1) * panel.n, panel.n, 0), count, count);
    add_tasks(graph, p, resized(panel, TRSM, panel.n, mean_extent(panel.m, tile), 0), count * tile_count(panel.m, tile),
              count);
}

/* The product of a panel of k reflectors with an m x n matrix. */
static void add_reflections(graph_estimate *graph, const processor *p, work w, int64_t tile, double runs, double count)
{
    const double columns = count * tile_count(w.n, tile), tiles = 2 * tile_count(w.m, tile) / runs;
    const int64_t rows = llround((double)w.m / runs), cols = mean_extent(w.n, tile);
    add_tasks(graph, p, resized(w, GEMM, w.k, cols, rows), columns * runs, count);
    add_tasks(graph, p, resized(w, ELEMENTWISE, w.k, cols, 0), columns * (runs - 1), count * ceil(log2(runs)));
    add_tasks(graph, p, resized(w, TRSM, w.k, cols, 0), columns, count);
    add_tasks(graph, p, resized(w, GEMM, rows, cols, w.k), columns * runs, count);
    graph->path += 2 * count * tiles * STRIP_TILE_TIME;
    graph->tasks += 2 * columns * runs * tiles * STRIP_TILE_SHARE;
}

/* From a few steps that stand for all. Without its panels' triangles, ORMQR has to find them. */
static void add_qr(graph_estimate *graph, const processor *p, work w, int64_t tile)
{
    const int64_t reflectors = inner_size(w), width = widest_panel(tile, reflectors);
    const int64_t steps = pieces_in(reflectors, width), samples = steps < MOST_SAMPLES ? steps : MOST_SAMPLES;
    const double count = (double)steps / (double)samples;
    const double most_runs = (double)runs_in_update(p, w.m, pieces_in(w.n, tile));
    for (int64_t sample = 0; sample < samples; sample++) {
        const int64_t done = llround(((double)sample + 0.5) * count - 0.5) * width, rows = w.m - done;
        const int64_t cols = w.kind == GEQRF ? w.n - done - width : w.n;
        const double runs = fmin(most_runs, tile_count(rows, tile));
        if (w.kind == GEQRF)
            add_qr_panels(graph, p, resized(w, GEQRF, rows, width, 0), tile, count);
        else
            add_tasks(graph, p, resized(w, GEMM, width, width, llround((double)rows / runs)), count * runs, 0);
        if (cols > 0)
            add_reflections(graph, p, resized(w, ORMQR, rows, cols, width), tile, runs, count);
    }
    graph->steps = tile >= longest_side(w) ? 1 : fmax((double)steps, most_runs);
}

/* The partial sums are added in pairs. */
static void add_sums(graph_estimate *graph, const processor *p, const problem *call, cutting cut)
{
    const work w = call->work;
    const double down = tile_count(w.m, cut.tile), across = tile_count(w.n, cut.tile);
    const double results = w.kind == HERK ? down * (down + 1) / 2 : down * across;
    const double roundings = cut.fills_square || (call->rounds_sums && w.k > cut.tile), split = (double)cut.split;
    work addition = tile_work(w, ELEMENTWISE, cut.tile);
    addition.arithmetic = w.arithmetic == IN_DOUBLE ? IN_DOUBLE : IN_FLOAT;
    add_tasks(graph, p, addition, results * (split - 1 + roundings), ceil(log2(split)) + roundings);
}

static graph_estimate estimate_graph(const processor *p, work w, int64_t tile, int64_t sums)
{
    const double m = tile_count(w.m, tile), n = tile_count(w.n, tile), k = tile_count(w.k, tile);
    const double below_diagonal = m * (m - 1) / 2, chain = ceil(k / (double)sums);
    const work own = tile_work(w, w.kind, tile);
    graph_estimate graph = {.steps = fmax(m, fmax(n, k))};
    switch (w.kind) {
    case ELEMENTWISE:
    case ROW_MOVES:
    case SPARSE_PRODUCT:
        add_tasks(&graph, p, own, m * n, 1);
        break;
    case GEMM:
        add_products(&graph, p, w, tile, m * n * k, chain);
        /* The longest chain has whole tiles. */
        graph.path += chain * busy_time(p, own) * (whole_over_mean(w.m, tile) * whole_over_mean(w.n, tile) - 1);
        break;
    case HERK:
        add_tasks(&graph, p, own, m * k, chain);
        add_products(&graph, p, w, tile, below_diagonal * k, 0);
        break;
    case TRSM:
        add_tasks(&graph, p, own, m * n, m);
        add_products(&graph, p, w, tile, below_diagonal * n, m - 1);
        break;
    case POTRF:
        add_tasks(&graph, p, own, m, m);
        add_tasks(&graph, p, tile_work(w, TRSM, tile), below_diagonal, m - 1);
        add_tasks(&graph, p, tile_work(w, HERK, tile), below_diagonal, m - 1);
        add_products(&graph, p, w, tile, below_diagonal * (m - 2) / 3, 0);
        break;
    case GETRF:
        add_lu(&graph, p, w, tile);
        break;
    case GEQRF:
    case ORMQR:
        add_qr(&graph, p, w, tile);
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
static double spread_over_grid(graph_estimate *graph, const machine *m, const problem *call, int64_t tile)
{
    const work w = call->work;
    const grid_facts grid = m->grid;
    const bool is_triangle = is_factorization(w) || w.kind == HERK;
    const double down = tile_count(w.m, tile), across = tile_count(w.n, tile);
    const double depth = tile_count(inner_size(w), tile);
    /* With a thin result, the work is spread like the large operand. */
    const double wide = across <= 2 ? fmax(across, depth) : across, tall = down <= 2 ? fmax(down, depth) : down;
    const double share = busiest_share(tall, grid.rows, is_triangle) * busiest_share(wide, grid.cols, is_triangle);
    const double hop = grid.latency + work_bytes(tile_work(w, ELEMENTWISE, tile)) / 2 / grid.bandwidth;
    const double moved = depth * (down * (grid.cols - 1) + across * (grid.rows - 1)) / (w.kind == GEMM ? 1 : 2);
    graph->busy *= share;
    graph->occupied *= share;
    graph->tasks *= share + WALK_SHARE;
    graph->path += hop * (has_diagonal_steps(w) ? 2 * (depth - 1) : 1);
    /* A panel goes to one rank and back, and then rows are traded in each column of tiles. */
    if (w.kind == GETRF && grid.rows > 1) {
        graph->path += depth * (4 * hop + down * (hop - grid.latency) * (grid.rows - 1) / grid.rows);
        graph->busy += depth * across * (grid.rows - 1) * TRADE_TIME / grid_ranks(m);
    }
    /* Each step sums and broadcasts a row of tiles, and a panel goes to one rank and back. */
    if (w.kind == GEQRF || w.kind == ORMQR) {
        const double sums = depth * (w.kind == GEQRF ? across - (depth + 1) / 2 : across) * (grid.rows - 1);
        graph->path += depth * hop * ceil(log2(grid.rows)) * (w.kind == GEQRF ? 4 : 2);
        /* Only in the caller's arrays is a bundle also one product. */
        const int bundled = call->block == tile ? columns_in_bundle(m, w.m, (int64_t)across / grid.cols, tile) : 1;
        graph->busy += sums / bundled * SUM_TIME / grid_ranks(m);
    }
    return moved / grid_ranks(m) * (hop - grid.latency + MESSAGE_TIME);
}

static bool has_small_result(const problem *call, int64_t tile)
{
    const work w = call->work;
    const int64_t side = w.m > w.n ? w.m : w.n;
    return call->ranks_along_k > 0 && side <= 2 * tile && w.k > 2 * side;
}

/* The same for a product with a small result, whose tasks run where the larger factor lies. */
static double spread_along_k(graph_estimate *graph, const machine *m, const problem *call, cutting cut)
{
    const work w = call->work, task = tile_work(w, GEMM, cut.tile);
    const double along = busiest_share(tile_count(w.k, cut.tile), call->ranks_along_k, false);
    const double lines = tile_count(w.m > w.n ? w.m : w.n, cut.tile);
    const double share = along * busiest_share(lines, grid_ranks(m) / call->ranks_along_k, false);
    const double sum_time = element_bytes(w) * (double)task.m * (double)task.n / m->grid.bandwidth + MESSAGE_TIME;
    const double smaller_factor = element_bytes(w) * (double)w.k * fmin((double)w.m, (double)w.n);
    graph->busy *= share;
    graph->occupied *= share;
    graph->tasks *= share + WALK_SHARE;
    graph->path += ceil(log2(1 / along)) * (m->grid.latency + (double)cut.split * sum_time);
    if (call->factors_lie_together && lines == 1)
        return 0;
    return along * (smaller_factor / m->grid.bandwidth + tile_count(w.k, cut.tile) * MESSAGE_TIME);
}

static double tiles_of(work w, int64_t tile)
{
    const double m = tile_count(w.m, tile), n = tile_count(w.n, tile), k = tile_count(w.k, tile);
    const double triangle = m * (m + 1) / 2;
    const double tiles[] = {[ELEMENTWISE] = m * n,     [GEMM] = m * n + (m + n) * k, [HERK] = triangle + m * k,
                            [TRSM] = triangle + m * n, [POTRF] = triangle,           [GETRF] = m * n,
                            [GEQRF] = m * n,           [ORMQR] = m * (n + k),        [ROW_MOVES] = m * n};
    return tiles[w.kind];
}

/* A factorization's steps each have an equal part of the path, but their work falls with the square of what is left.
 * The last ones, which have less work than path, wait. */
static double lower_bound(work w, double path, double spread)
{
    if (!is_factorization(w) || path >= 3 * spread)
        return fmax(path, spread);
    return spread + 2 * path / 3 * sqrt(path / (3 * spread));
}

static double waiting_share(const processor *p, work w)
{
    if (!has_diagonal_steps(w))
        return PRODUCT_WAITING;
    return w.kind == GETRF || w.kind == GEQRF ? p->lu_waiting_share : p->waiting_share;
}

static double time_on(const machine *m, processor_kind kind, const problem *call, cutting cut, double transfer)
{
    const processor *p = &m->processors[kind];
    const bool is_small = grid_ranks(m) > 1 && has_small_result(call, cut.tile);
    graph_estimate graph = estimate_graph(p, call->work, cut.tile, cut.split * (is_small ? call->ranks_along_k : 1));
    if (is_small)
        transfer += spread_along_k(&graph, m, call, cut);
    else if (grid_ranks(m) > 1)
        transfer += spread_over_grid(&graph, m, call, cut.tile);
    add_sums(&graph, p, call, cut);
    /* With no cores of their own, tasks that fit no GPU run on the threads that drive the streams. */
    const double count = fmax(p->count, 1), workers = count * (kind == ON_GPU ? fmax(STREAM_SHARE * m->streams, 1) : 1);
    const double spread = fmax(graph.busy / count + p->task_latency, graph.occupied / workers);
    const double least = lower_bound(call->work, graph.path, spread);
    const double worst = graph.path + (graph.busy - graph.busy_on_path) / count;
    const double waiting = waiting_share(p, call->work);
    const double passes = (1 + call->repeats) * (call->moved_share > 0 ? call->moved_share : 1);
    const double compute = passes * (graph.steps > 1 ? least + waiting * fmax(worst - least, 0) : fmax(worst, spread));
    const double running = fmax(compute, transfer) + fmin(compute, transfer) / graph.steps;
    const double handing_out = (1 + call->repeats) * graph.tasks * p->task_cost;
    const double taking_in = tiles_of(call->work, cut.tile) / grid_ranks(m) * p->tile_cost;
    const double waking = p->call_cost * sqrt(fmax(1, fmin(count, graph.tasks)));
    const double longer = fmax(running, handing_out), shorter = fmin(running, handing_out);
    /* Cores share their time with the thread that hands tasks out. */
    const double stolen = kind == ON_CORE ? shorter / (count + 1) : 0;
    return waking + taking_in + longer + stolen + OVERLAP_LOSS * shorter * shorter / longer;
}

/* On the first tiles, which are whole. Wherever there are two factors, some task has both; narrow sums are floats. */
static double largest_task_bytes(const problem *p, int64_t tile)
{
    work w = p->work;
    const bool has_products = w.kind == GEMM || w.kind == ORMQR || (w.kind == HERK && p->repeats > 0) ||
                              ((w.kind == HERK || has_diagonal_steps(w)) && tile < w.m);
    const double panel = w.kind == GETRF   ? work_bytes(tallest_panel(w, tile))
                         : w.kind == GEQRF ? bytes_for_panels(w, tile)
                                           : 0;
    w.k = inner_size(w) < tile ? inner_size(w) : tile;
    w.m = w.m < tile ? w.m : tile;
    w.n = w.n < tile ? w.n : tile;
    w.kind = has_products ? GEMM : w.kind;
    const double widening = has_products ? fmax(0, sizeof(float) - element_bytes(w)) : 0;
    return fmax(panel, work_bytes(w) + widening * (double)w.m * (double)w.n);
}

static bool fits_gpus(const machine *m, const problem *p, int64_t tile)
{
    return m->processors[ON_GPU].count > 0 && (p->resident || fits_on_gpu(m, largest_task_bytes(p, tile)));
}

/* At the rate at which the operands came, or else at that of pinned memory. */
static double streaming_time(const machine *m, const problem *p, int64_t tile)
{
    const double bytes = p->resident ? 0 : (1 + p->repeats) * bytes_brought_again(m, p->work, tile);
    return bytes > 0 ? fmax(bus_time(m, bytes, true), p->transfer_time * bytes * grid_ranks(m) / work_bytes(p->work))
                     : 0;
}

static double time_in_tiles(const machine *m, const problem *p, cutting cut)
{
    if (!fits_gpus(m, p, cut.tile))
        return time_on(m, ON_CORE, p, cut, 0);
    const double again = streaming_time(m, p, cut.tile);
    const double on_gpus = time_on(m, ON_GPU, p, cut, 2 * p->transfer_time + again) + STREAMING_LOSS * again;
    return p->gpu_only || m->processors[ON_CORE].count == 0 ? on_gpus : fmin(on_gpus, time_on(m, ON_CORE, p, cut, 0));
}

double least_call_time(const machine *m, const problem *p, int64_t tile)
{
    const work w = p->work;
    const processor *cheapest = &m->processors[p->gpu_only && p->resident ? ON_GPU : ON_CORE];
    const double tasks = w.kind == GEMM ? tile_count(w.m, tile) * tile_count(w.n, tile) * tile_count(w.k, tile) : 0;
    return grid_ranks(m) > 1 ? 0 : tiles_of(w, tile) * cheapest->tile_cost + tasks * cheapest->task_cost;
}

bool needs_retiling(const problem *p, int64_t tile)
{
    const int64_t whole = longest_side(p->work);
    return p->current_tile && tile != p->current_tile && (tile < whole || p->current_tile < whole);
}

double call_time(const machine *m, const problem *p, cutting cut)
{
    problem as_done = *p;
    as_done.work.kind = cut.fills_square ? GEMM : p->work.kind;
    return time_in_tiles(m, &as_done, cut) + (p->block % cut.tile == 0 ? 0 : p->regrouping_time) +
           (needs_retiling(p, cut.tile) ? p->retiling_time : 0);
}

/* The time of a call at a tile size, from its total work and its critical path, and the search for the best size. */
#include "heuristics/model.h"

#include <math.h>

static const double SUBMISSION_TIME = 4e-6;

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

static work tile_work(work call, work_kind kind, int64_t tile)
{
    const int64_t inner = call.kind == TRSM || call.kind == POTRF ? call.m : call.k;
    work task = call;
    task.kind = kind;
    task.m = mean_extent(call.m, tile);
    task.n = mean_extent(call.n, tile);
    task.k = mean_extent(inner, tile);
    return task;
}

/* Adds `count` tasks of one kind, `on_path` of which lie on the critical path. */
static void add_tasks(graph_estimate *graph, const processor *p, work task, double count, double on_path)
{
    graph->tasks += count;
    graph->busy += count * busy_time(p, task);
    graph->path += on_path * task_time(p, task);
}

static graph_estimate estimate_graph(const processor *p, work w, int64_t tile)
{
    const double m = tile_count(w.m, tile), n = tile_count(w.n, tile), k = tile_count(w.k, tile);
    const double below_diagonal = m * (m - 1) / 2;
    const work gemm = tile_work(w, GEMM, tile), own = tile_work(w, w.kind, tile);
    graph_estimate graph = {.steps = fmax(m, fmax(n, k))};
    switch (w.kind) {
    case ELEMENTWISE:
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
    }
    return graph;
}

static double time_on(const processor *p, work w, int64_t tile, double transfer)
{
    const graph_estimate graph = estimate_graph(p, w, tile);
    /* A greedy schedule ends between the larger of the two bounds and their sum. */
    const double spread = graph.busy / p->count, waiting = graph.steps > 1 ? 0.6 : 0;
    const double compute = fmax(spread, graph.path) + waiting * fmin(spread, graph.path);
    const double exposed_transfer = fmin(compute, transfer) / graph.steps;
    return fmax(fmax(compute, transfer) + exposed_transfer, graph.tasks * SUBMISSION_TIME) +
           graph.tasks * SUBMISSION_TIME / 4;
}

double call_time(const machine *m, const problem *p, int64_t tile)
{
    const processor *gpus = &m->processors[ON_GPU];
    const work largest = tile_work(p->work, p->work.kind == POTRF && tile < p->work.m ? GEMM : p->work.kind, tile);
    const bool gpu_usable = gpus->count > 0 && (p->resident || fits_on_gpu(m, work_bytes(largest)));
    const double on_gpus = gpu_usable ? time_on(gpus, p->work, tile, 2 * p->transfer_time) : HUGE_VAL;

    /* With no cores of their own, tasks that fit no GPU run on the threads that drive the streams. */
    processor cores = m->processors[ON_CORE];
    if (gpu_usable && (p->gpu_only || cores.count == 0))
        return on_gpus;
    if (cores.count == 0)
        cores.count = 1;
    return fmin(on_gpus, time_on(&cores, p->work, tile, 0));
}

static double time_with_retiling(const machine *m, const problem *p, int64_t tile)
{
    /* The margin keeps calls that differ a little in what they want from cutting a matrix anew in turns. */
    const double time = call_time(m, p, tile), margin = 1.1;
    return p->current_tile && tile != p->current_tile ? margin * time + p->retiling_time : time;
}

int64_t best_tile(const machine *m, const problem *p)
{
    const int64_t whole = (int64_t)fmax(1, fmax((double)p->work.m, fmax((double)p->work.n, (double)p->work.k)));
    const int64_t candidates[] = {
        p->current_tile, 64, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 8192, 16384};
    int64_t best = p->current_tile >= whole ? p->current_tile : whole <= LARGEST_TILE ? whole : 32768;
    double best_time = time_with_retiling(m, p, best);
    for (unsigned i = 0; i < sizeof candidates / sizeof *candidates; i++) {
        if (candidates[i] == 0 || candidates[i] >= whole)
            continue;
        const double time = time_with_retiling(m, p, candidates[i]);
        if (time < best_time) {
            best = candidates[i];
            best_time = time;
        }
    }
    return best;
}

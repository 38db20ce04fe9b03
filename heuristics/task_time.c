/* The time of one task: the larger of its arithmetic and its memory traffic, plus what cannot run in parallel. */
#include "heuristics/emulation.h"
#include "heuristics/streaming.h"

#include <math.h>

/* An element of a row that moves takes its whole cache line there and back. */
static const double SCATTERED_COST = 16;
/* Of the rate of GEMM, which rank updates and solves reach among other tasks. */
static const double UPDATE_SHARE = 0.9, SOLVE_SHARE = 0.8;

double element_bytes(work w)
{
    return (w.arithmetic == IN_DOUBLE ? 8 : w.arithmetic == IN_HALF ? 2 : 4) * (w.is_complex ? 2 : 1);
}

double work_flops(work w)
{
    const double m = (double)w.m, n = (double)w.n, k = (double)w.k, order = fmin(m, n);
    const double real_flops[] = {[ELEMENTWISE] = 0,
                                 [GEMM] = 2 * m * n * k,
                                 [HERK] = m * n * k,
                                 [TRSM] = m * m * n,
                                 [POTRF] = m * m * m / 3,
                                 [GETRF] = (fmax(m, n) - order / 3) * order * order,
                                 [GEQRF] = 2 * (fmax(m, n) - order / 3) * order * order,
                                 [ORMQR] = 2 * (2 * m - k) * n * k,
                                 [ROW_MOVES] = 0,
                                 [SPARSE_PRODUCT] = 2 * m * n};
    return real_flops[w.kind] * (w.is_complex ? 4 : 1);
}

double work_bytes(work w)
{
    const double m = (double)w.m, n = (double)w.n, k = (double)w.k;
    const double elements[] = {[ELEMENTWISE] = 2 * m * n,
                               [GEMM] = m * n + m * k + k * n,
                               [HERK] = m * n + m * k,
                               [TRSM] = m * m + m * n,
                               [POTRF] = m * m,
                               [GETRF] = m * n,
                               [GEQRF] = m * n,
                               [ORMQR] = m * (n + k),
                               [ROW_MOVES] = SCATTERED_COST * m * n,
                               [SPARSE_PRODUCT] = m * (1.5 + n / 4)};
    return elements[w.kind] * element_bytes(w);
}

/* Only general products use TF32. Those that gain nothing from bfloat16 parts count as float, even if eager. */
static double rate_for(const processor *p, work w)
{
    const bool is_plain = w.arithmetic == IN_BFLOAT16_PARTS || (w.arithmetic == IN_TF32 && w.kind != GEMM);
    return p->rates[is_plain ? IN_FLOAT : w.arithmetic];
}

/* Zeros for work that is not emulated. */
static emulated_times emulation_of(const processor *p, work w)
{
    const int64_t reals = w.is_complex ? 2 : 1;
    if (w.kind != GEMM || w.arithmetic != IN_BFLOAT16_PARTS || !is_faster_emulated(p, reals * w.m, w.n, reals * w.k))
        return (emulated_times){0};
    return time_emulation(p, reals * w.m, w.n, reals * w.k);
}

double busy_time(const processor *p, work w)
{
    if (w.kind == SPARSE_PRODUCT)
        return work_bytes(w) / p->bandwidth;
    const double emulated = emulation_of(p, w).working;
    if (emulated > 0)
        return emulated;
    const double share_of_gemm_rate[] = {[ELEMENTWISE] = 1,
                                         [GEMM] = 1,
                                         [HERK] = UPDATE_SHARE,
                                         [TRSM] = SOLVE_SHARE,
                                         [POTRF] = p->factor_share,
                                         [GETRF] = p->panel_share,
                                         [GEQRF] = p->panel_share,
                                         [ORMQR] = 1,
                                         [ROW_MOVES] = 1};
    const double m = fmax((double)w.m, 1), n = fmax((double)w.n, 1), rate = rate_for(p, w);
    const double depth = w.kind == GEMM || w.kind == HERK     ? fmax((double)w.k, 1)
                         : w.kind == GETRF || w.kind == GEQRF ? n
                                                              : m;
    /* Loading and storing take as long however fast the products are. */
    const double edges = (p->half_rate_side * (1 / m + 1 / n) / 2 + p->half_rate_depth / depth) * element_bytes(w) /
                         (w.is_complex ? 32 : 8) * rate / p->rates[IN_DOUBLE];
    const double arithmetic_time = work_flops(w) / (rate * share_of_gemm_rate[w.kind]) * (1 + edges);
    return fmax(arithmetic_time, work_bytes(w) * (w.kind == ROW_MOVES ? 1 - p->cached_moves : 1) / p->bandwidth);
}

double task_time(const processor *p, work w)
{
    if (w.kind == GETRF)
        return p->task_latency + fmin((double)w.m, (double)w.n) * p->pivot_time * (1 + (double)w.m / p->tall_panel) +
               busy_time(p, w);
    if (w.kind == GEQRF)
        return p->task_latency + (double)w.n * p->reflector_time + busy_time(p, w);
    if (w.kind == HERK)
        return p->task_latency + (double)w.k * p->step_time + busy_time(p, w);
    const double serial = w.kind == TRSM || w.kind == POTRF ? (double)w.m * p->column_time : 0, busy = busy_time(p, w);
    return p->task_latency + emulation_of(p, w).launching + sqrt(serial * serial + busy * busy);
}

bool fits_on_gpu(const machine *m, double task_bytes)
{
    return m->streams == 0 || task_bytes <= largest_gpu_task(m);
}

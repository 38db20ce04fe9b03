/* The time of one task: the larger of its arithmetic and its memory traffic, plus what cannot run in parallel. */
#include "heuristics/model.h"

#include <math.h>

/* An element of a row that moves takes its whole cache line there and back. */
static const double SCATTERED_COST = 16;

double work_flops(work w)
{
    const double m = (double)w.m, n = (double)w.n, k = (double)w.k, order = fmin(m, n);
    const double real_flops[] = {
        [ELEMENTWISE] = 0,  [GEMM] = 2 * m * n * k,  [HERK] = m * n * k,
        [TRSM] = m * m * n, [POTRF] = m * m * m / 3, [GETRF] = (fmax(m, n) - order / 3) * order * order,
        [ROW_MOVES] = 0};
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
                               [ROW_MOVES] = SCATTERED_COST * m * n};
    return elements[w.kind] * (w.arithmetic == IN_DOUBLE ? 8 : w.arithmetic == IN_HALF ? 2 : 4) * (w.is_complex ? 2 : 1);
}

double busy_time(const processor *p, work w)
{
    const double share_of_gemm_rate[] = {
        [ELEMENTWISE] = 1,        [GEMM] = 1,     [HERK] = 0.9, [TRSM] = 0.8, [POTRF] = p->factor_share,
        [GETRF] = p->panel_share, [ROW_MOVES] = 1};
    const double size = (double)(w.m > w.n ? w.m : w.n);
    const double rate = p->rates[w.arithmetic] * share_of_gemm_rate[w.kind];
    return fmax(work_flops(w) / rate * (1 + p->half_rate_tile / fmax(size, 1)), work_bytes(w) / p->bandwidth);
}

double task_time(const processor *p, work w)
{
    if (w.kind == GETRF)
        return p->task_latency + fmin((double)w.m, (double)w.n) * p->pivot_time + busy_time(p, w);
    const double serial_columns = w.kind == TRSM || w.kind == POTRF ? (double)w.m : 0;
    return p->task_latency + hypot(serial_columns * p->column_time, busy_time(p, w));
}

bool fits_on_gpu(const machine *m, double task_bytes)
{
    return task_bytes * m->streams <= (double)m->gpu_memory;
}

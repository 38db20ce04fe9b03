/* Rates and latencies of processors, from what they report about themselves. */
#include "heuristics/model.h"

#include <math.h>

/* The shares of their peaks that large products keep up. Two cores may be threads of one, and wide vectors lower the
 * clock; a GPU's fastest units are held back by its power limit. */
static const double CORE_SHARE = 0.55, GPU_SHARE = 0.85, NARROW_SHARE = 0.65;
static const double PCIE_BANDWIDTH = 46e9;
/* The products in bfloat16 that stand for one in float. */
static const double PRODUCTS_OF_PARTS = 6;

static double measured_or(double measured, double guess)
{
    return measured > 0 ? measured : guess;
}

static processor cores_like(const tg_hardware *h, int count)
{
    const double cores = fmax(h->multiprocessors, 1);
    const double in_float = measured_or(h->measured.rates.fp32, CORE_SHARE * h->peak.fp32) / cores;
    return (processor){.count = count,
                       .rates = {measured_or(h->measured.rates.fp64, CORE_SHARE * h->peak.fp64) / cores, in_float,
                                 in_float, in_float, in_float},
                       .bandwidth = measured_or(h->measured.memory_bandwidth / cores, 8e9),
                       .task_latency = measured_or(h->measured.task_seconds, 5e-6),
                       .factor_share = 0.7,
                       .half_rate_tile = 40,
                       .column_time = 1e-7,
                       .panel_share = 0.55,
                       .pivot_time = 3e-6,
                       .panel_speedup = fmin(1 + 0.5 * fmax(count - 1, 0), 3)};
}

static processor gpus_like(const tg_hardware *h, int count)
{
    const tg_rates peak = h->peak, measured = h->measured.rates;
    const double in_float = measured_or(measured.fp32, GPU_SHARE * peak.fp32);
    const double in_half = fmax(measured_or(measured.fp16, NARROW_SHARE * peak.fp16), in_float);
    return (processor){.count = count,
                       .rates = {[IN_DOUBLE] = measured_or(measured.fp64, GPU_SHARE * peak.fp64),
                                 [IN_FLOAT] = in_float,
                                 [IN_HALF] = in_half,
                                 [IN_TF32] = fmax(measured_or(measured.tf32, NARROW_SHARE * peak.tf32), in_float),
                                 [IN_BFLOAT16_PARTS] = fmax(in_half / PRODUCTS_OF_PARTS, in_float)},
                       .bandwidth = measured_or(h->measured.memory_bandwidth, GPU_SHARE * h->memory_bandwidth),
                       .bus_bandwidth = measured_or(h->measured.bus_bandwidth, PCIE_BANDWIDTH),
                       .task_latency = measured_or(h->measured.task_seconds, 4e-5),
                       .factor_share = 0.58,
                       .half_rate_tile = 150,
                       .column_time = 3e-7,
                       .panel_share = 0.45,
                       .pivot_time = 1.9e-6,
                       .panel_speedup = 1};
}

processor describe_processor(const tg_hardware *hardware, int count)
{
    return hardware->is_cpu ? cores_like(hardware, count) : gpus_like(hardware, count);
}

processor describe_cores(int count)
{
    const double rate = 32 * 1.3e9;
    return cores_like(&(tg_hardware){.measured.rates = {rate, 2 * rate}}, count);
}

processor describe_gpus(int count, gpu_facts facts)
{
    const double rate = 256 * facts.clock * facts.multiprocessors;
    return gpus_like(&(tg_hardware){.peak = {rate, rate}, .memory_bandwidth = facts.memory_bandwidth}, count);
}

double transfer_time(double bytes, bool pinned)
{
    return bytes / (pinned ? PCIE_BANDWIDTH : 7e9);
}

/* Through MPI, shared memory and a fast network are about alike. The latency is mostly that of waking threads. */
grid_facts describe_grid(int rows, int cols, bool has_nccl)
{
    return (grid_facts){rows, cols, has_nccl ? 5e10 : 4e9, has_nccl ? 1e-4 : 4e-4};
}

int grid_ranks(const machine *m)
{
    return m->grid.rows > 0 ? m->grid.rows * m->grid.cols : 1;
}

double redistribution_time(const machine *m, double bytes)
{
    const processor *fastest = &m->processors[m->processors[ON_GPU].count > 0 ? ON_GPU : ON_CORE];
    const double copy = 2 * bytes / fastest->bandwidth / (fastest->count > 0 ? fastest->count : 1);
    return grid_ranks(m) == 1 ? copy : 3 * copy + bytes / m->grid.bandwidth;
}

/* Rates and latencies of processors, from what they report about themselves. */
#include "heuristics/model.h"

#include <math.h>

/* The shares of their peaks that large products keep up. Two cores may be threads of one, and wide vectors lower the
 * clock; a GPU's fastest units are held back by its power limit. */
static const double CORE_SHARE = 0.45, GPU_SHARE = 0.85, FLOAT_SHARE = 0.78, TF32_SHARE = 0.55, NARROW_SHARE = 0.72;
/* In which a profile has measured the cores. */
static const double MEASURED_TILE = 1024;
static const double PCIE_BANDWIDTH = 46e9, PAGEABLE_BANDWIDTH = 7e9;
/* Beyond so many bytes, the usual tiles of ordinary memory are large enough for several threads to relay them. */
static const double UNRELAYED_BYTES = 8e6, RELAYED_BANDWIDTH = 15e9;

static double measured_or(double measured, double guess)
{
    return measured > 0 ? measured : guess;
}

/* The shares and costs below are fitted to sweeps of tile sizes on an H200 and on 16 Xeon cores. The costs of the
 * runtime all follow the time of a tiny task, which a profile has. */
static processor cores_like(const tg_hardware *h, int count)
{
    const double cores = fmax(h->multiprocessors, 1), latency = measured_or(h->measured.task_seconds, 31e-6);
    const double side = 28, depth = 9, edges = (side + depth) / MEASURED_TILE;
    const double in_double = measured_or((1 + edges) * h->measured.rates.fp64, CORE_SHARE * h->peak.fp64) / cores;
    const double in_float = measured_or((1 + edges) * h->measured.rates.fp32, CORE_SHARE * h->peak.fp32) / cores;
    return (processor){.count = count,
                       .rates = {in_double, in_float, in_float, in_float},
                       .bandwidth = measured_or(h->measured.memory_bandwidth, 0.6 * h->memory_bandwidth) / cores,
                       .task_latency = latency,
                       .task_cost = 0.47 * latency,
                       .tile_cost = 0.24 * latency,
                       .call_cost = 5 * latency,
                       .half_rate_side = side,
                       .half_rate_depth = depth,
                       .factor_share = 0.7,
                       .column_time = 1e-7,
                       .panel_share = 0.65,
                       .pivot_time = 3e-6,
                       .tall_panel = 1e5,
                       .panel_speedup = fmin(1 + 0.5 * fmax(count - 1, 0), 2.5),
                       .reflector_time = 2e-6,
                       .cached_moves = 0.8,
                       .waiting_share = 0.55,
                       .lu_waiting_share = 0.5};
}

static processor gpus_like(const tg_hardware *h, int count)
{
    const tg_rates peak = h->peak, measured = h->measured.rates;
    const double in_float = measured_or(measured.fp32, FLOAT_SHARE * peak.fp32);
    const double in_half = fmax(measured_or(measured.fp16, NARROW_SHARE * peak.fp16), in_float);
    const double latency = measured_or(h->measured.task_seconds, 35e-6);
    return (processor){.count = count,
                       .rates = {[IN_DOUBLE] = measured_or(measured.fp64, GPU_SHARE * peak.fp64),
                                 [IN_FLOAT] = in_float,
                                 [IN_HALF] = in_half,
                                 [IN_TF32] = fmax(measured_or(measured.tf32, TF32_SHARE * peak.tf32), in_float)},
                       .bandwidth = measured_or(h->measured.memory_bandwidth, GPU_SHARE * h->memory_bandwidth),
                       .bus_bandwidth = measured_or(h->measured.bus_bandwidth, PCIE_BANDWIDTH),
                       .multiprocessors = h->multiprocessors,
                       .task_latency = latency,
                       .task_cost = 0.37 * latency,
                       .tile_cost = 0.31 * latency,
                       .call_cost = 2 * latency,
                       .half_rate_side = 5,
                       .half_rate_depth = 62,
                       .tail_share = 0.3,
                       .step_time = 6.5e-9,
                       .factor_share = 0.585,
                       .column_time = 3.3e-7,
                       .panel_share = 0.32,
                       .pivot_time = 1.55e-6,
                       .tall_panel = 60000,
                       .crowding = 1.9e-10,
                       .panel_speedup = 1,
                       .reflector_time = 2.5e-6,
                       .waiting_share = 0.43,
                       .lu_waiting_share = 0.72};
}

processor describe_processor(const tg_hardware *hardware, int count)
{
    return hardware->is_cpu ? cores_like(hardware, count) : gpus_like(hardware, count);
}

double transfer_time(double bytes)
{
    return bytes / PCIE_BANDWIDTH;
}

double bus_time(const machine *m, double bytes, bool pinned)
{
    const double bandwidth = m->processors[ON_GPU].bus_bandwidth;
    if (bandwidth <= 0)
        return 0;
    if (pinned)
        return bytes / bandwidth;
    const double slow_bytes = fmin(bytes, UNRELAYED_BYTES);
    return slow_bytes / fmin(bandwidth, PAGEABLE_BANDWIDTH) + (bytes - slow_bytes) / fmin(bandwidth, RELAYED_BANDWIDTH);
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

int longer_side_of_grid(const machine *m)
{
    return (int)fmax(1, fmax(m->grid.rows, m->grid.cols));
}

double redistribution_time(const machine *m, double bytes)
{
    const processor *fastest = &m->processors[m->processors[ON_GPU].count > 0 ? ON_GPU : ON_CORE];
    const double copy = 2 * bytes / fastest->bandwidth / (fastest->count > 0 ? fastest->count : 1);
    return grid_ranks(m) == 1 ? copy : 3 * copy + bytes / m->grid.bandwidth;
}

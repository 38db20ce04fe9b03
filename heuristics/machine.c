/* Rates and latencies of processors, from what they report about themselves. */
#include "heuristics/model.h"

#include <math.h>

static double core_flops_per_cycle(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f"))
        return 32;
    return __builtin_cpu_supports("fma") ? 16 : 4;
#else
    return 8;
#endif
}

processor describe_cores(int count)
{
    const double sustained_clock = 1.3e9;
    const double rate = core_flops_per_cycle() * sustained_clock;
    return (processor){.count = count,
                       .double_rate = rate,
                       .single_rate = 2 * rate,
                       .bandwidth = 8e9,
                       .task_latency = 5e-6,
                       .factor_share = 0.7,
                       .half_rate_tile = 40,
                       .column_time = 1e-7,
                       .panel_share = 0.55,
                       .pivot_time = 3e-6,
                       .panel_speedup = fmin(1 + 0.5 * fmax(count - 1, 0), 3)};
}

/* For each multiprocessor, with the matrix units where they work in double. */
static double gpu_double_flops_per_cycle(gpu_facts facts)
{
    if (facts.major == 9)
        return 256;
    if (facts.minor == 0 && (facts.major == 8 || facts.major == 10))
        return 128;
    return facts.minor == 0 && facts.major == 7 ? 64 : 4;
}

processor describe_gpus(int count, gpu_facts facts)
{
    const double sustained_share = 0.85;
    const double cycles = sustained_share * facts.clock * facts.multiprocessors;
    const bool narrow = facts.major < 8 || (facts.major == 8 && facts.minor == 0);
    return (processor){.count = count,
                       .double_rate = cycles * gpu_double_flops_per_cycle(facts),
                       .single_rate = cycles * (narrow ? 128 : 256),
                       .bandwidth = sustained_share * facts.memory_bandwidth,
                       .task_latency = 4e-5,
                       .factor_share = 0.58,
                       .half_rate_tile = 150,
                       .column_time = 3e-7,
                       .panel_share = 0.45,
                       .pivot_time = 1.9e-6,
                       .panel_speedup = 1};
}

double transfer_time(double bytes, bool pinned)
{
    return bytes / (pinned ? 46e9 : 7e9);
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

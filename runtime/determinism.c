#include "runtime/determinism.h"

#include "runtime/dry/run.h"
#include "runtime/workers.h"

/* Tasks enough for a large machine, and not too small for a few cores. */
enum { PLANNED_CORES = 16 };
static const double FLOPS_OF_A_CORE = 64e9, BANDWIDTH_OF_A_CORE = 8e9;

static bool is_in_force;
static machine fixed;

void determinism_start(bool is_on, int64_t gpu_memory)
{
    const tg_hardware core = {.is_cpu = true,
                              .multiprocessors = 1,
                              .peak = {.fp64 = FLOPS_OF_A_CORE, .fp32 = 2 * FLOPS_OF_A_CORE},
                              .memory_bandwidth = BANDWIDTH_OF_A_CORE};
    is_in_force = is_on;
    fixed = *workers_machine();
    /* A GPU takes every task that it can. */
    const bool has_gpu = fixed.processors[ON_GPU].count > 0;
    fixed.processors[ON_CORE] = describe_processor(&core, has_gpu ? 0 : PLANNED_CORES);
    fixed.gpu_memory = has_gpu ? gpu_memory : fixed.gpu_memory;
}

bool is_deterministic(void)
{
    return is_in_force;
}

const machine *planned_machine(void)
{
    return is_in_force ? &fixed : workers_machine();
}

int64_t planned_memory(const call *c)
{
    return is_in_force && !dry_machine(c) ? INT64_MAX : call_memory_left(c);
}

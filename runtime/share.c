#include "runtime/share.h"

#include "runtime/cores.h"
#include "runtime/environment.h"
#include "runtime/gpu.h"
#include "runtime/options.h"
#include "runtime/types.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* StarPU-MPI's thread spins without this hook from scripts/build-starpu, and then needs a core of its own. */
extern void (*starpu_mpi_progress_hook)(int moving, unsigned events) __attribute__((weak, visibility("default")));

enum { LEAST_CORES_TO_SPARE_ONE = 3 };

static node_share current;
static bool is_set;
static cpu_set_t launcher_mask;

void share_set(node_share share)
{
    current = share;
    is_set = true;
}

bool share_is_partial(node_share share)
{
    return share.at_cores.count > 1 || (gpu_count() > 0 && (share.at_gpus.count > 1 || share.chosen_gpu != NO_GPU));
}

static void keep_to(const cpu_set_t *cores, range own)
{
    cpu_set_t own_cores, mask;
    CPU_ZERO(&own_cores);
    CPU_ZERO(&mask);
    int seen = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, cores) && seen++ >= own.first && seen <= own.first + own.count)
            CPU_SET(cpu, &own_cores);
        if (CPU_ISSET(cpu, &launcher_mask) && CPU_ISSET(core_of(cpu), &own_cores))
            CPU_SET(cpu, &mask);
    }
    sched_setaffinity(0, sizeof mask, &mask);
}

static void take_cores(int64_t asked)
{
    cpu_set_t cores;
    const int count = cores_under(&launcher_mask, &cores);
    const range own = share_of_cores(count, current.at_cores);
    if (asked == AUTO && own.count >= LEAST_CORES_TO_SPARE_ONE && !&starpu_mpi_progress_hook)
        environment_suggest("STARPU_RESERVE_NCPU", "1");
    if (current.at_cores.count == 1)
        return;
    if (own.count > 0 && asked <= own.count) {
        keep_to(&cores, own);
        return;
    }
    /* Pinned, the workers of different ranks would sit on the same cores. */
    environment_suggest("STARPU_WORKERS_NOBIND", "1");
    environment_suggest("STARPU_CUDA_THREAD_PER_DEV", "1");
    if (asked == AUTO)
        environment_override("STARPU_NCPU", "1");
}

static int64_t take_gpus(int64_t asked)
{
    int devices[MOST_SHARED_GPUS], sharers = 1;
    int count = share_of_gpus(gpu_count(), current.at_gpus, devices, &sharers);
    if (count > 0 && current.chosen_gpu != NO_GPU) {
        devices[0] = current.chosen_gpu;
        count = 1;
    }
    if (count == 0 || asked == 0 || asked > count)
        return asked;

    char list[4 * MOST_SHARED_GPUS] = "";
    for (int i = 0; i < count; i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%d ", devices[i]);
    environment_suggest("STARPU_WORKERS_CUDAID", list);
    /* A fifth is left for the ranks' contexts and libraries. */
    if (sharers > 1 && option_number(NULL, OPTION_GPU_MEMORY) == AUTO)
        environment_override_number("STARPU_LIMIT_CUDA_MEM", gpu_free_memory(devices[0]) / 5 * 4 / sharers >> 20);
    return asked == AUTO ? count : asked;
}

int share_ranks_on_gpu(void)
{
    int devices[MOST_SHARED_GPUS], sharers = 1;
    if (is_set)
        share_of_gpus(gpu_count(), current.at_gpus, devices, &sharers);
    return sharers;
}

int64_t share_enter(int64_t cores, int64_t gpus)
{
    CPU_ZERO(&launcher_mask);
    if (!is_set)
        return gpus;
    if (sched_getaffinity(0, sizeof launcher_mask, &launcher_mask) == 0)
        take_cores(cores);
    return take_gpus(gpus);
}

void share_leave(void)
{
    if (CPU_COUNT(&launcher_mask) > 0)
        sched_setaffinity(0, sizeof launcher_mask, &launcher_mask);
}

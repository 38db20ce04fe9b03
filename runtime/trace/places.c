#include "runtime/trace/places.h"

#include "runtime/gpu.h"
#include "runtime/grid/grid.h"
#include "runtime/types.h"

#include <starpu.h>

static worker_place places[STARPU_NMAXWORKERS];
static int count;

turn rank_in_job(void)
{
    turn in_world = {0, 1};
    if (find_rank_in_world(&in_world.index, &in_world.count))
        return in_world;
    static const char *const variables[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                               {"PMI_RANK", "PMI_SIZE"},
                                               {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *rank = getenv(variables[i][0]), *size = getenv(variables[i][1]);
        if (rank && size)
            return (turn){(int)strtol(rank, NULL, 10), (int)strtol(size, NULL, 10)};
    }
    return (turn){0, 1};
}

void places_survey(void)
{
    count = (int)starpu_worker_get_count();
    for (int worker = 0; worker < count; worker++) {
        const enum starpu_worker_archtype type = starpu_worker_get_type(worker);
        worker_place *p = &places[worker];
        *p = (worker_place){.gpu = type == STARPU_CUDA_WORKER ? starpu_worker_get_devid(worker) : NO_GPU, .index = -1};
        if (type != STARPU_CUDA_WORKER && type != STARPU_CPU_WORKER)
            continue;
        p->index = 0;
        for (int earlier = 0; earlier < worker; earlier++)
            p->index += places[earlier].gpu == p->gpu && places[earlier].index >= 0;
        if (p->gpu == NO_GPU)
            snprintf(p->name, sizeof p->name, "core %d", p->index);
        else
            snprintf(p->name, sizeof p->name, "GPU %d stream %d", (uint8_t)p->gpu, p->index);
    }
}

int worker_count(void)
{
    return count;
}

const worker_place *place_of(int worker)
{
    return &places[worker];
}

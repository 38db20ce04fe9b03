#include "runtime/grid/node.h"

#include "runtime/gpu.h"
#include "runtime/grid/mpi_errors.h"
#include "runtime/types.h"

#include <sched.h>
#include <starpu_hash.h>
#include <stdlib.h>
#include <unistd.h>

static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (int)min64(strtol(text, NULL, 10), 1 << 20) : -1;
}

/* Among all the job's ranks on this node, where the launcher tells. */
static turn turn_by_launcher(void)
{
    static const char *const variables[][2] = {{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                                               {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                                               {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
                                               {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const turn told = {number_in(variables[i][0]), number_in(variables[i][1])};
        if (told.index >= 0 && told.index < told.count)
            return told;
    }
    return (turn){0, 1};
}

static turn turn_among_equals(MPI_Comm node, uint32_t hash)
{
    MPI_Comm equals = MPI_COMM_NULL;
    turn own = {0, 1};
    INSIST(MPI_Comm_split(node, (int)(hash >> 1), 0, &equals));
    INSIST(MPI_Comm_rank(equals, &own.index));
    INSIST(MPI_Comm_size(equals, &own.count));
    mpi_keep_error(MPI_Comm_free(&equals));
    return own;
}

static uint32_t hash_of_mask(pid_t process)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    sched_getaffinity(process, sizeof mask, &mask);
    return starpu_hash_crc32c_be_n(&mask, sizeof mask, 0);
}

static uint32_t hash_of_gpus(void)
{
    uint32_t hash = 0;
    for (int device = 0; device < gpu_count(); device++)
        hash = starpu_hash_crc32c_be(gpu_address(device), hash);
    return hash;
}

neighbourhood survey_node(MPI_Comm comm)
{
    MPI_Comm node = MPI_COMM_NULL;
    INSIST(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    const uint32_t mask = hash_of_mask(0);
    neighbourhood found = {.share.chosen_gpu = NO_GPU};
    found.share.at_cores = turn_among_equals(node, mask);
    found.share.at_gpus = turn_among_equals(node, hash_of_gpus());
    INSIST(MPI_Comm_size(node, &found.ranks));
    mpi_keep_error(MPI_Comm_free(&node));

    /* Ranks outside the grid cannot be asked. They compete for the cores unless the launcher has bound this one. */
    const turn in_job = turn_by_launcher();
    if (in_job.count > found.ranks) {
        found.ranks = in_job.count;
        found.share.at_gpus = in_job;
        if (mask == hash_of_mask(getppid()))
            found.share.at_cores = in_job;
    }
    return found;
}

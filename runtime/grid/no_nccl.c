/* nccl_queue.h in a build without NCCL: no queue ever starts. */
#include "runtime/grid/nccl_queue.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

static const char *const no_nccl = "Tegula was built without it";

const char *nccl_inspect(void *nccl_comm, MPI_Comm comm, int *gpu)
{
    return "cannot be used: Tegula was built without NCCL";
}

const char *nccl_queue_start(nccl_queue **queue, const communicators *comms, int gpu, void *given)
{
    return no_nccl;
}

void nccl_queue_stop(nccl_queue *queue)
{
}

bool nccl_queue_add(nccl_queue *queue, pending_transfer *t)
{
    return false;
}

const char *nccl_allocate(const nccl_queue *queue, void **memory, size_t bytes)
{
    return no_nccl;
}

void nccl_free(const nccl_queue *queue, void *memory)
{
}

const char *nccl_register(const nccl_queue *queue, void *memory, size_t bytes, void **registration)
{
    return no_nccl;
}

void nccl_deregister(const nccl_queue *queue, void *registration)
{
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

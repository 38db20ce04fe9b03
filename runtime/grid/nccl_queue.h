/* A grid's transfers between GPUs, which a thread gives to NCCL in the order of submission, on a stream of their own.
 * Functions that can fail return the reason, or NULL. */
#ifndef RUNTIME_GRID_NCCL_QUEUE_H
#define RUNTIME_GRID_NCCL_QUEUE_H

#include "runtime/grid/transfer.h"

typedef struct nccl_queue nccl_queue;

/* That the application's communicator has the ranks of comm. Gives its GPU. */
const char *nccl_inspect(void *nccl_comm, MPI_Comm comm, int *gpu);
/* Collective: it fails on all ranks or none. Makes a communicator on that GPU unless one is given. */
const char *nccl_queue_start(nccl_queue **queue, const communicators *comms, int gpu, void *given);
void nccl_queue_stop(nccl_queue *queue);
/* False when memory runs out. */
bool nccl_queue_add(nccl_queue *queue, pending_transfer *t);

/* While the queue is empty. */
const char *nccl_allocate(const nccl_queue *queue, void **memory, size_t bytes);
void nccl_free(const nccl_queue *queue, void *memory);
const char *nccl_register(const nccl_queue *queue, void *memory, size_t bytes, void **registration);
void nccl_deregister(const nccl_queue *queue, void *registration);

#endif

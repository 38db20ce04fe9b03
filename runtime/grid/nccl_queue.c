#include "runtime/grid/nccl_queue.h"

#include "runtime/gpu.h"
#include "runtime/thread.h"
#include "runtime/workers.h"

#include <cuda_runtime.h>
#include <nccl.h>
#include <starpu.h>

struct nccl_queue {
    ncclComm_t nccl;
    bool owns_nccl, is_broken;
    MPI_Comm comm;
    int gpu;
    cudaStream_t stream;
    work_queue queue;
};

typedef struct {
    queue_link link;
    pending_transfer *transfer;
    int node;
    atomic_bool is_acquired;
} entry;

static const char *reason_for(ncclResult_t result)
{
    return result ? ncclGetErrorString(result) : NULL;
}

/* 0 once NCCL has failed here. */
static int64_t bytes_to_move(const nccl_queue *q, const transfer *t, const void *data)
{
    int32_t columns = 0;
    if (q->is_broken)
        return 0;
    if (t->kind != SEND || !t->is_partial)
        return (int64_t)view_bytes(t->tile);
    const bool is_read = !cudaMemcpyAsync(&columns, data, sizeof columns, cudaMemcpyDeviceToHost, q->stream) &&
                         !cudaStreamSynchronize(q->stream);
    return is_read ? transfer_used_bytes(t, columns) : 0;
}

/* A kernel that waited for another rank would hold multiprocessors, and deadlock with whatever synchronizes the device.
 * So the ranks meet on the host first. Returns the least of their bytes. */
static int64_t meet_partners(const nccl_queue *q, const transfer *t, int64_t own)
{
    int64_t theirs = own;
    if (is_collective(t->kind))
        return take_least(q->comm, &theirs, 1) ? 0 : theirs;
    MPI_Request receiving = MPI_REQUEST_NULL, sending = MPI_REQUEST_NULL;
    MPI_Irecv(&theirs, 1, MPI_INT64_T, t->peer, 0, q->comm, &receiving);
    MPI_Isend(&own, 1, MPI_INT64_T, t->peer, 0, q->comm, &sending);
    return wait_politely(&receiving) || wait_politely(&sending) ? 0 : min64(own, theirs);
}

static ncclResult_t launch(const nccl_queue *q, const transfer *t, void *data, size_t bytes)
{
    const ncclDataType_t real = t->tile.type == TG_HALF ? ncclHalf : is_single(t->tile.type) ? ncclFloat : ncclDouble;
    const size_t reals = bytes / (size_t)type_size(t->tile.type) * (is_complex(t->tile.type) ? 2 : 1);
    switch (t->kind) {
    case SEND:
        return ncclSend(data, bytes, ncclChar, t->peer, q->nccl, q->stream);
    case RECEIVE:
        return ncclRecv(data, bytes, ncclChar, t->peer, q->nccl, q->stream);
    case BROADCAST:
        return ncclBroadcast(data, data, bytes, ncclChar, t->peer, q->nccl, q->stream);
    case SUM_UP:
        return ncclReduce(data, data, reals, real, ncclSum, t->peer, q->nccl, q->stream);
    default:
        return ncclAllReduce(data, data, reals, real, ncclSum, q->nccl, q->stream);
    }
}

static const char *run_to_end(const nccl_queue *q, const transfer *t, void *data, int64_t bytes)
{
    ncclResult_t result = launch(q, t, data, (size_t)bytes);
    cudaError_t error = cudaSuccess;
    /* The application's communicator may be one that returns before it has launched. */
    for (const double start = seconds_now();
         result == ncclInProgress || (!result && (error = cudaStreamQuery(q->stream)) == cudaErrorNotReady);) {
        pause_after(seconds_now() - start);
        ncclCommGetAsyncError(q->nccl, &result);
    }
    return result ? reason_for(result) : error ? cudaGetErrorString(error) : NULL;
}

static bool is_acquired(void *e)
{
    return ((entry *)e)->is_acquired;
}

static void carry_out(void *queue, queue_link *link)
{
    nccl_queue *q = queue;
    entry *e = OWNER_OF(link, entry, link);
    pending_transfer *t = e->transfer;
    progress_wait(is_acquired, e);
    cudaSetDevice(q->gpu);
    void *data = tile_memory(starpu_data_get_interface_on_node(t->handle, (unsigned)e->node));
    const int64_t bytes = meet_partners(q, &t->what, bytes_to_move(q, &t->what, data));
    const char *fault = bytes > 0 ? run_to_end(q, &t->what, data, bytes) : "NCCL has failed earlier";
    if (t->what.kind == SEND)
        t->what.bytes_sent = bytes;
    if (fault) {
        q->is_broken = true;
        record_fail(t->record, TG_COMMUNICATION_ERROR, 0, fault);
    }
    starpu_data_release_on_node(t->handle, e->node);
    transfer_finish(t);
    free(e);
}

static void note_acquired(void *e)
{
    ((entry *)e)->is_acquired = true;
    progress_announce();
}

bool nccl_queue_add(nccl_queue *queue, pending_transfer *t)
{
    static const enum starpu_data_access_mode modes[] = {
        [READS] = STARPU_R, [OVERWRITES] = STARPU_W, [UPDATES] = STARPU_RW};
    entry *e = malloc(sizeof *e);
    if (!e)
        return false;
    *e = (entry){.transfer = t, .node = gpu_node(queue->gpu)};
    starpu_data_acquire_on_node_cb(t->handle, e->node, modes[t->what.mode], note_acquired, e);
    work_queue_add(&queue->queue, &e->link);
    return true;
}

const char *nccl_inspect(void *nccl_comm, MPI_Comm comm, int *gpu)
{
    int size = 0, rank = 0, nccl_size = 0, nccl_rank = 0;
    MPI_Comm_size(comm, &size);
    MPI_Comm_rank(comm, &rank);
    if (ncclCommCount(nccl_comm, &nccl_size) || ncclCommUserRank(nccl_comm, &nccl_rank) ||
        ncclCommCuDevice(nccl_comm, gpu))
        return "is no communicator that NCCL can use";
    return nccl_size == size && nccl_rank == rank ? NULL : "does not have the ranks of comm";
}

static bool holds_everywhere(MPI_Comm comm, bool condition)
{
    int64_t everywhere = condition;
    return !take_least(comm, &everywhere, 1) && everywhere;
}

static const char *create_communicator(nccl_queue *q)
{
    int size = 0, rank = 0;
    MPI_Comm_size(q->comm, &size);
    MPI_Comm_rank(q->comm, &rank);
    ncclUniqueId id = {0};
    if (!holds_everywhere(q->comm, rank != 0 || !ncclGetUniqueId(&id)))
        return "it did not start; NCCL_DEBUG=WARN tells why";
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, q->comm);
    q->owns_nccl = !ncclCommInitRank(&q->nccl, size, id, rank);
    return holds_everywhere(q->comm, q->owns_nccl) ? NULL : "it made no communicator; NCCL_DEBUG=WARN tells why";
}

static bool prepare(nccl_queue *q)
{
    int lowest = 0, highest = 0;
    cudaDeviceGetStreamPriorityRange(&lowest, &highest);
    return !cudaStreamCreateWithPriority(&q->stream, cudaStreamNonBlocking, highest) &&
           work_queue_start(&q->queue, "tegula-nccl", carry_out, q);
}

const char *nccl_queue_start(nccl_queue **queue, MPI_Comm comm, int gpu, void *given)
{
    if (given)
        ncclCommCuDevice(given, &gpu);
    const int application_gpu = gpu_select(gpu);
    nccl_queue *q = malloc(sizeof *q);
    if (q)
        *q = (nccl_queue){.nccl = given, .comm = comm, .gpu = gpu};
    const char *reason = holds_everywhere(comm, q && prepare(q)) ? NULL : "a rank has no memory or thread for it";
    if (!reason && q && !given)
        reason = create_communicator(q);
    gpu_select(application_gpu);
    if (reason)
        nccl_queue_stop(q);
    else
        *queue = q;
    return reason;
}

void nccl_queue_stop(nccl_queue *queue)
{
    if (!queue)
        return;
    work_queue_stop(&queue->queue);
    if (queue->owns_nccl)
        (queue->is_broken ? ncclCommAbort : ncclCommDestroy)(queue->nccl);
    if (queue->stream)
        cudaStreamDestroy(queue->stream);
    free(queue);
}

const char *nccl_allocate(const nccl_queue *queue, void **memory, size_t bytes)
{
    const int application_gpu = gpu_select(queue->gpu);
    const ncclResult_t result = ncclMemAlloc(memory, bytes);
    gpu_select(application_gpu);
    return reason_for(result);
}

void nccl_free(const nccl_queue *queue, void *memory)
{
    const int application_gpu = gpu_select(queue->gpu);
    ncclMemFree(memory);
    gpu_select(application_gpu);
}

const char *nccl_register(const nccl_queue *queue, void *memory, size_t bytes, void **registration)
{
    if (gpu_locate(memory).gpu != queue->gpu)
        return "it is not memory of the rank's GPU";
    return reason_for(ncclCommRegister(queue->nccl, memory, bytes, registration));
}

void nccl_deregister(const nccl_queue *queue, void *registration)
{
    ncclCommDeregister(queue->nccl, registration);
}

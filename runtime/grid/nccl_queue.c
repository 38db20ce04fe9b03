#include "runtime/grid/nccl_queue.h"

#include "runtime/gpu.h"
#include "runtime/thread.h"
#include "runtime/workers.h"

#include <cuda_runtime.h>
#include <nccl.h>
#include <starpu.h>

/* Grids reuse communicators, and must not hear an earlier one's alarm. */
enum { MEETING_TAG, FIRST_ALARM_TAG, ALARM_TAGS = 30000 };
/* Most transfers end before anybody listens for an alarm. */
static const double SECONDS_BEFORE_LISTENING = 1e-3;

static const char FAILED_EARLIER[] = "NCCL has failed earlier", FAILED_ELSEWHERE[] = "NCCL has failed on another rank";

struct nccl_queue {
    ncclComm_t nccl; /* NULL once it has been aborted */
    bool owns_nccl;
    MPI_Comm comm;
    int rank, size, alarm_tag;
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

static const char *count_bytes(const nccl_queue *q, const transfer *t, const void *data, int64_t *bytes)
{
    if (!q->nccl)
        return FAILED_EARLIER;
    const bool is_partial = t->kind == SEND && t->is_partial;
    int32_t columns = 0;
    cudaError_t error = cudaSetDevice(q->gpu);
    if (!error && is_partial)
        error = cudaMemcpyAsync(&columns, data, sizeof columns, cudaMemcpyDeviceToHost, q->stream);
    if (!error && is_partial)
        error = cudaStreamSynchronize(q->stream);
    if (error)
        return cudaGetErrorString(error);
    *bytes = is_partial ? transfer_used_bytes(t, columns) : (int64_t)view_bytes(t->tile);
    return NULL;
}

/* A kernel that waited for another rank would hold multiprocessors, and deadlock with whatever synchronizes the device.
 * So the ranks meet on the host first. Returns the least of their bytes, which is 0 if one cannot take part. */
static int64_t meet_partners(const nccl_queue *q, const transfer *t, int64_t own)
{
    int64_t theirs = own;
    if (is_collective(t->kind)) {
        take_least(q->comm, &theirs, 1);
        return theirs;
    }
    MPI_Request receiving = MPI_REQUEST_NULL, sending = MPI_REQUEST_NULL;
    INSIST_ON_START(MPI_Irecv(&theirs, 1, MPI_INT64_T, t->peer, MEETING_TAG, q->comm, &receiving));
    INSIST_ON_START(MPI_Isend(&own, 1, MPI_INT64_T, t->peer, MEETING_TAG, q->comm, &sending));
    wait_politely(&receiving);
    wait_politely(&sending);
    return min64(own, theirs);
}

static void raise_alarm(const nccl_queue *q)
{
    for (int rank = 0; rank < q->size; rank++) {
        if (rank == q->rank)
            continue;
        MPI_Request sending = MPI_REQUEST_NULL;
        INSIST(MPI_Isend(NULL, 0, MPI_BYTE, rank, q->alarm_tag, q->comm, &sending));
        mpi_keep_error(MPI_Request_free(&sending));
    }
}

static bool hears_alarm(const nccl_queue *q)
{
    int has_come = 0;
    INSIST(MPI_Iprobe(MPI_ANY_SOURCE, q->alarm_tag, q->comm, &has_come, MPI_STATUS_IGNORE));
    if (has_come)
        INSIST(MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, q->alarm_tag, q->comm, MPI_STATUS_IGNORE));
    return has_come;
}

/* Waits for what a call of NCCL has begun on the host and in the stream, unless another rank gives up. */
static const char *see_through(const nccl_queue *q, ncclResult_t result)
{
    cudaError_t error = cudaSuccess;
    for (const double start = seconds_now();
         result == ncclInProgress || (!result && (error = cudaStreamQuery(q->stream)) == cudaErrorNotReady);) {
        const double waited = seconds_now() - start;
        if (waited > SECONDS_BEFORE_LISTENING && hears_alarm(q))
            return FAILED_ELSEWHERE;
        pause_after(waited);
        const ncclResult_t of_asking = ncclCommGetAsyncError(q->nccl, &result);
        result = of_asking ? of_asking : result;
    }
    return result ? reason_for(result) : error ? cudaGetErrorString(error) : NULL;
}

/* Only aborting its communicator gets a rank out of an operation that its partners have left. */
static void give_up(nccl_queue *q, const char *fault)
{
    if (!q->owns_nccl)
        end_job("the application's NCCL communicator has failed, and is not Tegula's to abort", fault);
    if (fault != FAILED_ELSEWHERE)
        raise_alarm(q);
    if (q->nccl)
        ncclCommAbort(q->nccl);
    q->nccl = NULL;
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

static const char *move_tile(nccl_queue *q, transfer *t, void *data)
{
    int64_t bytes = 0;
    const char *fault = count_bytes(q, t, data, &bytes);
    bytes = meet_partners(q, t, bytes);
    if (t->kind == SEND)
        t->bytes_sent = bytes;
    if (bytes == 0)
        return fault ? fault : FAILED_ELSEWHERE;
    fault = see_through(q, launch(q, t, data, (size_t)bytes));
    if (fault)
        give_up(q, fault);
    return fault;
}

/* The tasks on a tile that has not arrived still run, and zeros are the safest that they can find. */
static void leave_at_rest(const nccl_queue *q, const transfer *t, void *data)
{
    if (t->mode == OVERWRITES)
        cudaMemsetAsync(data, 0, (size_t)view_bytes(t->tile), q->stream);
    cudaStreamSynchronize(q->stream);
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
    void *data = tile_memory(starpu_data_get_interface_on_node(t->handle, (unsigned)e->node));
    const char *fault = move_tile(q, &t->what, data);
    if (fault) {
        leave_at_rest(q, &t->what, data);
        record_fail(t->record, TG_COMMUNICATION_ERROR, 0, fault);
    }
    mpi_pass_error_to(t->record);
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
    INSIST(MPI_Comm_size(comm, &size));
    INSIST(MPI_Comm_rank(comm, &rank));
    if (ncclCommCount(nccl_comm, &nccl_size) || ncclCommUserRank(nccl_comm, &nccl_rank) ||
        ncclCommCuDevice(nccl_comm, gpu))
        return "is no communicator that NCCL can use";
    return nccl_size == size && nccl_rank == rank ? NULL : "does not have the ranks of comm";
}

static bool holds_everywhere(MPI_Comm comm, bool condition)
{
    int64_t everywhere = condition;
    take_least(comm, &everywhere, 1);
    return everywhere;
}

/* It does not block, or a rank would never come back from connecting to one that has failed. */
static const char *create_communicator(nccl_queue *q)
{
    ncclUniqueId id = {0};
    if (!holds_everywhere(q->comm, q->rank != 0 || !ncclGetUniqueId(&id)))
        return "it did not start; NCCL_DEBUG=WARN tells why";
    hear_from(q->comm, 0, &id, sizeof id);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    q->owns_nccl = true;
    const char *fault = see_through(q, ncclCommInitRankConfig(&q->nccl, q->size, id, q->rank, &config));
    if (fault)
        give_up(q, fault);
    if (holds_everywhere(q->comm, !fault))
        return NULL;
    give_up(q, FAILED_ELSEWHERE);
    return "it made no communicator; NCCL_DEBUG=WARN tells why";
}

static bool prepare(nccl_queue *q)
{
    int lowest = 0, highest = 0;
    INSIST(MPI_Comm_size(q->comm, &q->size));
    INSIST(MPI_Comm_rank(q->comm, &q->rank));
    return !cudaDeviceGetStreamPriorityRange(&lowest, &highest) &&
           !cudaStreamCreateWithPriority(&q->stream, cudaStreamNonBlocking, highest) &&
           work_queue_start(&q->queue, "tegula-nccl", carry_out, q);
}

const char *nccl_queue_start(nccl_queue **queue, const communicators *comms, int gpu, void *given)
{
    MPI_Comm comm = comms->of[FOR_NCCL];
    const int alarm_tag = FIRST_ALARM_TAG + (int)(comms->grids_served % ALARM_TAGS);
    const bool knows_gpu = !given || !ncclCommCuDevice(given, &gpu);
    const int application_gpu = gpu_select(gpu);
    nccl_queue *q = malloc(sizeof *q);
    if (q)
        *q = (nccl_queue){.nccl = given, .comm = comm, .alarm_tag = alarm_tag, .gpu = gpu};
    const char *reason =
        holds_everywhere(comm, q && knows_gpu && prepare(q)) ? NULL : "a rank has no memory, stream or thread for it";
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
    bool has_alarm_come = false;
    while (queue->owns_nccl && !mpi_has_ended() && hears_alarm(queue))
        has_alarm_come = true;
    if (queue->owns_nccl && queue->nccl)
        (has_alarm_come ? ncclCommAbort : ncclCommDestroy)(queue->nccl);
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
    return queue->nccl ? reason_for(ncclCommRegister(queue->nccl, memory, bytes, registration)) : FAILED_EARLIER;
}

void nccl_deregister(const nccl_queue *queue, void *registration)
{
    if (queue->nccl)
        ncclCommDeregister(queue->nccl, registration);
}

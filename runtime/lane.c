#include "runtime/lane.h"

#include <cuda_runtime.h>
#include <pthread.h>
#include <starpu.h>

/* More than the tasks that StarPU keeps in flight on one worker. */
enum { INFO_SLOTS = 16 };

static const uint64_t SCRATCH_KEPT = (uint64_t)256 << 20;

/* One for all the lanes of a GPU, since even an empty pool takes 32 MiB. */
typedef struct {
    cudaMemPool_t memory;
    int lanes;
} scratch_pool;

typedef struct {
    cudaStream_t stream, urgent_stream;
    cudaEvent_t handover, for_application;
    scratch_pool *scratch;
    int *infos; /* pinned host memory, which kernels write directly */
    unsigned jobs;
} lane;

static lane lanes[STARPU_NMAXWORKERS];
static scratch_pool pools[STARPU_MAXCUDADEVS];
static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *reason_for(cudaError_t error)
{
    return error ? cudaGetErrorString(error) : NULL;
}

static void create_pool(scratch_pool *pool, int device, cudaStream_t stream)
{
    const struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                                .location = {cudaMemLocationTypeDevice, device}};
    if (cudaMemPoolCreate(&pool->memory, &properties) != cudaSuccess)
        return;
    uint64_t kept = SCRATCH_KEPT;
    int lanes_may_wait_for_each_other = 0;
    cudaMemPoolSetAttribute(pool->memory, cudaMemPoolAttrReleaseThreshold, &kept);
    cudaMemPoolSetAttribute(pool->memory, cudaMemPoolReuseAllowInternalDependencies, &lanes_may_wait_for_each_other);
    /* The pool maps its memory at the first allocation, which is slow. */
    void *first = NULL;
    if (cudaMallocFromPoolAsync(&first, 1, pool->memory, stream) == cudaSuccess)
        cudaFreeAsync(first, stream);
    cudaStreamSynchronize(stream);
}

static scratch_pool *join_pool(int device, cudaStream_t stream)
{
    scratch_pool *pool = &pools[device];
    pthread_mutex_lock(&pools_lock);
    if (pool->lanes++ == 0)
        create_pool(pool, device, stream);
    pthread_mutex_unlock(&pools_lock);
    return pool;
}

static void leave_pool(scratch_pool *pool)
{
    pthread_mutex_lock(&pools_lock);
    if (--pool->lanes == 0 && pool->memory) {
        cudaMemPoolDestroy(pool->memory);
        pool->memory = NULL;
    }
    pthread_mutex_unlock(&pools_lock);
}

const char *lane_open(int worker)
{
    lane *l = &lanes[worker];
    *l = (lane){.stream = starpu_cuda_get_local_stream()};
    int lowest = 0, highest = 0;
    cudaGetLastError();
    cudaDeviceGetStreamPriorityRange(&lowest, &highest);
    cudaStreamCreateWithPriority(&l->urgent_stream, cudaStreamNonBlocking, highest);
    cudaEventCreateWithFlags(&l->handover, cudaEventDisableTiming);
    cudaEventCreateWithFlags(&l->for_application, cudaEventDisableTiming);
    cudaHostAlloc((void **)&l->infos, INFO_SLOTS * sizeof *l->infos, cudaHostAllocMapped);
    l->scratch = join_pool(starpu_worker_get_devid(worker), l->stream);
    return reason_for(cudaGetLastError());
}

void lane_close(int worker)
{
    lane *l = &lanes[worker];
    if (l->scratch)
        leave_pool(l->scratch);
    if (l->urgent_stream)
        cudaStreamDestroy(l->urgent_stream);
    if (l->handover)
        cudaEventDestroy(l->handover);
    if (l->for_application)
        cudaEventDestroy(l->for_application);
    cudaFreeHost(l->infos);
    *l = (lane){0};
}

static void hand_over(const lane *l, cudaStream_t from, cudaStream_t to)
{
    if (from == to)
        return;
    cudaEventRecord(l->handover, from);
    cudaStreamWaitEvent(to, l->handover, 0);
}

void lane_begin(job *j, bool urgent)
{
    lane *l = &lanes[j->worker];
    cudaGetLastError(); /* StarPU leaves its refused allocations there */
    j->stream = urgent ? l->urgent_stream : l->stream;
    j->info = &l->infos[l->jobs++ % INFO_SLOTS];
    *j->info = 0;
    hand_over(l, l->stream, j->stream);
}

const char *lane_end(const job *j)
{
    const lane *l = &lanes[j->worker];
    hand_over(l, j->stream, l->stream);
    return reason_for(cudaGetLastError());
}

void *lane_allocate(const job *j, size_t bytes)
{
    void *memory = NULL;
    if (cudaMallocFromPoolAsync(&memory, bytes, lanes[j->worker].scratch->memory, j->stream) == cudaSuccess)
        return memory;
    cudaGetLastError();
    return NULL;
}

void lane_free(const job *j, void *memory)
{
    cudaFreeAsync(memory, j->stream);
}

const char *lanes_precede(void *stream)
{
    cudaError_t error = cudaSuccess;
    for (int worker = 0; worker < STARPU_NMAXWORKERS && !error; worker++) {
        const lane *l = &lanes[worker];
        if (l->stream)
            error = cudaEventRecord(l->for_application, l->stream);
        if (l->stream && !error)
            error = cudaStreamWaitEvent(stream, l->for_application, 0);
    }
    return reason_for(error);
}

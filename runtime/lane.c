#include "runtime/lane.h"

#include "runtime/determinism.h"
#include "runtime/thread.h"

#include <cuda_runtime.h>
#include <math.h>
#include <pthread.h>
#include <starpu.h>

/* More than the tasks that StarPU keeps in flight on one worker. */
enum { INFO_SLOTS = 16 };
/* Another lane may be quicker to take what has come free. The pause is in microseconds. */
enum { TRIES_FOR_SCRATCH = 24, PAUSE_BETWEEN_TRIES = 200 };

static const uint64_t SCRATCH_KEPT = (uint64_t)256 << 20;

/* One for all the lanes of a GPU, since even an empty pool takes 32 MiB. */
typedef struct {
    cudaMemPool_t memory;
    uint64_t kept;
    int lanes;
} scratch_pool;

typedef struct {
    cudaStream_t stream, urgent_stream;
    cudaEvent_t handover, for_application;
    scratch_pool *scratch;
    int *infos; /* pinned host memory, which kernels write directly */
    unsigned jobs;
    cudaEvent_t starts[INFO_SLOTS], ends[INFO_SLOTS];
    cudaEvent_t last_end; /* one of those */
    double last_end_time;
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
    pool->kept = SCRATCH_KEPT;
    int lanes_may_wait_for_each_other = 0;
    cudaMemPoolSetAttribute(pool->memory, cudaMemPoolAttrReleaseThreshold, &pool->kept);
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

static void start_clock(lane *l)
{
    for (int slot = 0; slot < INFO_SLOTS; slot++) {
        cudaEventCreate(&l->starts[slot]);
        cudaEventCreate(&l->ends[slot]);
    }
    l->last_end = l->ends[INFO_SLOTS - 1];
    cudaEventRecord(l->last_end, l->stream);
    cudaEventSynchronize(l->last_end);
    l->last_end_time = seconds_now();
}

static void destroy_event(cudaEvent_t event)
{
    if (event)
        cudaEventDestroy(event);
}

const char *lane_open(int worker, bool is_timed)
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
    if (is_timed)
        start_clock(l);
    return reason_for(cudaGetLastError());
}

void lane_close(int worker)
{
    lane *l = &lanes[worker];
    if (l->scratch)
        leave_pool(l->scratch);
    if (l->urgent_stream)
        cudaStreamDestroy(l->urgent_stream);
    destroy_event(l->handover);
    destroy_event(l->for_application);
    for (int slot = 0; slot < INFO_SLOTS; slot++) {
        destroy_event(l->starts[slot]);
        destroy_event(l->ends[slot]);
    }
    cudaFreeHost(l->infos);
    *l = (lane){0};
}

static void hand_over(const lane *l, cudaStream_t from, cudaStream_t to)
{
    /* After an error the job fails, but its kernels must still keep their place among those of others. */
    if (from != to && (cudaEventRecord(l->handover, from) || cudaStreamWaitEvent(to, l->handover, 0)))
        cudaStreamSynchronize(from);
}

void lane_begin(job *j, bool urgent)
{
    lane *l = &lanes[j->worker];
    cudaGetLastError(); /* StarPU leaves its refused allocations there */
    j->stream = urgent ? l->urgent_stream : l->stream;
    if (!j->needs_no_info) {
        j->info = &l->infos[l->jobs++ % INFO_SLOTS];
        *j->info = 0;
    }
    hand_over(l, l->stream, j->stream);
}

const char *lane_end(const job *j)
{
    const lane *l = &lanes[j->worker];
    hand_over(l, j->stream, l->stream);
    return reason_for(cudaGetLastError());
}

static ptrdiff_t slot_of_job(const job *j)
{
    return j->info - lanes[j->worker].infos;
}

void lane_mark_start(const job *j)
{
    cudaEventRecord(lanes[j->worker].starts[slot_of_job(j)], j->stream);
}

void lane_mark_end(const job *j)
{
    cudaEventRecord(lanes[j->worker].ends[slot_of_job(j)], j->stream);
}

static double seconds_between(cudaEvent_t first, cudaEvent_t second)
{
    float milliseconds = 0;
    if (cudaEventElapsedTime(&milliseconds, first, second) != cudaSuccess)
        cudaGetLastError();
    return 1e-3 * fmax(milliseconds, 0);
}

/* CUDA gives only differences, as floats, so each job is measured from the one before. The two clocks drift apart, but
 * a job cannot have started before its launch or ended after now, and that keeps them together. */
void lane_read_marks(const job *j, double *start, double *end)
{
    const double now = seconds_now(), earliest = fmax(*start, lanes[j->worker].last_end_time);
    lane *l = &lanes[j->worker];
    cudaEvent_t first = l->starts[slot_of_job(j)], second = l->ends[slot_of_job(j)];
    const double duration = seconds_between(first, second);
    *start = fmax(fmin(l->last_end_time + seconds_between(l->last_end, first), now - duration), earliest);
    *end = l->last_end_time = *start + duration;
    l->last_end = second;
}

/* The error of a stream is its own job's to report. */
static void wait_for_lanes_of(const scratch_pool *pool)
{
    sleep_microseconds(PAUSE_BETWEEN_TRIES);
    for (int worker = 0; worker < STARPU_NMAXWORKERS; worker++) {
        if (lanes[worker].scratch == pool) {
            cudaStreamSynchronize(lanes[worker].urgent_stream);
            cudaStreamSynchronize(lanes[worker].stream);
        }
    }
}

void *lane_allocate(const job *j, size_t bytes, bool is_needed)
{
    /* A refusal would take the place of an error that the job has had so far. */
    const char *earlier_fault = reason_for(cudaGetLastError());
    if (earlier_fault)
        job_fail(j, TG_DEVICE_ERROR, earlier_fault);
    const scratch_pool *pool = lanes[j->worker].scratch;
    const int tries = is_needed || is_deterministic() ? TRIES_FOR_SCRATCH : 1;
    for (int tried = 0; tried < tries; tried++) {
        if (tried > 0)
            wait_for_lanes_of(pool);
        void *memory = NULL;
        if (cudaMallocFromPoolAsync(&memory, bytes, pool->memory, j->stream) == cudaSuccess)
            return memory;
        cudaGetLastError();
    }
    /* A way that needs no workspace would round differently. */
    if (is_deterministic())
        job_fail(j, TG_OUT_OF_MEMORY, "no room on the GPU for the workspace of a deterministic task");
    return NULL;
}

void lane_free(const job *j, void *memory)
{
    cudaFreeAsync(memory, j->stream);
}

void lane_keep_for_each(const job *j, size_t bytes)
{
    scratch_pool *pool = lanes[j->worker].scratch;
    pthread_mutex_lock(&pools_lock);
    const uint64_t wanted = (uint64_t)pool->lanes * bytes + SCRATCH_KEPT;
    if (wanted > pool->kept) {
        pool->kept = wanted;
        cudaMemPoolSetAttribute(pool->memory, cudaMemPoolAttrReleaseThreshold, &pool->kept);
    }
    pthread_mutex_unlock(&pools_lock);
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

#include "runtime/gpu.h"

#include "heuristics/hardware/hardware.h"
#include "runtime/cutoff.h"
#include "runtime/gpu_loss.h"

#include <cuda_runtime.h>
#include <pthread.h>
#include <stdio.h>

static int count;

/* These calls run on the application's threads, which must not find our errors as their last. */
static cudaError_t taken(cudaError_t error)
{
    if (error)
        cudaGetLastError();
    return error;
}

static const char *reason_for(cudaError_t error)
{
    return taken(error) ? cudaGetErrorString(error) : NULL;
}

static void count_gpus(void)
{
    if (taken(cudaGetDeviceCount(&count)))
        count = 0;
    if (count > 0)
        cut_off_children();
}

int gpu_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (process_is_cut_off())
        return 0;
    pthread_once(&once, count_gpus);
    return count;
}

const char *gpu_why_none(void)
{
    return "CUDA finds no GPU here";
}

int gpu_select(int device)
{
    int previous = CURRENT_GPU;
    if (gpu_count() < 2)
        return previous;
    const char *fault = reason_for(cudaGetDevice(&previous));
    if (!fault && device >= 0 && device != previous)
        fault = reason_for(cudaSetDevice(device));
    if (fault && device >= 0)
        gpu_note_loss(fault);
    return previous;
}

static int attribute(enum cudaDeviceAttr which, int device)
{
    int value = 0;
    taken(cudaDeviceGetAttribute(&value, which, device));
    return value;
}

const char *gpu_detect(int device, tg_hardware *gpu)
{
    struct cudaDeviceProp properties;
    /* gpu_select does not ask which is current when there is only one. */
    device = device == CURRENT_GPU ? 0 : device;
    int memory_clock = 0, clock = 0;
    cudaError_t error = cudaGetDeviceProperties(&properties, device);
    error = error ? error : cudaDeviceGetAttribute(&memory_clock, cudaDevAttrMemoryClockRate, device);
    error = error ? error : cudaDeviceGetAttribute(&clock, cudaDevAttrClockRate, device);
    if (error)
        return reason_for(error);
    const double transfers_per_second = 2e3 * memory_clock;
    *gpu = (tg_hardware){.major = properties.major,
                         .minor = properties.minor,
                         .multiprocessors = properties.multiProcessorCount,
                         .clock = 1e3 * clock,
                         .memory_bandwidth = transfers_per_second * properties.memoryBusWidth / 8,
                         .memory = (int64_t)properties.totalGlobalMem,
                         .l2_cache = properties.l2CacheSize,
                         .shared_memory = (int64_t)properties.sharedMemPerMultiprocessor};
    snprintf(gpu->name, sizeof gpu->name, "%.63s", properties.name);
    complete_gpu(gpu);
    return NULL;
}

int64_t gpu_free_memory(int device)
{
    size_t free_bytes = 0, total = 0;
    const int previous = gpu_select(device);
    taken(cudaMemGetInfo(&free_bytes, &total));
    gpu_select(previous);
    return (int64_t)free_bytes;
}

uint32_t gpu_address(int device)
{
    return (uint32_t)attribute(cudaDevAttrPciDomainId, device) << 16 |
           (uint32_t)attribute(cudaDevAttrPciBusId, device) << 8 | (uint32_t)attribute(cudaDevAttrPciDeviceId, device);
}

void *gpu_allocate(int device, size_t bytes)
{
    void *memory = NULL;
    const int previous = gpu_select(device);
    if (taken(cudaMalloc(&memory, bytes)))
        memory = NULL;
    gpu_select(previous);
    return memory;
}

void gpu_free(void *memory)
{
    taken(cudaFree(memory));
}

/* Then the process has no memory on a GPU. */
static bool says_cuda_cannot_start(cudaError_t error)
{
    return error == cudaErrorInitializationError || error == cudaErrorDevicesUnavailable ||
           error == cudaErrorMemoryAllocation || error == cudaErrorNoDevice;
}

/* Where CUDA fails to tell, the memory is in neither place. */
memory_place gpu_locate(const void *data)
{
    struct cudaPointerAttributes found = {0};
    const cudaError_t error = data && gpu_count() > 0 ? taken(cudaPointerGetAttributes(&found, data)) : cudaSuccess;
    if (error)
        return (memory_place){.gpu = NO_GPU, .on_host = says_cuda_cannot_start(error)};
    const bool on_gpu = found.type == cudaMemoryTypeDevice || found.type == cudaMemoryTypeManaged;
    return (memory_place){.gpu = on_gpu ? found.device : NO_GPU,
                          .on_host = found.type != cudaMemoryTypeDevice,
                          .pinned = found.type == cudaMemoryTypeHost};
}

const char *gpu_download(int device, void *to, const void *from, size_t bytes)
{
    const int previous = gpu_select(device);
    const char *fault = reason_for(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    gpu_select(previous);
    return fault;
}

bool gpu_stream_is_captured(void *stream, int device)
{
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    const int previous = gpu_select(device);
    const bool is_implied =
        gpu_count() > 0 && taken(cudaStreamIsCapturing(stream, &status)) == cudaErrorStreamCaptureImplicit;
    gpu_select(previous);
    return is_implied || status != cudaStreamCaptureStatusNone;
}

static cudaError_t record_new_event(cudaStream_t stream, void **event)
{
    cudaEvent_t created = NULL;
    cudaError_t error = cudaEventCreateWithFlags(&created, cudaEventDisableTiming);
    if (error)
        return error;
    error = cudaEventRecord(created, stream);
    if (error)
        cudaEventDestroy(created);
    else
        *event = created;
    return error;
}

const char *gpu_mark_stream(void *stream, int device, void **event)
{
    *event = NULL;
#if CUDART_VERSION >= 12080
    const char *fault = stream && gpu_count() > 1 ? reason_for(cudaStreamGetDevice(stream, &device)) : NULL;
    if (fault)
        return fault;
#endif
    const int previous = gpu_select(device);
    cudaError_t error = cudaStreamQuery(stream);
    if (error == cudaErrorNotReady)
        error = record_new_event(stream, event);
    gpu_select(previous);
    return reason_for(error);
}

bool gpu_event_has_passed(void *event)
{
    const cudaError_t error = cudaEventQuery(event);
    if (error == cudaErrorNotReady)
        return false;
    if (error)
        gpu_note_loss("CUDA cannot tell whether the work in the application's stream has ended; call tg_finalize");
    cudaEventDestroy(event);
    return true;
}

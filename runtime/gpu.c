#include "runtime/gpu.h"

#include "heuristics/hardware/hardware.h"

#include <cuda_runtime.h>
#include <pthread.h>
#include <stdio.h>

static int count;

static void count_gpus(void)
{
    if (cudaGetDeviceCount(&count) != cudaSuccess) {
        cudaGetLastError();
        count = 0;
    }
}

int gpu_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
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
    if (gpu_count() > 1)
        cudaGetDevice(&previous);
    if (gpu_count() > 1 && device >= 0 && device != previous)
        cudaSetDevice(device);
    return previous;
}

static int attribute(enum cudaDeviceAttr which, int device)
{
    int value = 0;
    cudaDeviceGetAttribute(&value, which, device);
    return value;
}

const char *gpu_detect(int device, tg_hardware *gpu)
{
    struct cudaDeviceProp properties;
    /* gpu_select does not ask which is current when there is only one. */
    device = device == CURRENT_GPU ? 0 : device;
    const cudaError_t error = cudaGetDeviceProperties(&properties, device);
    if (error) {
        cudaGetLastError();
        return cudaGetErrorString(error);
    }
    const double transfers_per_second = 2e3 * attribute(cudaDevAttrMemoryClockRate, device);
    *gpu = (tg_hardware){.major = properties.major,
                         .minor = properties.minor,
                         .multiprocessors = properties.multiProcessorCount,
                         .clock = 1e3 * attribute(cudaDevAttrClockRate, device),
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
    cudaMemGetInfo(&free_bytes, &total);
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
    if (cudaMalloc(&memory, bytes) != cudaSuccess)
        cudaGetLastError();
    gpu_select(previous);
    return memory;
}

void gpu_free(void *memory)
{
    cudaFree(memory);
}

memory_place gpu_locate(const void *data)
{
    struct cudaPointerAttributes found = {0};
    if (data && gpu_count() > 0 && cudaPointerGetAttributes(&found, data) != cudaSuccess)
        cudaGetLastError();
    const bool on_gpu = found.type == cudaMemoryTypeDevice || found.type == cudaMemoryTypeManaged;
    return (memory_place){.gpu = on_gpu ? found.device : NO_GPU,
                          .on_host = found.type != cudaMemoryTypeDevice,
                          .pinned = found.type == cudaMemoryTypeHost};
}

const char *gpu_download(int device, void *to, const void *from, size_t bytes)
{
    const int previous = gpu_select(device);
    const cudaError_t error = cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
    if (error)
        cudaGetLastError();
    gpu_select(previous);
    return error ? cudaGetErrorString(error) : NULL;
}

bool gpu_stream_is_captured(void *stream, int device)
{
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    const int previous = gpu_select(device);
    const bool is_implied = gpu_count() > 0 && cudaStreamIsCapturing(stream, &status) == cudaErrorStreamCaptureImplicit;
    if (is_implied)
        cudaGetLastError();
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
    if (stream && gpu_count() > 1)
        cudaStreamGetDevice(stream, &device);
#endif
    const int previous = gpu_select(device);
    cudaError_t error = cudaStreamQuery(stream);
    if (error == cudaErrorNotReady)
        error = record_new_event(stream, event);
    gpu_select(previous);
    return error ? cudaGetErrorString(error) : NULL;
}

bool gpu_event_has_passed(void *event)
{
    if (cudaEventQuery(event) == cudaErrorNotReady)
        return false;
    cudaEventDestroy(event);
    return true;
}

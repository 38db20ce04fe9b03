#include "runtime/relay.h"

#include "runtime/crew.h"
#include "runtime/idle.h"

#include <cuda_runtime.h>
#include <errno.h>
#include <pthread.h>
#include <starpu.h>
#include <string.h>

/* A slot stays in the caches. Smaller tiles than the least are not worth the wait for the bus. */
enum { SLOTS = 2, SLOT_BYTES = 2 << 20, BYTES_OF_A_SHARE = 256 << 10, LEAST_BYTES = 1 << 20 };

typedef struct {
    char *slots; /* NULL where CUDA has refused them */
    cudaStream_t stream;
    cudaEvent_t crossed[SLOTS];
} relay;

/* Columns of `height` bytes. */
typedef struct {
    char *host, *gpu;
    int64_t host_pitch, gpu_pitch, height, cols;
    bool goes_to_gpu;
} passage;

typedef struct {
    passage part;
    char *slot;
    cudaEvent_t crossed;
} piece;

static relay relays[STARPU_NMAXWORKERS];

void relay_close(int worker)
{
    relay *r = &relays[worker];
    for (int slot = 0; slot < SLOTS; slot++)
        if (r->crossed[slot])
            cudaEventDestroy(r->crossed[slot]);
    if (r->stream)
        cudaStreamDestroy(r->stream);
    if (r->slots)
        cudaFreeHost(r->slots);
    *r = (relay){0};
}

void relay_open(int worker)
{
    relay *r = &relays[worker];
    cudaError_t error = cudaStreamCreateWithFlags(&r->stream, cudaStreamNonBlocking);
    for (int slot = 0; slot < SLOTS && !error; slot++)
        error = cudaEventCreateWithFlags(&r->crossed[slot], cudaEventDisableTiming);
    if (error || cudaHostAlloc((void **)&r->slots, (size_t)SLOTS * SLOT_BYTES, cudaHostAllocDefault)) {
        relay_close(worker);
        cudaGetLastError();
    }
}

/* Whole columns, unless one is more than a slot holds. Past the end it has none. */
static piece piece_of(const relay *r, passage p, int64_t index)
{
    const int64_t in_a_column = divide_up(p.height, SLOT_BYTES), at_once = max64(SLOT_BYTES / p.height, 1);
    const int64_t offset = index % in_a_column * SLOT_BYTES, col = min64(index / in_a_column * at_once, p.cols);
    p.cols = min64(at_once, p.cols - col);
    p.height = min64(SLOT_BYTES, p.height - offset);
    p.host += p.cols > 0 ? col * p.host_pitch + offset : 0;
    p.gpu += p.cols > 0 ? col * p.gpu_pitch + offset : 0;
    return (piece){p, r->slots + index % SLOTS * SLOT_BYTES, r->crossed[index % SLOTS]};
}

static void copy_bytes_of_slot(const void *arg, int first, int end)
{
    const piece *p = arg;
    for (int64_t at = first, length = 0; at < end; at += length) {
        const int64_t offset = at % p->part.height;
        char *home = p->part.host + at / p->part.height * p->part.host_pitch + offset;
        length = min64(p->part.height - offset, end - at);
        memcpy(p->part.goes_to_gpu ? p->slot + at : home, p->part.goes_to_gpu ? home : p->slot + at, (size_t)length);
    }
}

/* Once the bus is done with its slot. */
static cudaError_t copy_on_host(piece p)
{
    const cudaError_t error = cudaEventSynchronize(p.crossed);
    if (!error)
        share_with_idle_cores(copy_bytes_of_slot, &p, (int)(p.part.height * p.part.cols), BYTES_OF_A_SHARE);
    return error;
}

static cudaError_t start_crossing(const relay *r, piece p)
{
    const size_t height = (size_t)p.part.height, cols = (size_t)p.part.cols;
    const size_t pitch = cols > 1 ? (size_t)p.part.gpu_pitch : height;
    if (cols == 0)
        return cudaSuccess;
    const cudaError_t error =
        p.part.goes_to_gpu
            ? cudaMemcpy2DAsync(p.part.gpu, pitch, p.slot, height, height, cols, cudaMemcpyHostToDevice, r->stream)
            : cudaMemcpy2DAsync(p.slot, height, p.part.gpu, pitch, height, cols, cudaMemcpyDeviceToHost, r->stream);
    return error ? error : cudaEventRecord(p.crossed, r->stream);
}

static bool pass(const relay *r, passage p)
{
    count_core_tasks(1);
    cudaError_t error = p.goes_to_gpu ? cudaSuccess : start_crossing(r, piece_of(r, p, 0));
    for (int64_t index = 0; !error && piece_of(r, p, index).part.cols > 0; index++) {
        const piece now = piece_of(r, p, index);
        error = p.goes_to_gpu ? copy_on_host(now) : start_crossing(r, piece_of(r, p, index + 1));
        if (!error)
            error = p.goes_to_gpu ? start_crossing(r, now) : copy_on_host(now);
    }
    count_core_tasks(-1);
    return !cudaStreamSynchronize(r->stream) && !error;
}

static bool is_own_gpu(unsigned node)
{
    const int worker = starpu_worker_get_id();
    return worker >= 0 && starpu_node_get_kind(node) == STARPU_CUDA_RAM &&
           starpu_worker_get_memory_node((unsigned)worker) == node;
}

static bool is_relayed(const struct starpu_matrix_interface *host, const struct starpu_matrix_interface *gpu,
                       bool goes_to_gpu)
{
    const int64_t size = (int64_t)host->elemsize;
    const passage p = {(char *)host->ptr, (char *)gpu->ptr, host->ld * size, gpu->ld * size,
                       host->nx * size,   host->ny,         goes_to_gpu};
    const relay *r = &relays[starpu_worker_get_id()];
    if (!r->slots || p.height * p.cols < LEAST_BYTES)
        return false;
    if (pass(r, p))
        return true;
    cudaGetLastError();
    return false;
}

/* Whatever cannot be relayed goes StarPU's way. */
static int copy_tile(void *from, unsigned from_node, void *to, unsigned to_node, void *channel)
{
    const bool goes_to_gpu = starpu_node_get_kind(from_node) == STARPU_CPU_RAM && is_own_gpu(to_node);
    const bool goes_to_host = starpu_node_get_kind(to_node) == STARPU_CPU_RAM && is_own_gpu(from_node);
    if (goes_to_gpu ? is_relayed(from, to, true) : goes_to_host && is_relayed(to, from, false))
        return channel ? -EAGAIN : 0; /* StarPU destroys the channel's event only if it has had to wait for it */
    return starpu_interface_matrix_ops.copy_methods->any_to_any(from, from_node, to, to_node, channel);
}

static struct starpu_data_interface_ops relayed_ops;

static void derive_ops(void)
{
    static const struct starpu_data_copy_methods methods = {.any_to_any = copy_tile};
    relayed_ops = starpu_interface_matrix_ops;
    relayed_ops.copy_methods = &methods;
}

struct starpu_data_interface_ops *relayed_matrix_ops(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive_ops);
    return &relayed_ops;
}

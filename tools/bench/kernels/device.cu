#include "tools/bench/kernels/device.h"

#include <cuda_bf16.h>

namespace
{

constexpr int BLOCKS = 1024, THREADS = 256;

template <typename T> __global__ void fill(T *data, int64_t count, uint64_t seed)
{
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += int64_t{BLOCKS} * THREADS) {
        uint64_t bits = (i + (seed << 40)) * 0x9E3779B97F4A7C15U;
        bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9U;
        data[i] = T(double((bits ^ bits >> 32) >> 11) * 0x1p-52 - 1);
    }
}

template <typename T> __global__ void compare(const T *x, const T *y, int64_t count, double *squares)
{
    double apart = 0, whole = 0;
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += int64_t{BLOCKS} * THREADS) {
        apart += (double(x[i]) - double(y[i])) * (double(x[i]) - double(y[i]));
        whole += double(y[i]) * double(y[i]);
    }
    atomicAdd(&squares[0], apart);
    atomicAdd(&squares[1], whole);
}

__device__ int64_t nanoseconds_now()
{
    int64_t now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void delay(int64_t nanoseconds)
{
    const int64_t end = nanoseconds_now() + nanoseconds;
    while (nanoseconds_now() < end) {
    }
}

template <typename Action> void by_type(tg_type type, Action act)
{
    if (type == TG_DOUBLE)
        act(double{});
    else if (type == TG_FLOAT)
        act(float{});
    else
        act(__nv_bfloat16{});
}

} // namespace

void launch_fill(tg_type type, void *data, int64_t count, uint64_t seed, void *stream)
{
    by_type(type, [&](auto zero) {
        fill<<<BLOCKS, THREADS, 0, cudaStream_t(stream)>>>(static_cast<decltype(zero) *>(data), count, seed);
    });
}

void launch_delay(double seconds, void *stream)
{
    delay<<<1, 1, 0, cudaStream_t(stream)>>>(int64_t(1e9 * seconds));
}

void launch_compare(tg_type type, const void *x, const void *y, int64_t count, double *squares, void *stream)
{
    by_type(type, [&](auto zero) {
        using T = decltype(zero);
        compare<<<BLOCKS, THREADS, 0, cudaStream_t(stream)>>>(static_cast<const T *>(x), static_cast<const T *>(y),
                                                              count, squares);
    });
}

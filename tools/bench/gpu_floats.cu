#include "tools/bench/gpu_floats.h"

namespace
{
constexpr int BLOCKS = 4096, THREADS = 256;

template <typename To, typename From> __global__ void convert(To *to, const From *from, int64_t count)
{
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += int64_t{BLOCKS} * THREADS)
        to[i] = static_cast<To>(from[i]);
}
} // namespace

void launch_narrowing(float *to, const double *from, int64_t count)
{
    convert<<<BLOCKS, THREADS>>>(to, from, count);
}

void launch_widening(double *to, const float *from, int64_t count)
{
    convert<<<BLOCKS, THREADS>>>(to, from, count);
}

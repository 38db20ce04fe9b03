#include "tools/bench/sparse/device.h"

#include "tools/bench/sparse/elements.h"

namespace
{

constexpr int BLOCKS = 4096, THREADS = 256;
constexpr int64_t ALL_THREADS = int64_t{BLOCKS} * THREADS, SAMPLES = 2 * ALL_THREADS;

__device__ int64_t own_index()
{
    return int64_t{blockIdx.x} * THREADS + threadIdx.x;
}

__global__ void randomize(tg_type type, void *data, int64_t count, uint64_t seed)
{
    for (int64_t i = own_index(); i < count; i += ALL_THREADS)
        randomize_element(type, data, seed, i);
}

__global__ void condition(problem p)
{
    for (int64_t row = own_index(); row < p.S.order; row += ALL_THREADS)
        condition_row(&p, row);
}

__global__ void spoil(problem p)
{
    for (int64_t i = own_index(); i < SAMPLES; i += ALL_THREADS)
        spoil_result(&p, sampled_result(&p, i, SAMPLES));
}

/* Doubles without a sign are ordered as their bits are. */
__global__ void check(problem p, unsigned long long *largest)
{
    double error = 0;
    for (int64_t i = own_index(); i < SAMPLES; i += ALL_THREADS)
        error = fmax(error, error_of_result(&p, sampled_result(&p, i, SAMPLES)));
    atomicMax(largest, static_cast<unsigned long long>(__double_as_longlong(error)));
}

__global__ void quotient(const double *dividend, const double *divisor, double *both)
{
    const double value = *dividend / *divisor;
    both[0] = value;
    both[1] = -value;
}

} // namespace

void launch_randomize(tg_type type, void *data, int64_t count, uint64_t seed)
{
    randomize<<<BLOCKS, THREADS>>>(type, data, count, seed);
}

void launch_condition(const problem *p)
{
    condition<<<BLOCKS, THREADS>>>(*p);
}

void launch_spoil(const problem *p)
{
    spoil<<<BLOCKS, THREADS>>>(*p);
}

void launch_check(const problem *p, double *largest)
{
    check<<<BLOCKS, THREADS>>>(*p, reinterpret_cast<unsigned long long *>(largest));
}

void launch_quotient(const double *dividend, const double *divisor, double *both)
{
    quotient<<<1, 1>>>(dividend, divisor, both);
}

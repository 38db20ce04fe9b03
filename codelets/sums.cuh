/* Sums over a warp, a block and a cooperative grid. Their order is fixed, and all who take part get the same bits. */
#ifndef CODELETS_SUMS_CUH
#define CODELETS_SUMS_CUH

#include <cooperative_groups.h>

constexpr int WARP = 32, WARPS = 8, THREADS = WARP * WARPS, MOST_SUMS = 1024;

__device__ __forceinline__ int own_thread()
{
    return static_cast<int>(threadIdx.x);
}

__device__ __forceinline__ int own_block()
{
    return static_cast<int>(blockIdx.x);
}

__device__ __forceinline__ int block_count()
{
    return static_cast<int>(gridDim.x);
}

/* Over each run of `lanes`, a power of two. */
__device__ __forceinline__ double sum_over_lanes(double value, int lanes = WARP)
{
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

__device__ __forceinline__ double sum_over_block(double value, double (&of_warps)[WARPS])
{
    value = sum_over_lanes(value);
    __syncthreads();
    if (own_thread() % WARP == 0)
        of_warps[own_thread() / WARP] = value;
    __syncthreads();
    double sum = 0;
    for (const double term : of_warps)
        sum += term;
    return sum;
}

/* Each block's `sums`, in its shared memory, become those of all blocks. `mail` has room for MOST_SUMS from each block
 * and once more. It is also a barrier for the grid. */
__device__ inline void sum_over_grid(double *sums, int count, double *mail)
{
    const int blocks = block_count();
    __syncthreads();
    if (blocks == 1)
        return;
    /* Past any count's terms, since a fast block posts those of the next sum while a slow one reads these. */
    double *totals = mail + static_cast<ptrdiff_t>(blocks) * MOST_SUMS;
    for (int e = own_thread(); e < count; e += THREADS)
        mail[own_block() * count + e] = sums[e];
    cooperative_groups::this_grid().sync();

    int lanes = 1;
    while (lanes < WARP && 8 * lanes <= blocks)
        lanes *= 2;
    for (int first = 0; first < count; first += blocks * THREADS / lanes) {
        const int e = first + (own_block() * THREADS + own_thread()) / lanes;
        double sum = 0;
#pragma unroll 4
        for (int block = own_thread() % lanes; block < (e < count ? blocks : 0); block += lanes)
            sum += __ldcg(&mail[block * count + e]);
        sum = sum_over_lanes(sum, lanes);
        if (e < count && own_thread() % lanes == 0)
            totals[e] = sum;
    }
    cooperative_groups::this_grid().sync();

    for (int e = own_thread(); e < count; e += THREADS)
        sums[e] = __ldcg(&totals[e]);
    __syncthreads();
}

#endif

/* A block takes the rows of a chunk, or all of a split row with its first piece. */
#include "codelets/sparse/kernels.cuh"

namespace
{
/* So that a long row among short ones does not take too long. */
constexpr int LEAST_LANES = 8;

template <typename Real> __device__ __forceinline__ Real largest_over_lanes(Real value, int lanes)
{
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        value = fmax(value, from_partner(value, distance));
    return value;
}

template <typename Real> __device__ __forceinline__ Real largest_over_block(Real value, Real *of_warps)
{
    value = largest_over_lanes(value, WARP);
    if (own_thread() % WARP == 0)
        of_warps[own_thread() / WARP] = value;
    __syncthreads();
    value = largest_over_lanes(of_warps[own_thread() % WARPS], WARPS);
    __syncthreads();
    return value;
}

/* By so many lanes, or by the whole block. */
template <typename T, typename Real> __device__ void normalize(T *values, int count, int lanes, Real *of_warps)
{
    const int lane = own_thread() & (lanes - 1);
    Real largest = -INFINITY, sum = 0;
    for (int e = lane; e < count; e += lanes)
        largest = fmax(largest, static_cast<Real>(values[e]));
    largest = lanes == THREADS ? largest_over_block(largest, of_warps) : largest_over_lanes(largest, lanes);
    for (int e = lane; e < count; e += lanes)
        sum += exp(static_cast<Real>(values[e]) - largest);
    sum = lanes == THREADS ? sum_over_block(sum, of_warps) : sum_over_lanes(sum, lanes);
    for (int e = lane; e < count; e += lanes)
        values[e] = static_cast<T>(exp(static_cast<Real>(values[e]) - largest) / sum);
}

template <typename T, typename Real>
__global__ void __launch_bounds__(THREADS) softmax(const sparse_block S, int64_t members)
{
    __shared__ Real of_warps[WARPS];
    const chunk c = S.chunks[blockIdx.x];
    if (c.entry != S.offsets[c.row])
        return;
    const int rows = is_piece(c) ? 1 : c.rows, lanes = rows == 1 ? THREADS : max(lanes_for_rows(rows), LEAST_LANES);
    for (int64_t index = blockIdx.y; index < members; index += gridDim.y) {
        T *values = static_cast<T *>(S.values.data) + index * S.values.stride;
        for (int done = 0; done < rows; done += THREADS / lanes) {
            const int row = min(done + own_thread() / lanes, rows), first = S.offsets[c.row + row];
            normalize(values + first, row < rows ? S.offsets[c.row + row + 1] - first : 0, lanes, of_warps);
        }
    }
}
} // namespace

void launch_softmax(const sparse_block *S, int64_t members, void *stream)
{
    const tg_type type = S->values.type;
    const auto kernel = type == TG_DOUBLE  ? softmax<double, double>
                        : type == TG_FLOAT ? softmax<float, float>
                        : type == TG_HALF  ? softmax<__half, float>
                                           : softmax<__nv_bfloat16, float>;
    kernel<<<grid_of(S->sizes.chunks, members), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*S, members);
}

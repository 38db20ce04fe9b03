/* What the sparse kernels share. Every sum has an order that the pattern alone decides, so results repeat bit for bit.
 */
#ifndef CODELETS_SPARSE_KERNELS_CUH
#define CODELETS_SPARSE_KERNELS_CUH

#include "codelets/blas/thin_arithmetic.cuh"
#include "codelets/sparse/launches.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int WARP = 32, THREADS = 256, WARPS = THREADS / WARP, ENTRIES_OF_A_THREAD = CHUNK_ENTRIES / THREADS;
/* Of a grid's second dimension. */
constexpr int64_t MOST_LAYERS = 65535;

template <typename T> struct alignas(BUNDLE_BYTES) bundle {
    static constexpr int LENGTH = BUNDLE_BYTES / sizeof(T);
    T at[LENGTH];
};

inline dim3 grid_of(int64_t blocks, int64_t layers)
{
    return {static_cast<unsigned>(blocks), static_cast<unsigned>(min64(layers, MOST_LAYERS))};
}

__device__ __forceinline__ int own_thread()
{
    return static_cast<int>(threadIdx.x);
}

template <typename T> __device__ __forceinline__ T scalar_as(number value)
{
    if constexpr (cuda::std::is_floating_point_v<T>)
        return static_cast<T>(value.re);
    else
        return {static_cast<decltype(T::re)>(value.re), static_cast<decltype(T::re)>(value.im)};
}

/* a + b c */
template <typename Real> __device__ __forceinline__ Real plus_product(Real a, Real b, Real c)
{
    return fma(b, c, a);
}

template <typename Real>
__device__ __forceinline__ complex_of<Real> plus_product(complex_of<Real> a, complex_of<Real> b, complex_of<Real> c)
{
    return {fma(-b.im, c.im, fma(b.re, c.re, a.re)), fma(b.im, c.re, fma(b.re, c.im, a.im))};
}

template <typename Real> __device__ __forceinline__ Real from_partner(Real a, int distance)
{
    return __shfl_xor_sync(~0U, a, distance);
}

template <typename Real> __device__ __forceinline__ complex_of<Real> from_partner(complex_of<Real> a, int distance)
{
    return {from_partner(a.re, distance), from_partner(a.im, distance)};
}

/* Over each run of `lanes`, a power of two. The whole warp takes part. */
template <typename T> __device__ __forceinline__ T sum_over_lanes(T value, int lanes)
{
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        value = sum_of(value, from_partner(value, distance));
    return value;
}

/* `of_warps` is shared, and may be used again at once. */
template <typename T> __device__ __forceinline__ T sum_over_block(T value, T *of_warps)
{
    value = sum_over_lanes(value, WARP);
    if (own_thread() % WARP == 0)
        of_warps[own_thread() / WARP] = value;
    __syncthreads();
    T sum = of_warps[0];
    for (int warp = 1; warp < WARPS; warp++)
        sum = sum_of(sum, of_warps[warp]);
    __syncthreads();
    return sum;
}

/* The most that a block can give to each of so many rows: a power of two, up to a warp. */
__device__ __forceinline__ int lanes_for_rows(int rows)
{
    return clamped(THREADS >> (WARP - __clz(rows - 1)), 1, WARP);
}

template <size_t BYTES> struct word_of;
template <> struct word_of<2> {
    using type = unsigned short;
};
template <> struct word_of<4> {
    using type = unsigned;
};
template <> struct word_of<8> {
    using type = uint2;
};
template <> struct word_of<16> {
    using type = uint4;
};

/* For what is used once, so that it does not push the dense rows out of the caches. */
template <typename T> __device__ __forceinline__ T load_once(const T *from)
{
    const auto word = __ldcs(reinterpret_cast<const typename word_of<sizeof(T)>::type *>(from));
    T value;
    memcpy(&value, &word, sizeof value);
    return value;
}

template <typename T> __device__ __forceinline__ T load_cached(const T *from)
{
    const auto word = __ldg(reinterpret_cast<const typename word_of<sizeof(T)>::type *>(from));
    T value;
    memcpy(&value, &word, sizeof value);
    return value;
}

template <typename T> __device__ __forceinline__ void store_once(T *to, T value)
{
    typename word_of<sizeof(T)>::type word;
    memcpy(&word, &value, sizeof value);
    __stcs(reinterpret_cast<decltype(word) *>(to), word);
}

/* Where each of the chunk's rows starts within it, and the last ends. A piece is one row. Returns their number. */
__device__ __forceinline__ int load_starts(const sparse_block &S, chunk c, uint16_t (&starts)[CHUNK_ROWS + 1])
{
    const int rows = is_piece(c) ? 1 : c.rows;
    for (int row = own_thread(); row <= rows; row += THREADS)
        starts[row] =
            static_cast<uint16_t>(is_piece(c) ? row * c.entries : load_once(S.offsets + c.row + row) - c.entry);
    return rows;
}

template <typename T>
__device__ __forceinline__ void finish_element(const sparse_product &p, int64_t row, int64_t col, T sum)
{
    sum = product(scalar_as<T>(p.alpha), sum);
    if (p.adds)
        sum = plus_product(sum, scalar_as<T>(p.beta), static_cast<const T *>(p.Y.data)[row * p.Y.down + col]);
    static_cast<T *>(p.Z.data)[row * p.Z.down + col] = sum;
}

#endif

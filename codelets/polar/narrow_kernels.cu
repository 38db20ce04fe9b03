#include "codelets/polar/narrow.h"
#include "codelets/sums.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace
{
constexpr int WIDEST = 8, AT_ONCE = 4;

template <typename T, int WIDTH> struct alignas(WIDTH * sizeof(T)) pack {
    T elements[WIDTH];
};

/* As stored. A tile has fewer than 2^32 elements. */
struct array {
    void *data;
    int64_t ld;
    unsigned packs_down, packs;
};

template <typename P> __device__ P &pack_at(const array &A, unsigned index)
{
    char *column = static_cast<char *>(A.data) + index / A.packs_down * A.ld * 2;
    return reinterpret_cast<P *>(column)[index % A.packs_down];
}

/* Each thread has several loads in flight. */
template <typename T, int WIDTH, typename Visit> __device__ void for_own_packs(const array &A, Visit visit)
{
    const int64_t stride = int64_t{gridDim.x} * THREADS;
    for (int64_t first = blockIdx.x * THREADS + threadIdx.x; first < A.packs; first += AT_ONCE * stride) {
        pack<T, WIDTH> loaded[AT_ONCE];
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++)
            if (first + k * stride < A.packs)
                loaded[k] = pack_at<pack<T, WIDTH>>(A, static_cast<unsigned>(first + k * stride));
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++)
            if (first + k * stride < A.packs)
                visit(static_cast<unsigned>(first + k * stride), loaded[k]);
    }
}

/* A double holds the square of any bfloat16. */
template <typename T, int WIDTH> __global__ void __launch_bounds__(THREADS) sum_squares(const array A, double *sums)
{
    __shared__ double of_warps[WARPS];
    double sum = 0;
    for_own_packs<T, WIDTH>(A, [&](unsigned, const pack<T, WIDTH> &p) {
        for (const T element : p.elements) {
            const double value = static_cast<float>(element);
            sum += value * value;
        }
    });
    sum = sum_over_block(sum, of_warps);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

template <typename From, typename To, int WIDTH>
__global__ void __launch_bounds__(THREADS)
    scale(const array A, double factor, const double *sums, int *info, const array B)
{
    if (sums) {
        __shared__ double of_warps[WARPS];
        double sum = 0;
        for (unsigned i = threadIdx.x; i < gridDim.x; i += THREADS)
            sum += sums[i];
        sum = sum_over_block(sum, of_warps);
        factor *= sum == 0 ? 0 : rsqrt(sum);
    }
    /* The factor for a tiny matrix is beyond a float. */
    const float lift = factor > 0x1p64 ? 0x1p64F : 1, rest = static_cast<float>(factor / lift);
    bool is_finite = true;
    for_own_packs<From, WIDTH>(A, [&](unsigned index, const pack<From, WIDTH> &p) {
        pack<To, WIDTH> scaled;
#pragma unroll
        for (int k = 0; k < WIDTH; k++) {
            const auto value = static_cast<float>(p.elements[k]);
            is_finite &= isfinite(value);
            scaled.elements[k] = static_cast<To>(value * lift * rest);
        }
        pack_at<pack<To, WIDTH>>(B, index) = scaled;
    });
    if (info && !is_finite)
        *info = INFO_NOT_FINITE;
}

template <int WIDTH> array array_of(const operand *A)
{
    const int64_t rows = A->seen.transposed ? A->cols : A->rows, elements = int64_t{A->rows} * A->cols;
    return {A->data, A->ld, static_cast<unsigned>(rows / WIDTH), static_cast<unsigned>(elements / WIDTH)};
}

bool lies_in_packs(const operand *A)
{
    const int rows = A->seen.transposed ? A->cols : A->rows;
    return rows % WIDEST == 0 && A->ld % WIDEST == 0 &&
           reinterpret_cast<uintptr_t>(A->data) % sizeof(pack<__half, WIDEST>) == 0;
}

template <typename From, typename To, int WIDTH>
void launch_in_packs(const operand *A, double factor, double *sums, int *info, const operand *B, cudaStream_t stream)
{
    const array from = array_of<WIDTH>(A);
    const auto blocks =
        static_cast<unsigned>(min64(divide_up(from.packs, int64_t{THREADS} * AT_ONCE), MOST_PARTIAL_SUMS));
    if (sums)
        sum_squares<From, WIDTH><<<blocks, THREADS, 0, stream>>>(from, sums);
    scale<From, To, WIDTH><<<blocks, THREADS, 0, stream>>>(from, factor, sums, info, array_of<WIDTH>(B));
}

template <typename From, typename To> auto launcher_for(const operand *A, const operand *B)
{
    return lies_in_packs(A) && lies_in_packs(B) ? launch_in_packs<From, To, WIDEST> : launch_in_packs<From, To, 1>;
}

constexpr int SIDE = MIRRORED_MULTIPLE;

/* The columns are padded to whole packs, so a ragged last one can be read. */
__global__ void __launch_bounds__(THREADS) mirror(uint16_t *A, int64_t ld, int order, int cut)
{
    using bits = pack<uint16_t, WIDEST>;
    __shared__ uint16_t block[SIDE][SIDE + 2];
    const int row = cut + SIDE * static_cast<int>(blockIdx.x), col = SIDE * static_cast<int>(blockIdx.y);
    const int along = WIDEST * (static_cast<int>(threadIdx.x) % (SIDE / WIDEST)), step = THREADS * WIDEST / SIDE;
    const int first = static_cast<int>(threadIdx.x) / (SIDE / WIDEST);
    for (int j = first; j < SIDE && row + along < order; j += step) {
        const bits loaded = *reinterpret_cast<const bits *>(A + (col + j) * ld + row + along);
        for (int k = 0; k < WIDEST; k++)
            block[j][along + k] = loaded.elements[k];
    }
    __syncthreads();
    for (int i = first; i < SIDE && row + i < order; i += step) {
        bits turned;
        for (int k = 0; k < WIDEST; k++)
            turned.elements[k] = block[along + k][i];
        *reinterpret_cast<bits *>(A + (row + i) * ld + col + along) = turned;
    }
}

__global__ void shift_diagonal(__half *A, int64_t ld, int order, float shift)
{
    const int64_t k = blockIdx.x * THREADS + threadIdx.x;
    if (k < order)
        A[k * (ld + 1)] = static_cast<__half>(static_cast<float>(A[k * (ld + 1)]) + shift);
}
} // namespace

void launch_narrow_scaling(const operand *A, double factor, double *sums, int *info, const operand *B, void *stream)
{
    const auto launch = A->type == TG_BFLOAT16   ? launcher_for<__nv_bfloat16, __half>(A, B)
                        : B->type == TG_BFLOAT16 ? launcher_for<__half, __nv_bfloat16>(A, B)
                                                 : launcher_for<__half, __half>(A, B);
    launch(A, factor, sums, info, B, static_cast<cudaStream_t>(stream));
}

void launch_narrow_mirroring(const operand *A, int cut, void *stream)
{
    const dim3 blocks(static_cast<unsigned>(divide_up(A->rows - cut, SIDE)), static_cast<unsigned>(cut / SIDE));
    mirror<<<blocks, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<uint16_t *>(A->data), A->ld, A->rows,
                                                                      cut);
}

void launch_narrow_shift(const operand *A, double shift, void *stream)
{
    shift_diagonal<<<static_cast<unsigned>(divide_up(A->rows, THREADS)), THREADS, 0,
                     static_cast<cudaStream_t>(stream)>>>(static_cast<__half *>(A->data), A->ld, A->rows,
                                                          static_cast<float>(shift));
}

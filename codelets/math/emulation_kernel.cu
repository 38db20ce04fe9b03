#include "codelets/math/emulation_kernel.h"

#include "codelets/math/parts.h"

namespace
{
constexpr int THREADS = 256, WARP = 32, SIDE = PARTS_PADDING;

struct real_matrix {
    const float *data;
    int64_t down, across; /* between elements, which may be complex */
    int rows, cols;
    int row_shift, col_shift; /* 1 where an element takes two rows, or two columns */
    int is_conjugated;
    bool is_transposed;

    real_matrix(const operand *A, bool is_left)
        : data(static_cast<const float *>(A->data)), row_shift(is_complex(A->type)), col_shift(is_left ? row_shift : 0),
          is_conjugated(A->seen.conjugated), is_transposed(A->seen.transposed)
    {
        down = static_cast<int64_t>(is_transposed ? A->ld : 1) << row_shift;
        across = static_cast<int64_t>(is_transposed ? 1 : A->ld) << row_shift;
        rows = A->rows << row_shift;
        cols = A->cols << col_shift;
    }

    /* Zero beyond the edges. With masks in place of conditions, several loads can be in flight. */
    __device__ float at(int i, int j) const
    {
        const int in_second_column = j & col_shift, is_imaginary = (i & row_shift) ^ in_second_column;
        const int inside = ((i - rows) & (j - cols)) >> 31;
        const unsigned sign = static_cast<unsigned>(is_imaginary & (in_second_column ^ is_conjugated)) << 31;
        const int64_t offset = (i >> row_shift) * down + (j >> col_shift) * across + is_imaginary;
        return __uint_as_float((__float_as_uint(data[offset & inside]) ^ sign) & inside);
    }

    __device__ float as_stored(int fast, int slow) const
    {
        return at(is_transposed ? slow : fast, is_transposed ? fast : slow);
    }
};

/* ---- Splitting. A thread takes pairs of neighbours, in a square of the parts as they are stored. ---- */

constexpr int LINES_AT_ONCE = THREADS / WARP, PAIRS = SIDE / LINES_AT_ONCE;

__device__ void store_pair(void *part, int64_t at, float first, float second)
{
    static_cast<uint32_t *>(part)[at / 2] = __byte_perm(bits_of_float(first), bits_of_float(second), 0x7632);
}

__global__ void __launch_bounds__(THREADS) split(const real_matrix source, void *high, void *middle, void *low, int ld)
{
    const int fast = static_cast<int>(blockIdx.x * SIDE + 2 * threadIdx.x);
    const int slow = static_cast<int>(blockIdx.y * SIDE + threadIdx.y);
    float values[PAIRS][2];
#pragma unroll
    for (int p = 0; p < PAIRS; p++) {
        values[p][0] = source.as_stored(fast, slow + p * LINES_AT_ONCE);
        values[p][1] = source.as_stored(fast + 1, slow + p * LINES_AT_ONCE);
    }
#pragma unroll
    for (int p = 0; p < PAIRS; p++) {
        const float_parts first = parts_of(values[p][0]), second = parts_of(values[p][1]);
        const int64_t at = static_cast<int64_t>(slow + p * LINES_AT_ONCE) * ld + fast;
        store_pair(high, at, first.high, second.high);
        store_pair(middle, at, first.middle, second.middle);
        store_pair(low, at, first.low, second.low);
    }
}

/* ---- Delivery. A block has a square of C, and a thread every 16th of its rows and columns. ---- */

constexpr int STRIDE = 16, OWN = SIDE / STRIDE, DEPTH = 16;

struct own_sums {
    float of[OWN][OWN];
};

/* For each step of k, a side of the square, with each thread's values side by side. */
using stage = float[DEPTH][SIDE + OWN];

/* A thread's share of a stage, on its way there. */
struct fetched {
    static constexpr int COUNT = DEPTH * SIDE / THREADS;
    const real_matrix &source;
    const bool is_left;
    float values[COUNT];

    /* The step and the line, such that neighbouring threads read neighbouring memory. */
    __device__ int2 place(int v) const
    {
        const int index = v * THREADS + static_cast<int>(threadIdx.y * STRIDE + threadIdx.x);
        return source.is_transposed == is_left ? int2{index % DEPTH, index / DEPTH} : int2{index / SIDE, index % SIDE};
    }

    __device__ void load(int first_step)
    {
        for (int v = 0; v < COUNT; v++) {
            const int step = first_step + place(v).x;
            const int line = static_cast<int>(is_left ? blockIdx.x : blockIdx.y) * SIDE + place(v).y;
            values[v] = is_left ? source.at(line, step) : source.at(step, line);
        }
    }

    __device__ void store(stage &staged) const
    {
        for (int v = 0; v < COUNT; v++)
            staged[place(v).x][place(v).y % STRIDE * OWN + place(v).y / STRIDE] = values[v];
    }
};

__device__ own_sums plain_product(const real_matrix &A, const real_matrix &B)
{
    __shared__ __align__(16) stage of_A, of_B;
    fetched next_of_A = {A, true, {}}, next_of_B = {B, false, {}};
    own_sums sums = {};
    next_of_A.load(0);
    next_of_B.load(0);
    for (int first_step = 0; first_step < A.cols; first_step += DEPTH) {
        next_of_A.store(of_A);
        next_of_B.store(of_B);
        __syncthreads();
        next_of_A.load(first_step + DEPTH);
        next_of_B.load(first_step + DEPTH);
#pragma unroll
        for (int step = 0; step < DEPTH; step++)
            for (int i = 0; i < OWN; i++)
                for (int j = 0; j < OWN; j++)
                    sums.of[i][j] += of_A[step][threadIdx.x * OWN + i] * of_B[step][threadIdx.y * OWN + j];
        __syncthreads();
    }
    return sums;
}

/* The other part of a complex value is in the neighbouring thread. */
template <bool IS_COMPLEX> __device__ float scaled(float_factor factor, float value)
{
    if (!IS_COMPLEX)
        return factor.re * value;
    const float other = __shfl_xor_sync(~0U, value, 1);
    return factor.im == 0 ? factor.re * value : factor.re * value + factor.im * (threadIdx.x % 2 ? other : -other);
}

template <bool IS_COMPLEX>
__global__ void __launch_bounds__(THREADS, 2)
    deliver(const float *emulated, int ld, float_factor alpha, const real_matrix A, const real_matrix B,
            float_factor beta, float *C, int64_t ldc)
{
    const int row = static_cast<int>(blockIdx.x * SIDE + threadIdx.x);
    const int col = static_cast<int>(blockIdx.y * SIDE + threadIdx.y);
    own_sums sums, old;
    bool is_in_range = true;
    for (int i = 0; i < OWN; i++)
        for (int j = 0; j < OWN; j++)
            sums.of[i][j] = emulated[(col + j * STRIDE) * ld + row + i * STRIDE];
    for (int i = 0; i < OWN; i++)
        for (int j = 0; j < OWN; j++)
            is_in_range &= has_parts(sums.of[i][j]);
    if (!__syncthreads_and(is_in_range))
        sums = plain_product(A, B);

    const bool reads_C = beta.re != 0 || beta.im != 0;
    const auto is_inside = [&](int i, int j) { return row + i * STRIDE < A.rows && col + j * STRIDE < B.cols; };
    const auto of_C = [&](int i, int j) { return &C[(col + j * STRIDE) * ldc + (row + i * STRIDE)]; };
    for (int i = 0; i < OWN; i++)
        for (int j = 0; j < OWN; j++)
            old.of[i][j] = reads_C && is_inside(i, j) ? *of_C(i, j) : 0;
    for (int i = 0; i < OWN; i++) {
        for (int j = 0; j < OWN; j++) {
            const float result = scaled<IS_COMPLEX>(alpha, sums.of[i][j]) + scaled<IS_COMPLEX>(beta, old.of[i][j]);
            if (is_inside(i, j))
                *of_C(i, j) = result;
        }
    }
}

dim3 squares_of(const operand *A)
{
    const dim3 seen(A->rows / SIDE, A->cols / SIDE);
    return A->seen.transposed ? dim3(seen.y, seen.x) : seen;
}
} // namespace

bool has_bfloat16_units(void)
{
    int device = 0, major = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    return major >= 8;
}

void launch_split(const operand *source, bool is_left, const operand parts[], void *stream)
{
    split<<<squares_of(parts), dim3(WARP, LINES_AT_ONCE), 0, static_cast<cudaStream_t>(stream)>>>(
        real_matrix(source, is_left), parts[0].data, parts[1].data, parts[2].data, parts->ld);
}

void launch_delivery(const operand *sums, float_factor alpha, const operand *A, const operand *B, float_factor beta,
                     const operand *C, void *stream)
{
    const auto kernel = is_complex(C->type) ? deliver<true> : deliver<false>;
    kernel<<<squares_of(sums), dim3(STRIDE, STRIDE), 0, static_cast<cudaStream_t>(stream)>>>(
        static_cast<const float *>(sums->data), sums->ld, alpha, real_matrix(A, true), real_matrix(B, false), beta,
        static_cast<float *>(C->data), static_cast<int64_t>(C->ld) * (is_complex(C->type) ? 2 : 1));
}

/* Fills, copies and sums of whole rectangles in one type. With no bands or types to look at, they are bound by memory
 * alone. */
#include "codelets/elements/assignment.h"

#include <cstring>

namespace
{
constexpr int THREADS = 256, LEAST_SIDE = 32;

template <typename T> struct rectangles {
    T *target;
    const T *source;
    int64_t target_ld, source_ld;
    int rows, cols;
};

template <typename T> struct filling {
    static constexpr bool READS_SOURCE = false;
    T outside, unit;
    int64_t diagonal;

    __device__ bool reads_target() const
    {
        return false;
    }
    __device__ T operator()(T /*x*/, T /*old*/, int i, int j) const
    {
        return j - i == diagonal ? unit : outside;
    }
};

template <typename T> struct copying {
    static constexpr bool READS_SOURCE = true;

    __device__ bool reads_target() const
    {
        return false;
    }
    __device__ T operator()(T x, T /*old*/, int /*i*/, int /*j*/) const
    {
        return x;
    }
};

/* In double, as in a run. */
template <typename T> struct summing {
    static constexpr bool READS_SOURCE = true;
    double alpha, beta;

    __device__ bool reads_target() const
    {
        return beta != 0;
    }
    __device__ T operator()(T x, T old, int /*i*/, int /*j*/) const
    {
        const double scaled = __dmul_rn(alpha, x);
        return static_cast<T>(beta == 0 ? scaled : __dadd_rn(scaled, __dmul_rn(beta, old)));
    }
};

/* What a block works on. A transposed source passes through shared memory, and so its patch is a square. */
template <typename T, bool TURNED> struct patch {
    static constexpr int SIDE = sizeof(T) > sizeof(double) ? 32 : 64;
    static constexpr int ROWS = TURNED ? SIDE : THREADS, COLS = TURNED ? SIDE : 8;
    static constexpr int STEP = THREADS / ROWS, EACH = COLS / STEP;
};

template <typename T, bool TURNED, typename Operation>
__global__ void __launch_bounds__(THREADS) assign_patch(const rectangles<T> r, const Operation operation, int down)
{
    using P = patch<T, TURNED>;
    const int block = static_cast<int>(blockIdx.x), top = block % down * P::ROWS, left = block / down * P::COLS;
    const int along = static_cast<int>(threadIdx.x) % P::ROWS, across = static_cast<int>(threadIdx.x) / P::ROWS;
    const int i = min(top + along, r.rows - 1);
    const auto column = [&](int k) { return left + across + k * P::STEP; };
    /* Loads beyond an edge repeat the last: behind a branch, each would wait for the one before. */
    T x[P::EACH] = {}, old[P::EACH] = {};
#pragma unroll
    for (int k = 0; k < P::EACH; k++) {
        if constexpr (TURNED)
            x[k] = r.source[min(top + across + k * P::STEP, r.rows - 1) * r.source_ld + min(left + along, r.cols - 1)];
        else if constexpr (Operation::READS_SOURCE)
            x[k] = r.source[min(column(k), r.cols - 1) * r.source_ld + i];
    }
    if (operation.reads_target()) {
#pragma unroll
        for (int k = 0; k < P::EACH; k++)
            old[k] = r.target[min(column(k), r.cols - 1) * r.target_ld + i];
    }
    if constexpr (TURNED) {
        __shared__ T passing[P::SIDE][P::SIDE + 1];
#pragma unroll
        for (int k = 0; k < P::EACH; k++)
            passing[across + k * P::STEP][along] = x[k];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < P::EACH; k++)
            x[k] = passing[along][across + k * P::STEP];
    }
#pragma unroll
    for (int k = 0; k < P::EACH; k++)
        if (top + along < r.rows && column(k) < r.cols)
            r.target[column(k) * r.target_ld + i] = operation(x[k], old[k], i, column(k));
}

template <typename T, bool TURNED, typename Operation>
void launch_patches(const assignment *a, Operation operation, cudaStream_t stream)
{
    using P = patch<T, TURNED>;
    const rectangles<T> r = {static_cast<T *>(a->target.data),
                             static_cast<const T *>(a->source.data),
                             a->target.across,
                             TURNED ? a->source.down : a->source.across,
                             static_cast<int>(a->rows),
                             static_cast<int>(a->cols)};
    const int64_t down = divide_up(a->rows, P::ROWS), blocks = down * divide_up(a->cols, P::COLS);
    assign_patch<T, TURNED>
        <<<static_cast<unsigned>(blocks), THREADS, 0, stream>>>(r, operation, static_cast<int>(down));
}

template <typename T, typename Operation> void launch_on_source(const assignment *a, Operation op, cudaStream_t stream)
{
    (a->source.down == 1 ? launch_patches<T, false, Operation> : launch_patches<T, true, Operation>)(a, op, stream);
}

template <typename T> T stored(element_format format, number value)
{
    double2 room;
    T bits;
    store_as(format, &room, 0, value);
    memcpy(&bits, &room, sizeof bits);
    return bits;
}

bool has_only_constants(const assignment *a)
{
    return look_keeps_none(a->source.seen, a->rows, a->cols);
}

template <typename T> void launch_bits(const assignment *a, cudaStream_t stream)
{
    const strided &from = a->source;
    if (has_only_constants(a))
        launch_patches<T, false>(a,
                                 filling<T>{stored<T>(a->target.format, from.outside),
                                            stored<T>(a->target.format, from.seen.unit ? from.unit : from.outside),
                                            from.seen.diagonal},
                                 stream);
    else
        launch_on_source<T>(a, copying<T>{}, stream);
}

bool is_whole(const assignment *a, const strided &A)
{
    return look_keeps_all(A.seen, a->rows, a->cols) && !(A.seen.conjugated && is_complex_format(A.format)) &&
           !(A.seen.unit && look_meets_diagonal(A.seen, a->rows, a->cols));
}
} // namespace

bool launch_on_rectangle(const assignment *a, void *stream)
{
    const strided &from = a->source, &to = a->target;
    if (a->rows < THREADS / 2 || a->cols < LEAST_SIDE || a->weighting != UNWEIGHTED || a->real_diagonal ||
        to.down != 1 || !is_whole(a, to))
        return false;
    const bool has_source = is_whole(a, from) && from.format == to.format && (from.down == 1 || from.across == 1);
    auto *const on = static_cast<cudaStream_t>(stream);
    if (only_copies(a) && (has_source || has_only_constants(a))) {
        const int64_t size = format_size(to.format);
        (size == 2   ? launch_bits<uint16_t>
         : size == 4 ? launch_bits<uint32_t>
         : size == 8 ? launch_bits<uint64_t>
                     : launch_bits<double2>)(a, on);
    } else if (has_source && to.format == TG_FLOAT) {
        launch_on_source<float>(a, summing<float>{a->alpha.re, a->beta.re}, on);
    } else if (has_source && to.format == TG_DOUBLE) {
        launch_on_source<double>(a, summing<double>{a->alpha.re, a->beta.re}, on);
    } else {
        return false;
    }
    return true;
}

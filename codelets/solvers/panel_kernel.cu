/* A leaf of a panel in two kernels. The first holds its columns in registers and factors them. The second makes its
 * swaps in the panel's other columns, and solves for some rows of U on the way. */
#include "codelets/solvers/arithmetic.cuh"
#include "codelets/solvers/election.cuh"
#include "codelets/solvers/panel.h"

#include <algorithm>
#include <type_traits>

namespace
{
struct mailbox {
    ballot_box ballots;
    int first_zero, is_not_finite;
    int sources[WARP], destinations[WARP]; /* of the latest leaf's top rows */
};

/* Rows and columns count from the leaf's corner. */
template <typename T> struct leaf {
    T *corner;
    int64_t ld;
    int rows, cols;
    int first; /* in the panel */
    int32_t *pivots;
    int first_pivot; /* which names row 0 */
    mailbox *mail;

    __device__ T &at(int64_t row, int col) const
    {
        return corner[col * ld + row];
    }
    /* The order of the bits is that of the sizes, with NaN last. */
    __device__ vote vote_for(T value, int row, int col) const
    {
        if (row < col || (!pivots && row != col))
            return abstention();
        return {static_cast<uint64_t>(__double_as_longlong(size_of(value))), static_cast<uint64_t>(row)};
    }
    __device__ void note_pivot(int col, vote winner) const
    {
        if (blockIdx.x > 0 || threadIdx.x > 0)
            return;
        if (pivots)
            pivots[col] = first_pivot + static_cast<int>(winner.row);
        if (winner.size == 0 && mail->first_zero == 0)
            mail->first_zero = first + col + 1;
    }
};

constexpr int NO_ROW = -1;

/* A row stays with its thread, which only notes the place that the swaps give it. At each column its elements rotate by
 * one, so that the loop stays rolled; the pivot's row has zeros where finished elements pass by. */
template <typename T, int ROWS, int WIDTH> struct held_rows {
    T a[ROWS][WIDTH];
    int place[ROWS];

    __device__ static int origin(int r)
    {
        return (static_cast<int>(blockIdx.x) * ROWS + r) * VOTERS + static_cast<int>(threadIdx.x);
    }

    __device__ __forceinline__ explicit held_rows(const leaf<T> &p)
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            place[r] = origin(r) < p.rows ? origin(r) : NO_ROW;
            const T *from = &p.at(origin(r), 0);
#pragma unroll
            for (int c = 0; c < WIDTH; c++, from += p.ld)
                a[r][c] = place[r] != NO_ROW && c < p.cols ? *from : T{};
        }
    }

    __device__ __forceinline__ vote best(const leaf<T> &p, int col) const
    {
        vote own = p.vote_for(a[0][0], place[0], col);
#pragma unroll
        for (int r = 1; r < ROWS; r++)
            if (const vote other = p.vote_for(a[r][0], place[r], col); other.beats(own))
                own = other;
        return own;
    }

    __device__ __forceinline__ void copy_row(int row, T *to) const
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            if (ROWS == 1 || place[r] == row)
#pragma unroll
                for (int c = 0; c < WIDTH; c++)
                    to[c] = a[r][c];
    }

    __device__ __forceinline__ void eliminate(int col, int winner, bool is_zero, const T *u)
    {
        T finished[ROWS], factor[ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            place[r] = place[r] == winner ? col : place[r] == col ? winner : place[r];
            finished[r] = place[r] > col && !is_zero ? quotient(a[r][0], u[0]) : a[r][0];
            factor[r] = place[r] > col ? finished[r] : T{};
        }
#pragma unroll
        for (int c = 1; c < WIDTH; c++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                a[r][c - 1] = minus_product(a[r][c], factor[r], u[c]);
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            a[r][WIDTH - 1] = finished[r];
    }

    __device__ __forceinline__ void store(const leaf<T> &p) const
    {
        bool all_finite = true;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            if (place[r] == NO_ROW)
                continue;
            T *to = &p.at(place[r], p.cols - WIDTH);
#pragma unroll
            for (int c = 0; c < WIDTH; c++, to += p.ld) {
                if (c >= WIDTH - p.cols)
                    *to = a[r][c];
                all_finite &= is_finite(a[r][c]);
            }
            if (place[r] < p.cols)
                p.mail->sources[place[r]] = origin(r);
            if (origin(r) < p.cols)
                p.mail->destinations[origin(r)] = place[r];
        }
        if (!all_finite)
            p.mail->is_not_finite = 1;
    }
};

#if __CUDA_ARCH__ >= 900
template <typename Way> constexpr bool IS_AVAILABLE = true;
#else
template <typename Way> constexpr bool IS_AVAILABLE = std::is_same_v<Way, by_post>;
#endif

template <typename T, int ROWS, int WIDTH, typename Way>
__global__ void __launch_bounds__(VOTERS, 1) factor_in_registers(const leaf<T> p)
{
    if constexpr (IS_AVAILABLE<Way>) {
        __shared__ polling_station station;
        Way way = {station, &p.mail->ballots};
        held_rows<T, ROWS, WIDTH> held(p);
        way.open();
#pragma unroll 1
        for (int col = 0; col < p.cols; col++) {
            const vote own = held.best(p, col);
            const candidate &winner =
                elect(way, p.first + col, own, (WIDTH - col) * static_cast<int>(sizeof(T)),
                      [&](void *to) { held.copy_row(static_cast<int>(own.row), static_cast<T *>(to)); });
            const vote best = winner.best;
            held.eliminate(col, static_cast<int>(best.row), best.size == 0, reinterpret_cast<const T *>(winner.row));
            p.note_pivot(col, best);
        }
        held.store(p);
        way.close();
    }
}

/* For more rows than the registers hold. The thread that has row 0 also takes the pivot's. */
template <typename T> __global__ void __launch_bounds__(VOTERS, 1) factor_one_column(const leaf<T> p)
{
    __shared__ polling_station station;
    by_post way = {station, &p.mail->ballots};
    const int64_t first = int64_t{blockIdx.x} * VOTERS + threadIdx.x, step = int64_t{gridDim.x} * VOTERS;
    vote own = abstention();
#pragma unroll 8
    for (int64_t row = first; row < p.rows; row += step)
        if (const vote other = p.vote_for(p.at(row, 0), static_cast<int>(row), 0); other.beats(own))
            own = other;
    const candidate &winner = elect(way, p.first, own, sizeof(T),
                                    [&](void *to) { *static_cast<T *>(to) = p.at(static_cast<int64_t>(own.row), 0); });
    const T pivot = *reinterpret_cast<const T *>(winner.row);
    const int pivot_row = static_cast<int>(winner.best.row);
    p.note_pivot(0, winner.best);
    bool all_finite = is_finite(pivot);
#pragma unroll 4
    for (int64_t row = first; row < p.rows; row += step) {
        if (row == pivot_row)
            continue;
        const T value = winner.best.size == 0 ? p.at(row, 0) : quotient(p.at(row, 0), pivot);
        p.at(row == 0 ? pivot_row : row, 0) = value;
        all_finite &= is_finite(value);
    }
    if (first == 0) {
        p.at(0, 0) = pivot;
        p.mail->sources[0] = p.mail->destinations[0] = pivot_row;
    }
    if (!all_finite)
        p.mail->is_not_finite = 1;
}

constexpr int SWAP_WARPS = 8;

/* A warp takes a column, those to the right first, and each lane one of the leaf's top rows. */
template <typename T> __global__ void swap_and_solve(const leaf<T> p, int other_cols, int solved_cols, int *info)
{
    __shared__ T L[WARP][WARP];
    const int lane = own_lane(), first_index = static_cast<int>(blockIdx.x) * SWAP_WARPS,
              index = first_index + own_warp();
    const int right_cols = other_cols - p.first, col = index < right_cols ? p.cols + index : right_cols - 1 - index;
    const bool takes_part = lane < p.cols && index < other_cols;
    const int source = p.mail->sources[lane], destination = p.mail->destinations[lane];
    const T leaving = takes_part ? p.at(lane, col) : T{};
#pragma unroll
    for (int c = own_warp(); c < WARP; c += SWAP_WARPS)
        L[c][lane] = first_index < solved_cols && lane < p.cols && c < lane ? p.at(lane, c) : T{};
    T top = takes_part ? p.at(source, col) : T{};
    __syncthreads();
    if (takes_part && destination >= p.cols)
        p.at(destination, col) = leaving;
    if (index < solved_cols) {
#pragma unroll
        for (int c = 0; c < WARP - 1; c++) {
            const T solved = from_lane(top, c);
            top = lane > c ? minus_product(top, L[c][lane], solved) : top;
        }
    }
    if (takes_part)
        p.at(lane, col) = top;
    if (index == other_cols && lane == 0 && (p.mail->is_not_finite || p.mail->first_zero))
        *info = p.mail->is_not_finite ? INFO_NOT_FINITE : p.mail->first_zero;
}

template <typename T> struct variant {
    void (*kernel)(leaf<T>);
    int width, rows_of_a_block;
    bool is_clustered;
};

template <typename T, int ROWS, int WIDTH, typename Way>
constexpr variant<T> IN_REGISTERS = {factor_in_registers<T, ROWS, WIDTH, Way>, WIDTH, (ROWS * VOTERS),
                                     std::is_same_v<Way, in_cluster>};
template <typename T> constexpr int WIDEST = sizeof(T) > sizeof(double) ? WARP / 2 : WARP;

/* The fastest first. The last takes any height. */
template <typename T>
constexpr variant<T> VARIANTS[] = {IN_REGISTERS<T, 1, WIDEST<T>, in_cluster>,
                                   IN_REGISTERS<T, 2, WIDEST<T>, in_cluster>,
                                   IN_REGISTERS<T, 2, WIDEST<T>, by_post>,
                                   IN_REGISTERS<T, 8, WIDEST<T> / 4, by_post>,
                                   {factor_one_column<T>, 1, VOTERS, false}};

/* Of the GPU that this worker's thread drives. */
struct capacity {
    int blocks, cluster;
};
constexpr int MOST_GPUS = 64;
capacity capacities[MOST_GPUS];

capacity &own_capacity()
{
    int device = 0;
    cudaGetDevice(&device);
    return capacities[device];
}

template <typename T> const variant<T> &variant_for(int rows)
{
    const capacity most = own_capacity();
    const variant<T> *v = VARIANTS<T>;
    while (v->width > 1 && divide_up(rows, v->rows_of_a_block) > (v->is_clustered ? most.cluster : most.blocks))
        v++;
    return *v;
}

template <typename T> void launch_together(const leaf<T> &part, cudaStream_t stream)
{
    const variant<T> &v = variant_for<T>(part.rows);
    const int64_t filled = min64(divide_up(part.rows, v.rows_of_a_block), own_capacity().blocks);
    const auto blocks = static_cast<unsigned>(max64(filled, v.is_clustered ? SMALLEST_CLUSTER : 1));
    cudaLaunchAttribute together{};
    together.id = v.is_clustered ? cudaLaunchAttributeClusterDimension : cudaLaunchAttributeCooperative;
    if (v.is_clustered)
        together.val.clusterDim = {blocks, 1, 1};
    else
        together.val.cooperative = 1;
    const cudaLaunchConfig_t config = {blocks, VOTERS, 0, stream, &together, 1};
    cudaLaunchKernelEx(&config, v.kernel, part);
}

template <typename T> void launch(const panel *p, int first, int count, int end)
{
    const operand *A = p->blocks;
    const leaf<T> part = {static_cast<T *>(A->data) + int64_t{first} * A->ld + first,
                          A->ld,
                          p->rows - first,
                          count,
                          first,
                          p->pivots ? p->pivots + first : nullptr,
                          p->first_row + first + 1,
                          static_cast<mailbox *>(p->mailbox)};
    const auto stream = static_cast<cudaStream_t>(p->j->stream);
    const int other_cols = p->cols - count;
    launch_together(part, stream);
    swap_and_solve<<<static_cast<unsigned>(other_cols / SWAP_WARPS + 1), SWAP_WARPS * WARP, 0, stream>>>(
        part, other_cols, end - first - count, p->j->info);
}

/* 0 where the kernels were built without clusters, or none fits. */
template <typename T> int largest_cluster()
{
    int largest = LARGEST_CLUSTER;
    for (const variant<T> &v : VARIANTS<T>) {
        if (!v.is_clustered)
            continue;
        cudaFuncAttributes built{};
        const cudaLaunchConfig_t config = {LARGEST_CLUSTER, VOTERS, 0, nullptr, nullptr, 0};
        int size = 0;
        if (!cudaFuncGetAttributes(&built, v.kernel) && built.ptxVersion >= 90 &&
            !cudaFuncSetAttribute(v.kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1))
            cudaOccupancyMaxPotentialClusterSize(&size, v.kernel, &config);
        largest = std::min(largest, size);
    }
    return largest >= SMALLEST_CLUSTER ? largest : 0;
}
} // namespace

bool prepare_panels(void)
{
    int device = 0, multiprocessors = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    own_capacity() = {std::min(multiprocessors, MOST_BLOCKS),
                      std::min({largest_cluster<float>(), largest_cluster<double>(),
                                largest_cluster<complex_of<float>>(), largest_cluster<complex_of<double>>()})};
    cudaGetLastError();
    return multiprocessors > 0;
}

bool open_mailbox(panel *p)
{
    p->mailbox = job_scratch(p->j, sizeof(mailbox));
    return p->mailbox != nullptr &&
           cudaMemsetAsync(p->mailbox, 0, sizeof(mailbox), static_cast<cudaStream_t>(p->j->stream)) == cudaSuccess;
}

int widest_gpu_leaf(const panel *p, int first)
{
    return by_type(p->blocks->type,
                   [&](auto element) { return variant_for<decltype(element)>(p->rows - first).width; });
}

void launch_leaf(const panel *p, int first, int count, int end)
{
    by_type(p->blocks->type, [&](auto element) { launch<decltype(element)>(p, first, count, end); });
}

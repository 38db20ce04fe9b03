/* One kernel sets the columns aside. In the next, each thread finds where one row comes from. */
#include "codelets/solvers/thin_swaps.h"

#include <climits>

namespace
{
constexpr int THREADS = 128, PIVOTS_AT_ONCE = 2048, BATCH = 16;

__device__ int own_row()
{
    return static_cast<int>(blockIdx.x * THREADS + threadIdx.x);
}

template <typename Element>
__global__ void set_aside(const __grid_constant__ swap_list l, Element *aside, int *partners)
{
    const int row = own_row();
    if (row >= l.rows)
        return;
    partners[row] = partner_of(&l, row);
    for (int col = 0; col < l.cols; col++)
        aside[int64_t{col} * l.rows + row] = *reinterpret_cast<const Element *>(element_of(&l.B, row, col));
}

/* Later swaps leave the row alone. Going back through the earlier ones, only those that chose its place move it, and
 * they are rare. Every thread of the block must call it. */
__device__ int origin_of(const int *partners, int rows, int row)
{
    __shared__ __align__(16) int others[PIVOTS_AT_ONCE];
    const int end = min(rows, static_cast<int>((blockIdx.x + 1) * THREADS));
    int place = row < rows ? max(row, partners[row]) : row;
    for (int first = (end - 1) / PIVOTS_AT_ONCE * PIVOTS_AT_ONCE; first >= 0; first -= PIVOTS_AT_ONCE) {
        __syncthreads();
#pragma unroll
        for (int pass = 0, i = static_cast<int>(threadIdx.x); pass < PIVOTS_AT_ONCE / THREADS; pass++, i += THREADS)
            others[i] = i < end - first ? partners[first + i] : UNSOUND;
        __syncthreads();
        for (int batch = (min(end - first, PIVOTS_AT_ONCE) - 1) / BATCH * BATCH; batch >= 0; batch -= BATCH) {
            bool is_chosen = false;
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                is_chosen |= others[batch + i] == place;
            for (int i = batch + BATCH - 1; is_chosen && i >= batch; i--)
                place = others[i] == place && first + i < row ? first + i : place;
        }
    }
    return place;
}

__device__ void report_first_unsound(const int *partners, int rows, int *info)
{
    __shared__ int first;
    if (threadIdx.x == 0)
        first = INT_MAX;
    __syncthreads();
    int own = INT_MAX;
#pragma unroll 16
    for (int i = static_cast<int>(threadIdx.x); i < rows; i += THREADS)
        own = min(own, partners[i] == UNSOUND ? i : INT_MAX);
    atomicMin(&first, own);
    __syncthreads();
    if (threadIdx.x == 0 && first != INT_MAX)
        *info = first + 1;
}

template <typename Element>
__global__ void put_back(const __grid_constant__ swap_list l, const Element *aside, const int *partners, int *info)
{
    const int row = own_row(), origin = origin_of(partners, l.rows, row);
    const int from = l.way == FORWARD ? origin : row, to = l.way == FORWARD ? row : origin;
    for (int col = 0; row < l.rows && col < l.cols; col++)
        *reinterpret_cast<Element *>(element_of(&l.B, to, col)) = aside[int64_t{col} * l.rows + from];
    if (blockIdx.x == 0)
        report_first_unsound(partners, l.rows, info);
}

template <typename Element> void launch(job *j, const swap_list *l)
{
    const int64_t elements = int64_t{l->rows} * l->cols;
    auto *aside =
        static_cast<Element *>(job_scratch(j, elements * int64_t{sizeof(Element)} + l->rows * int64_t{sizeof(int)}));
    if (!aside)
        return;
    int *partners = reinterpret_cast<int *>(aside + elements);
    const auto stream = static_cast<cudaStream_t>(j->stream);
    const auto blocks = static_cast<unsigned>(divide_up(l->rows, THREADS));
    set_aside<<<blocks, THREADS, 0, stream>>>(*l, aside, partners);
    put_back<<<blocks, THREADS, 0, stream>>>(*l, aside, partners, j->info);
}
} // namespace

void launch_thin_swaps(job *j, const swap_list *l)
{
    (l->B.element_size == sizeof(float)    ? launch<float>
     : l->B.element_size == sizeof(double) ? launch<double>
                                           : launch<double2>)(j, l);
}

#include "codelets/solvers/find_moves.h"

#include <climits>

namespace
{
constexpr int THREADS = 128, PIVOTS_AT_ONCE = 2048;

/* Each thread follows one top row through all the swaps. Every thread of the block must call it. */
__device__ int final_place(const move_search &s, int row)
{
    __shared__ int others[PIVOTS_AT_ONCE];
    for (int first = 0; first < s.pivot_count; first += PIVOTS_AT_ONCE) {
        const int count = min(PIVOTS_AT_ONCE, s.pivot_count - first);
        __syncthreads();
        for (int i = static_cast<int>(threadIdx.x); i < count; i += THREADS)
            others[i] = swapped_with(&s, first + i);
        __syncthreads();
#pragma unroll 8
        for (int i = 0; i < count; i++)
            row = row == first + i ? others[i] : row == others[i] ? first + i : row;
    }
    return row;
}

__device__ void report_first_unsound(const move_search &s, int *info)
{
    __shared__ int first;
    if (threadIdx.x == 0)
        first = INT_MAX;
    __syncthreads();
    for (int i = static_cast<int>(threadIdx.x); i < s.pivot_count; i += THREADS)
        if (!is_sound_pivot(&s, i))
            atomicMin(&first, i);
    __syncthreads();
    if (threadIdx.x == 0 && first != INT_MAX)
        *info = first + 1;
}

__global__ void search(const move_search s, int *info)
{
    const int top_rows = s.layout.top_rows, row = static_cast<int>(blockIdx.x * THREADS + threadIdx.x);
    const int place = final_place(s, row), place_of_partner = final_place(s, place);
    if (row < top_rows)
        s.table[DESTINATIONS * s.ld + row] = place < top_rows ? place : place_of_partner;
    if (row < top_rows && place >= top_rows) {
        int32_t *list = note_partner(&s, row, place);
        list[atomicAdd(&list[top_rows], 1)] = row;
    }
    if (blockIdx.x == 0)
        report_first_unsound(s, info);
}
} // namespace

void launch_move_search(const move_search *s, int *info, void *stream)
{
    const auto queue = static_cast<cudaStream_t>(stream);
    const size_t bytes = static_cast<size_t>(s->ld * (FIRST_LIST + s->layout.dealt.count)) * sizeof *s->table;
    if (cudaMemsetAsync(s->table, 0, bytes, queue) == cudaSuccess)
        search<<<static_cast<unsigned>(divide_up(s->layout.top_rows, THREADS)), THREADS, 0, queue>>>(*s, info);
}

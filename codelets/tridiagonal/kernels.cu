/* A warp takes a leaf, a node or a row. */
#include "codelets/tridiagonal/merge.h"
#include "codelets/tridiagonal/vectors.h"

namespace
{
constexpr int WARP = 32, WARPS = 4, THREADS = WARPS * WARP, ROWS_FOR_A_THREAD = 8;

__global__ void solve_leaves(const merge_job m)
{
    solve_leaf(&m, static_cast<int>(blockIdx.x));
}

__global__ void __launch_bounds__(THREADS) take_steps(const merge_job m, merge_phase phase, int first, int count)
{
    const auto index = static_cast<int>(blockIdx.x * WARPS + threadIdx.x / WARP);
    if (index < count)
        take_merge_step(&m, phase, first + index);
}

template <tg_type TYPE> __global__ void write_block(const block_of_u u)
{
    write_column_of_u(&u, TYPE, static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y * THREADS + threadIdx.x),
                      static_cast<int>(gridDim.y * THREADS));
}
} // namespace

void launch_leaves(const merge_job *m, void *stream)
{
    solve_leaves<<<1U << m->level.depth, WARP, 0, static_cast<cudaStream_t>(stream)>>>(*m);
}

void launch_merge_phase(const merge_job *m, merge_phase phase, int first, int count, void *stream)
{
    take_steps<<<static_cast<unsigned>(divide_up(count, WARPS)), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        *m, phase, first, count);
}

void launch_block_of_u(const block_of_u *u, void *stream)
{
    const dim3 blocks(static_cast<unsigned>(u->block.cols),
                      static_cast<unsigned>(divide_up(u->block.rows, int64_t{THREADS} * ROWS_FOR_A_THREAD)));
    (u->block.type == TG_DOUBLE ? write_block<TG_DOUBLE>
                                : write_block<TG_FLOAT>)<<<blocks, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*u);
}

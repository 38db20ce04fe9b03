#include "codelets/elements/assignment.h"

namespace
{
constexpr int WARP = 32, ROWS_AT_ONCE = WARP * RUN_LENGTH, COLUMNS_AT_ONCE = 8;

/* A block takes neighbouring columns, so that a transposed input is read in whole sectors through the cache. */
template <bool HAS_IM>
__global__ void __launch_bounds__(WARP *COLUMNS_AT_ONCE) assign_runs(const assignment a, unsigned blocks_down)
{
    const int64_t i = static_cast<int64_t>(blockIdx.x % blocks_down) * ROWS_AT_ONCE + threadIdx.x;
    const int64_t j = static_cast<int64_t>(blockIdx.x / blocks_down) * COLUMNS_AT_ONCE + threadIdx.y;
    if (i < a.rows && j < a.cols)
        assign_run(&a, run_from(i, j, WARP, a.rows), HAS_IM);
}
} // namespace

void launch_assignment(const assignment *a, void *stream)
{
    const auto down = static_cast<unsigned>(divide_up(a->rows, ROWS_AT_ONCE));
    const auto across = static_cast<unsigned>(divide_up(a->cols, COLUMNS_AT_ONCE));
    const auto kernel = has_imaginary_parts(a) ? assign_runs<true> : assign_runs<false>;
    kernel<<<down * across, dim3(WARP, COLUMNS_AT_ONCE), 0, static_cast<cudaStream_t>(stream)>>>(*a, down);
}

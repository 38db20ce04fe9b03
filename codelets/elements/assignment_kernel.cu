#include "codelets/elements/assignment.h"

namespace
{
constexpr int WARP = 32, THREADS = 256, COLUMNS_AT_ONCE = THREADS / WARP;

/* A block takes neighbouring columns, so that a transposed input is read in whole sectors through the cache. With only
 * a few columns, it takes more rows of one. */
template <bool HAS_IM>
__global__ void __launch_bounds__(THREADS) assign_runs(const assignment a, unsigned blocks_down, bool is_thin)
{
    const int64_t down = blockIdx.x % blocks_down, across = blockIdx.x / blocks_down;
    const int64_t i = (is_thin ? down * COLUMNS_AT_ONCE + threadIdx.y : down) * WARP * RUN_LENGTH + threadIdx.x;
    const int64_t j = is_thin ? across : across * COLUMNS_AT_ONCE + threadIdx.y;
    if (i < a.rows && j < a.cols)
        assign_run(&a, run_from(i, j, WARP, a.rows), HAS_IM);
}
} // namespace

void launch_assignment(const assignment *a, void *stream)
{
    if (launch_on_rectangle(a, stream))
        return;
    const bool is_thin = a->cols <= COLUMNS_AT_ONCE / 2;
    const auto down =
        static_cast<unsigned>(divide_up(a->rows, static_cast<int64_t>(is_thin ? THREADS : WARP) * RUN_LENGTH));
    const auto across = static_cast<unsigned>(is_thin ? a->cols : divide_up(a->cols, COLUMNS_AT_ONCE));
    const auto kernel = has_imaginary_parts(a) ? assign_runs<true> : assign_runs<false>;
    kernel<<<down * across, dim3(WARP, COLUMNS_AT_ONCE), 0, static_cast<cudaStream_t>(stream)>>>(*a, down, is_thin);
}

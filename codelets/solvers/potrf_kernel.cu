#include "codelets/solvers/potrf.h"

#include <climits>

namespace
{
constexpr int THREADS = 1024;

__global__ void check_pivots(const operand L, const int *vendor_info, int *info)
{
    __shared__ int first;
    if (threadIdx.x == 0)
        first = INT_MAX;
    __syncthreads();
    const int column = first_failure(&L, *vendor_info, static_cast<int>(threadIdx.x), THREADS);
    if (column)
        atomicMin(&first, column);
    __syncthreads();
    if (threadIdx.x == 0 && first != INT_MAX)
        *info = first;
}
} // namespace

void launch_pivot_check(const operand *L, const int *vendor_info, int *info, void *stream)
{
    check_pivots<<<1, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*L, vendor_info, info);
}

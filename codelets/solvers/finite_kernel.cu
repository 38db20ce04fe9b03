#include "codelets/solvers/finite.h"

namespace
{
constexpr int THREADS = 1024;

__global__ void check_finite(const operand x, int *info)
{
    if (!__syncthreads_and(are_finite(&x, static_cast<int>(threadIdx.x), THREADS)) && threadIdx.x == 0)
        *info = INFO_NOT_FINITE;
}
} // namespace

void launch_finite_check(const operand *x, int *info, void *stream)
{
    check_finite<<<1, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*x, info);
}

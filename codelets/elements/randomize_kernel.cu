#include "codelets/elements/randomize.h"

namespace
{
constexpr int THREADS = 256;

__global__ void randomize_columns(const operand A, const noise how)
{
    for (int64_t i = threadIdx.x; i < A.rows; i += THREADS)
        randomize_element(&A, &how, i, blockIdx.x);
}
} // namespace

void launch_randomizing(const operand *A, const noise *how, void *stream)
{
    randomize_columns<<<static_cast<unsigned>(A->cols), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*A, *how);
}

#include "codelets/eigen/scaling.h"

namespace
{
constexpr int THREADS = 256;

__global__ void rescale_columns(const rescaling r)
{
    rescale_column(&r, blockIdx.x, static_cast<int>(threadIdx.x), THREADS);
}
} // namespace

void launch_rescaling(const rescaling *r, void *stream)
{
    rescale_columns<<<static_cast<unsigned>(r->A.cols), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*r);
}

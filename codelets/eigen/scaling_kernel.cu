#include "codelets/eigen/scaling.h"

namespace
{
constexpr int THREADS = 256;

__global__ void rescale(const rescaling r)
{
    rescale_column(&r, blockIdx.x, static_cast<int>(threadIdx.x), THREADS);
}
} // namespace

void launch_rescaling(const rescaling *r, void *stream)
{
    rescale<<<static_cast<unsigned>(r->A.cols), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*r);
}

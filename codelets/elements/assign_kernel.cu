#include "codelets/elements/assign.h"

namespace
{
constexpr int SQUARE = 32, COLUMNS_AT_ONCE = 8;

/* A block takes a square, so that a transposed source is read whole lines at a time through the cache. */
__global__ void assign(const assignment a, int64_t squares_down)
{
    const int64_t i = blockIdx.x % squares_down * SQUARE + threadIdx.x, first = blockIdx.x / squares_down * SQUARE;
    if (i >= a.target.rows)
        return;
    for (int64_t j = first + threadIdx.y; j < min64(first + SQUARE, a.target.cols); j += COLUMNS_AT_ONCE)
        if (in_band(&a.target.seen, i, j))
            assign_element(&a, i, j);
}
} // namespace

void launch_assignment(const assignment *a, void *stream)
{
    const int64_t down = divide_up(a->target.rows, SQUARE), across = divide_up(a->target.cols, SQUARE);
    assign<<<static_cast<unsigned>(down * across), dim3(SQUARE, COLUMNS_AT_ONCE), 0,
             static_cast<cudaStream_t>(stream)>>>(*a, down);
}

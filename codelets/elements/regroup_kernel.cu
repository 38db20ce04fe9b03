#include "codelets/elements/regroup.h"

namespace
{
constexpr int SQUARE = 32, COLUMNS_AT_ONCE = 8;

__global__ void regroup(const regrouping_job r, int64_t squares_down)
{
    const int64_t row = blockIdx.x % squares_down * SQUARE + threadIdx.x, first = blockIdx.x / squares_down * SQUARE;
    if (row >= r.rows)
        return;
    const int64_t i = spaced_index(r.how.rows, row);
    for (int64_t col = first + threadIdx.y; col < min64(first + SQUARE, r.cols); col += COLUMNS_AT_ONCE)
        regroup_element(&r, row, col, i, spaced_index(r.how.cols, col));
}
} // namespace

void launch_regrouping(const regrouping_job *r, void *stream)
{
    const int64_t down = divide_up(r->rows, SQUARE), across = divide_up(r->cols, SQUARE);
    regroup<<<static_cast<unsigned>(down * across), dim3(SQUARE, COLUMNS_AT_ONCE), 0,
              static_cast<cudaStream_t>(stream)>>>(*r, down);
}

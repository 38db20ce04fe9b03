#include "codelets/elements/measure.h"

namespace
{
constexpr int THREADS = 256, WARP = 32;

/* Neighbouring threads read neighbouring memory: down one column, or across a warp's worth of a transposed tile. */
__global__ void measure_columns(column_measure measure, const operand A, double *totals, int columns)
{
    __shared__ double partial[THREADS];
    const int thread = static_cast<int>(threadIdx.x), slice = thread / columns, slices = THREADS / columns;
    const int64_t j = static_cast<int64_t>(blockIdx.x) * columns + thread % columns;
    partial[thread] = j < A.cols ? measure_rows(measure, &A, j, slice, slices) : 0;
    for (int half = slices / 2; half > 0; half /= 2) {
        __syncthreads();
        if (slice < half)
            partial[thread] = combined(measure, partial[thread], partial[thread + half * columns]);
    }
    if (slice == 0 && j < A.cols)
        totals[j] = combined(measure, totals[j], partial[thread]);
}
} // namespace

void launch_measure(column_measure measure, const operand *A, double *totals, void *stream)
{
    const int columns = A->seen.transposed ? WARP : 1;
    measure_columns<<<static_cast<unsigned>(divide_up(A->cols, columns)), THREADS, 0,
                      static_cast<cudaStream_t>(stream)>>>(measure, *A, totals, columns);
}

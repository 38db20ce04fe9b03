#include "codelets/elements/tally.h"

namespace
{
/* With fewer columns than this, a block for each keeps more of the GPU busy. */
constexpr int THREADS = 256, MANY_COLUMNS = 512, COLUMNS_AT_ONCE = 8;
/* A column that one block reads in a few steps is not worth a second kernel. */
constexpr int ENOUGH_BLOCKS = 1024, ROWS_OF_A_STEP = THREADS * RUN_LENGTH, FEW_STEPS = 4;

/* `own` is one of `slices` tallies that lie side by side, and the first gets them all. */
__device__ void merge_slices(column_measure measure, tally *own, int slice, int slices)
{
    for (int half = slices / 2; half > 0; half /= 2) {
        __syncthreads();
        if (slice < half)
            *own = merged(measure, *own, own[half]);
    }
}

/* A block takes one part of `columns` of them, each in slices of rows. Neighbouring threads read neighbouring memory.
 */
template <bool HAS_IM>
__global__ void __launch_bounds__(THREADS)
    measure_columns(const measurement m, int columns, int64_t part_rows, tally *of_parts)
{
    __shared__ tally partial[THREADS];
    const int thread = static_cast<int>(threadIdx.x), slices = THREADS / columns;
    const bool is_turned = m.tile.seen.transposed;
    const int slice = is_turned ? thread / columns : thread % slices;
    const int column = is_turned ? thread % columns : thread / slices;
    const int64_t j = static_cast<int64_t>(blockIdx.x) * columns + column, first = blockIdx.y * part_rows;
    tally *own = &partial[column * slices + slice];
    *own = tally_of_rows(&m, j, first + slice, slices, j < m.cols ? min64(first + part_rows, m.rows) : 0, HAS_IM);
    merge_slices(m.measure, own, slice, slices);
    if (slice == 0 && j < m.cols && of_parts)
        of_parts[j * gridDim.y + blockIdx.y] = *own;
    else if (slice == 0 && j < m.cols)
        extend_total(&m, j, *own);
}

__global__ void __launch_bounds__(THREADS) merge_parts(const measurement m, int parts, const tally *of_parts)
{
    __shared__ tally partial[THREADS];
    const int thread = static_cast<int>(threadIdx.x);
    tally sum = {};
    for (int k = thread; k < parts; k += THREADS)
        sum = merged(m.measure, sum, of_parts[static_cast<int64_t>(blockIdx.x) * parts + k]);
    partial[thread] = sum;
    merge_slices(m.measure, &partial[thread], thread, THREADS);
    if (thread == 0)
        extend_total(&m, blockIdx.x, partial[0]);
}

int columns_of_a_block(const measurement *m)
{
    return m->cols >= (m->tile.seen.transposed ? COLUMNS_AT_ONCE : MANY_COLUMNS) ? COLUMNS_AT_ONCE : 1;
}
} // namespace

int parts_of_a_column(const measurement *m)
{
    const int columns = columns_of_a_block(m);
    const int64_t steps = m->rows * columns / ROWS_OF_A_STEP, blocks = divide_up(m->cols, columns);
    return steps <= FEW_STEPS || blocks > ENOUGH_BLOCKS / 16 ? 1
                                                             : static_cast<int>(min64(steps, ENOUGH_BLOCKS / blocks));
}

void launch_measurement(const measurement *m, int parts, tally *of_parts, void *stream)
{
    auto *const on = static_cast<cudaStream_t>(stream);
    const int columns = columns_of_a_block(m);
    const int64_t step = ROWS_OF_A_STEP / columns, part_rows = divide_up(divide_up(m->rows, parts), step) * step;
    const auto kernel = m->has_im ? measure_columns<true> : measure_columns<false>;
    kernel<<<dim3(static_cast<unsigned>(divide_up(m->cols, columns)), static_cast<unsigned>(parts)), THREADS, 0, on>>>(
        *m, columns, part_rows, of_parts);
    if (of_parts)
        merge_parts<<<static_cast<unsigned>(m->cols), THREADS, 0, on>>>(*m, parts, of_parts);
}

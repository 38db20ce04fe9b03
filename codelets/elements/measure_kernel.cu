#include "codelets/elements/tally.h"

namespace
{
/* With fewer columns than this, a block for each keeps more of the GPU busy. */
constexpr int THREADS = 256, MANY_COLUMNS = 512, COLUMNS_AT_ONCE = 8;

/* A block takes `columns` of them, each in slices of rows. Neighbouring threads read neighbouring memory. */
template <bool HAS_IM> __global__ void __launch_bounds__(THREADS) measure_columns(const measurement m, int columns)
{
    __shared__ tally partial[THREADS];
    const int thread = static_cast<int>(threadIdx.x), slices = THREADS / columns;
    const bool is_turned = m.tile.seen.transposed;
    const int slice = is_turned ? thread / columns : thread % slices;
    const int column = is_turned ? thread % columns : thread / slices;
    const int64_t j = static_cast<int64_t>(blockIdx.x) * columns + column;
    tally *own = &partial[column * slices + slice];
    *own = tally_of_rows(&m, j, slice, slices, j < m.cols ? m.rows : 0, HAS_IM);
    for (int half = slices / 2; half > 0; half /= 2) {
        __syncthreads();
        if (slice < half)
            *own = merged(m.measure, *own, own[half]);
    }
    if (slice == 0 && j < m.cols)
        extend_total(&m, j, *own);
}
} // namespace

void launch_measurement(const measurement *m, void *stream)
{
    const int columns = m->cols >= (m->tile.seen.transposed ? COLUMNS_AT_ONCE : MANY_COLUMNS) ? COLUMNS_AT_ONCE : 1;
    const auto kernel = m->has_im ? measure_columns<true> : measure_columns<false>;
    kernel<<<static_cast<unsigned>(divide_up(m->cols, columns)), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        *m, columns);
}

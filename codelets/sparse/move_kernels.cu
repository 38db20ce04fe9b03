#include "codelets/sparse/kernels.cuh"
#include "codelets/sparse/moves.h"

namespace
{
__device__ __forceinline__ int64_t own_index()
{
    return static_cast<int64_t>(blockIdx.x) * THREADS + own_thread();
}

__global__ void __launch_bounds__(THREADS) reorder(const __grid_constant__ reordering r)
{
    for (int64_t index = blockIdx.y; index < r.members && own_index() < r.entries; index += gridDim.y)
        reorder_value(&r, index, own_index());
}

__global__ void __launch_bounds__(THREADS) transfer(const entry_transfer t)
{
    if (own_index() < t.A.rows)
        transfer_row(&t, own_index());
}

__global__ void __launch_bounds__(THREADS) copy_segments(const segment_copy s)
{
    const int64_t row = own_index() / s.B.cols, col = own_index() % s.B.cols;
    if (row >= s.rows)
        return;
    int least = 0;
    for (int most = s.count - 1; least < most;) {
        const int middle = (least + most + 1) / 2;
        if (s.segments[middle].before <= row)
            least = middle;
        else
            most = middle - 1;
    }
    const segment own = s.segments[least];
    const int64_t to = own.to + row - own.before;
    const number value = load(&s.A, own.from + row - own.before, col);
    store_as_seen(&s.B, to, col, s.adds ? plus(value, load(&s.B, to, col)) : value);
}

dim3 grid_for(int64_t threads, int64_t layers)
{
    return grid_of(divide_up(threads, THREADS), layers);
}
} // namespace

void launch_reordering(const reordering *r, void *stream)
{
    reorder<<<grid_for(r->entries, r->members), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*r);
}

void launch_entry_transfer(const entry_transfer *t, void *stream)
{
    transfer<<<grid_for(t->A.rows, 1), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*t);
}

void launch_segment_copy(const segment_copy *s, void *stream)
{
    copy_segments<<<grid_for(s->rows * s->B.cols, 1), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*s);
}

void launch_fill(void *data, int byte, int64_t bytes, void *stream)
{
    if (bytes > 0)
        cudaMemsetAsync(data, byte, static_cast<size_t>(bytes), static_cast<cudaStream_t>(stream));
}

void launch_upload(void *to, const void *from, int64_t bytes, void *stream)
{
    cudaMemcpyAsync(to, from, static_cast<size_t>(bytes), cudaMemcpyHostToDevice, static_cast<cudaStream_t>(stream));
}

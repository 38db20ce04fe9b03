#include "codelets/solvers/move_rows.h"

namespace
{
constexpr int THREADS = 256, IN_FLIGHT = 8;

/* Neighbouring threads take neighbouring entries, or with ROW_MAJOR neighbouring columns. */
template <typename Element, bool ROW_MAJOR> __global__ void move_rows(const __grid_constant__ row_traffic t)
{
    const int along = static_cast<int>(blockIdx.x * THREADS + threadIdx.x),
              across = static_cast<int>(blockIdx.y) * IN_FLIGHT;
    const int entries = entry_count(&t);
    if (along == 0 && across == 0)
        label_parcel(&t);
    if (along >= (ROW_MAJOR ? t.cols : entries))
        return;
    Element *in_tile[IN_FLIGHT], *in_strip[IN_FLIGHT], of_tile[IN_FLIGHT], of_strip[IN_FLIGHT];
    row_pair pair = ROW_MAJOR ? row_pair{} : pair_of(&t, along);
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
        const bool exists = across + i < (ROW_MAJOR ? entries : t.cols);
        const int col = ROW_MAJOR ? along : across + i;
        if (ROW_MAJOR && exists)
            pair = pair_of(&t, across + i);
        in_tile[i] = reinterpret_cast<Element *>(pair.in_tile + col * t.tile.col_step);
        in_strip[i] =
            exists && pair.in_strip ? reinterpret_cast<Element *>(pair.in_strip + col * pair.strip_step) : nullptr;
        if (in_strip[i] && t.kind != TO_TILE)
            of_tile[i] = *in_tile[i];
        if (in_strip[i] && t.kind != TO_STRIP)
            of_strip[i] = *in_strip[i];
    }
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
        if (in_strip[i] && t.kind != TO_TILE)
            *in_strip[i] = of_tile[i];
        if (in_strip[i] && t.kind != TO_STRIP)
            *in_tile[i] = of_strip[i];
    }
}

/* A tile's sides are short enough for either dimension of the grid. */
template <typename Element> void launch(const row_traffic *t, cudaStream_t stream)
{
    const bool row_major = t->blocks[0].col_step == t->element_size;
    const dim3 grid(static_cast<unsigned>(divide_up(row_major ? t->cols : t->top_rows, THREADS)),
                    static_cast<unsigned>(divide_up(row_major ? t->top_rows : t->cols, IN_FLIGHT)));
    (row_major ? move_rows<Element, true> : move_rows<Element, false>)<<<grid, THREADS, 0, stream>>>(*t);
}
} // namespace

void launch_row_traffic(const row_traffic *t, void *stream)
{
    (t->element_size == sizeof(float)    ? launch<float>
     : t->element_size == sizeof(double) ? launch<double>
                                         : launch<double2>)(t, static_cast<cudaStream_t>(stream));
}

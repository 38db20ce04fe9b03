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

constexpr int SHARED_BYTES = 48 << 10, SWAPS_IN_FLIGHT = 4;

/* A block holds COLS of the tile's columns, in the order that the permutation gives them. */
template <typename Element, int COLS>
__global__ void __launch_bounds__(THREADS)
    swap_and_permute(const __grid_constant__ row_traffic t, const int32_t *destinations, bool is_forward)
{
    extern __shared__ double2 room[];
    auto *held = reinterpret_cast<Element *>(room);
    const int thread = static_cast<int>(threadIdx.x), first_col = static_cast<int>(blockIdx.x) * COLS;
    const int cols = min(COLS, t.cols - first_col), entries = entry_count(&t);
    const auto place_of = [&](int row) { return clamped(destinations[row], 0, t.top_rows - 1); };
    const auto in_tile = [&](int row, int col) -> Element & {
        return reinterpret_cast<Element *>(t.tile.data + (first_col + min(col, cols - 1)) * t.tile.col_step)[row];
    };
#pragma unroll 4
    for (int row = thread; row < t.top_rows; row += THREADS) {
        const int place = is_forward ? place_of(row) : row;
#pragma unroll
        for (int col = 0; col < COLS; col++)
            held[col * t.top_rows + place] = in_tile(row, col);
    }
    __syncthreads();
    for (int first = thread; first < entries; first += SWAPS_IN_FLIGHT * THREADS) {
        Element *below[SWAPS_IN_FLIGHT][COLS], arriving[SWAPS_IN_FLIGHT][COLS];
        int places[SWAPS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < SWAPS_IN_FLIGHT; i++) {
            const int entry = first + i * THREADS;
            const row_pair pair = pair_of(&t, min(entry, entries - 1));
            places[i] = place_of(static_cast<int>((pair.in_tile - t.tile.data) / static_cast<int>(sizeof(Element))));
#pragma unroll
            for (int col = 0; col < COLS; col++)
                below[i][col] = entry < entries && col < cols && pair.in_strip
                                    ? reinterpret_cast<Element *>(pair.in_strip + (first_col + col) * pair.strip_step)
                                    : nullptr;
        }
#pragma unroll
        for (int k = 0; k < SWAPS_IN_FLIGHT * COLS; k++)
            arriving[k / COLS][k % COLS] = below[k / COLS][k % COLS] ? *below[k / COLS][k % COLS] : Element{};
#pragma unroll
        for (int k = 0; k < SWAPS_IN_FLIGHT * COLS; k++) {
            if (!below[k / COLS][k % COLS])
                continue;
            Element &leaving = held[k % COLS * t.top_rows + places[k / COLS]];
            *below[k / COLS][k % COLS] = leaving;
            leaving = arriving[k / COLS][k % COLS];
        }
    }
    __syncthreads();
#pragma unroll 4
    for (int row = thread; row < t.top_rows; row += THREADS) {
        const int place = is_forward ? row : place_of(row);
        for (int col = 0; col < cols; col++)
            in_tile(row, col) = held[col * t.top_rows + place];
    }
}

template <typename Element>
void launch_both(const row_traffic *t, const int32_t *destinations, direction way, cudaStream_t stream)
{
    const size_t bytes_of_column = static_cast<size_t>(t->top_rows) * sizeof(Element);
    const int cols = 2 * bytes_of_column <= SHARED_BYTES ? 2 : 1;
    const auto kernel = cols == 2 ? swap_and_permute<Element, 2> : swap_and_permute<Element, 1>;
    kernel<<<static_cast<unsigned>(divide_up(t->cols, cols)), THREADS, static_cast<size_t>(cols) * bytes_of_column,
             stream>>>(*t, destinations, way == FORWARD);
}
} // namespace

bool launch_swaps_and_permutation(const row_traffic *t, const int32_t *destinations, direction way, void *stream)
{
    if (t->tile.row_step != t->element_size || int64_t{t->top_rows} * t->element_size > SHARED_BYTES)
        return false;
    (t->element_size == sizeof(float) ? launch_both<float>
     : t->element_size == sizeof(double)
         ? launch_both<double>
         : launch_both<double2>)(t, destinations, way, static_cast<cudaStream_t>(stream));
    return true;
}

void launch_row_traffic(const row_traffic *t, void *stream)
{
    (t->element_size == sizeof(float)    ? launch<float>
     : t->element_size == sizeof(double) ? launch<double>
                                         : launch<double2>)(t, static_cast<cudaStream_t>(stream));
}

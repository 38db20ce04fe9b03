/* A block reads its chunk's entries in order, whatever the rows' lengths, and adds up the products in shared memory. */
#include "codelets/sparse/kernels.cuh"

namespace
{
/* A row with more terms than this for each of its lanes is left to the whole warp. */
constexpr int MOST_TERMS_OF_A_LANE = 32;

/* Rows of an even length would otherwise start in the same bank. */
__device__ __forceinline__ constexpr int padded(int entry)
{
    return entry + entry / 16;
}

template <typename T, bool IS_SHORT>
__device__ __forceinline__ void multiply_entries(const sparse_product &p, chunk c, T (&terms)[ENTRIES_OF_A_THREAD])
{
    const T *values = static_cast<const T *>(p.S.values.data) + c.entry, *x = static_cast<const T *>(p.X.data);
    int columns[ENTRIES_OF_A_THREAD];
#pragma unroll
    for (int k = 0; k < ENTRIES_OF_A_THREAD; k++) {
        const int e = k * THREADS + own_thread();
        columns[k] = e >= c.entries ? 0
                     : IS_SHORT     ? load_once(p.S.short_columns + c.entry + e)
                                    : load_once(p.S.columns + c.entry + e);
        terms[k] = e < c.entries ? load_once(values + e) : T{};
    }
    if (IS_SHORT) {
        const int window = p.S.windows[static_cast<int64_t>(blockIdx.x) * WINDOWS + own_thread() % WINDOWS];
#pragma unroll
        for (int &column : columns)
            column += __shfl_sync(~0U, window, column >> WINDOW_BITS);
    }
    T factors[ENTRIES_OF_A_THREAD];
#pragma unroll
    for (int k = 0; k < ENTRIES_OF_A_THREAD; k++)
        factors[k] = k * THREADS + own_thread() < c.entries ? load_cached(x + columns[k]) : T{};
#pragma unroll
    for (int k = 0; k < ENTRIES_OF_A_THREAD; k++)
        terms[k] = product(terms[k], factors[k]);
}

template <typename T> __device__ __forceinline__ T sum_of_terms(const T *terms, int first, int end, int lanes)
{
    T sum{};
#pragma unroll 4
    for (int e = first + (own_thread() & (lanes - 1)); e < end; e += lanes)
        sum = sum_of(sum, terms[padded(e)]);
    return sum_over_lanes(sum, lanes);
}

template <typename T>
__device__ __forceinline__ void add_up_rows(const sparse_product &p, chunk c, const T *terms, const uint16_t *starts)
{
    const int lanes = lanes_for_rows(c.rows), shift = __ffs(lanes) - 1;
    const bool leads = (own_thread() & (lanes - 1)) == 0;
    for (int done = 0; done + (own_thread() / WARP * WARP >> shift) < c.rows; done += THREADS >> shift) {
        const int row = done + (own_thread() >> shift);
        const int first = row < c.rows ? starts[row] : 0, end = row < c.rows ? starts[row + 1] : 0;
        const bool is_long = lanes < WARP && end - first > MOST_TERMS_OF_A_LANE * lanes;
        T sum = sum_of_terms(terms, first, is_long ? first : end, lanes);
        for (unsigned left = __ballot_sync(~0U, is_long && leads); left; left &= left - 1) {
            const int leader = __ffs(static_cast<int>(left)) - 1;
            const T of_row = sum_of_terms(terms, from_lane(first, leader), from_lane(end, leader), WARP);
            sum = own_thread() % WARP == leader ? of_row : sum;
        }
        if (leads && row < c.rows)
            finish_element(p, c.row + row, 0, sum);
    }
}

template <typename T, bool IS_SHORT> __global__ void __launch_bounds__(THREADS) multiply_vector(const sparse_product p)
{
    __shared__ T terms[padded(CHUNK_ENTRIES)];
    __shared__ uint16_t starts[CHUNK_ROWS + 1];
    const chunk c = p.S.chunks[blockIdx.x];
    const int first_start = !is_piece(c) && own_thread() <= c.rows ? load_once(p.S.offsets + c.row + own_thread()) : 0;
    const int second_start =
        own_thread() + THREADS <= c.rows ? load_once(p.S.offsets + c.row + THREADS + own_thread()) : 0;
    T own[ENTRIES_OF_A_THREAD];
    multiply_entries<T, IS_SHORT>(p, c, own);
    if (is_piece(c)) {
        for (int k = 1; k < ENTRIES_OF_A_THREAD; k++)
            own[0] = sum_of(own[0], own[k]);
        const T sum = sum_over_block(own[0], terms);
        if (own_thread() == 0)
            static_cast<T *>(p.partial_sums.data)[-c.rows] = sum;
        return;
    }
    /* The first two were loaded early, so that the usual chunk waits for memory only twice. */
    starts[own_thread()] = static_cast<uint16_t>(first_start - c.entry);
    starts[THREADS + own_thread()] = static_cast<uint16_t>(second_start - c.entry);
    for (int row = 2 * THREADS + own_thread(); row <= c.rows; row += THREADS)
        starts[row] = static_cast<uint16_t>(load_once(p.S.offsets + c.row + row) - c.entry);
#pragma unroll
    for (int k = 0; k < ENTRIES_OF_A_THREAD; k++)
        terms[padded(k * THREADS + own_thread())] = own[k];
    __syncthreads();
    add_up_rows(p, c, terms, starts);
}

/* A block takes a row, in runs of as many columns as it has lanes across. */
template <typename T> __global__ void __launch_bounds__(THREADS) add_pieces(const sparse_product p, int across)
{
    __shared__ T sums[THREADS];
    const split_row r = p.S.split_rows[blockIdx.x];
    const T *pieces = static_cast<const T *>(p.partial_sums.data) + r.first_piece * p.partial_sums.down;
    for (int64_t first = static_cast<int64_t>(blockIdx.y) * across; first < p.cols;
         first += static_cast<int64_t>(gridDim.y) * across) {
        const int64_t col = first + own_thread() % across;
        T sum{};
#pragma unroll 4
        for (int k = own_thread() / across; k < (col < p.cols ? r.pieces : 0); k += THREADS / across)
            sum = sum_of(sum, pieces[k * p.partial_sums.down + col]);
        for (int half = THREADS / 2; half >= across; half /= 2) {
            __syncthreads();
            sums[own_thread()] = sum;
            __syncthreads();
            sum = own_thread() < half ? sum_of(sum, sums[own_thread() + half]) : sum;
        }
        if (own_thread() < across && col < p.cols)
            finish_element(p, r.row, col, sum);
    }
}
} // namespace

void launch_vector_product(const sparse_product *p, void *stream)
{
    by_type(p->Z.type, [&](auto element) {
        using T = decltype(element);
        const auto kernel = p->S.columns ? multiply_vector<T, false> : multiply_vector<T, true>;
        kernel<<<grid_of(p->S.sizes.chunks, 1), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*p);
    });
}

void launch_split_rows(const sparse_product *p, void *stream)
{
    const int across = p->cols == 1 ? 1 : WARP;
    by_type(p->Z.type, [&](auto element) {
        add_pieces<decltype(element)><<<grid_of(p->S.sizes.split_rows, divide_up(p->cols, across)), THREADS, 0,
                                        static_cast<cudaStream_t>(stream)>>>(*p, across);
    });
}

/* A block takes a chunk and a panel of columns, and a group of lanes a row, with a bundle of the panel for each lane.
 * Neighbouring groups work on neighbouring rows at the same time, so they find each other's rows of X in the cache. */
#include "codelets/sparse/kernels.cuh"

namespace
{
/* A longer row is shared among all the groups. */
constexpr int LONGEST_OWN_ROW = 128, MOST_LONG_ROWS = CHUNK_ENTRIES / LONGEST_OWN_ROW;
/* The loads that a lane has in flight. */
constexpr int AT_ONCE = 5;
constexpr int SHORT_ROW = 12, LANES_OF_A_LINE = 128 / BUNDLE_BYTES;

template <typename T> struct entry {
    T value;
    int column;
};

template <typename T> struct chunk_entries {
    T values[CHUNK_ENTRIES];
    int columns[CHUNK_ENTRIES];

    __device__ __forceinline__ entry<T> get(int e) const
    {
        return {values[e], columns[e]};
    }

    __device__ __forceinline__ void set(int e, entry<T> given)
    {
        values[e] = given.value;
        columns[e] = given.column;
    }
};

/* In one load, since those compete with the loads of X. */
template <> struct chunk_entries<float> {
    int2 pairs[CHUNK_ENTRIES];

    __device__ __forceinline__ entry<float> get(int e) const
    {
        const int2 pair = pairs[e];
        return {__int_as_float(pair.x), pair.y};
    }

    __device__ __forceinline__ void set(int e, entry<float> given)
    {
        pairs[e] = make_int2(__float_as_int(given.value), given.column);
    }
};

template <typename T> struct workspace {
    chunk_entries<T> entries;
    bundle<T> sums[THREADS];
    uint16_t starts[CHUNK_ROWS + 1], long_rows[MOST_LONG_ROWS];
    int long_count;
};

/* The lane's bundle of each row of X. */
template <typename T> struct dense_rows {
    const bundle<T> *first;
    unsigned down;
};

template <typename T>
__device__ __forceinline__ bundle<T> sum_of_entries(const chunk_entries<T> &entries, dense_rows<T> X, int first,
                                                    int end, int step)
{
    bundle<T> sum{};
    for (int e = first; e < end; e += AT_ONCE * step) {
        T values[AT_ONCE];
        bundle<T> x[AT_ONCE];
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++) {
            if (e + k * step < end) {
                const entry<T> next = entries.get(e + k * step);
                values[k] = next.value;
                x[k] = load_cached(X.first + static_cast<uint64_t>(static_cast<unsigned>(next.column)) * X.down);
            }
        }
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++)
            if (e + k * step < end)
                for (int i = 0; i < bundle<T>::LENGTH; i++)
                    sum.at[i] = plus_product(sum.at[i], values[k], x[k].at[i]);
    }
    return sum;
}

template <typename T> __device__ __forceinline__ bundle<T> *bundle_at(const dense_array &A, int64_t row, int64_t col)
{
    return reinterpret_cast<bundle<T> *>(static_cast<T *>(A.data) + row * A.down + col);
}

template <typename T>
__device__ __forceinline__ void deliver(const sparse_product &p, chunk c, int row, int64_t col, bundle<T> sum)
{
    if (is_piece(c)) {
        *bundle_at<T>(p.partial_sums, -c.rows, col) = sum;
        return;
    }
    for (T &element : sum.at)
        element = product(scalar_as<T>(p.alpha), element);
    if (p.adds) {
        const bundle<T> y = load_once(bundle_at<T>(p.Y, c.row + row, col));
        for (int i = 0; i < bundle<T>::LENGTH; i++)
            sum.at[i] = plus_product(sum.at[i], scalar_as<T>(p.beta), y.at[i]);
    }
    store_once(bundle_at<T>(p.Z, c.row + row, col), sum);
}

/* Only the first group gets it. */
template <typename T> __device__ __forceinline__ bundle<T> sum_over_groups(bundle<T> sum, int lanes, bundle<T> *sums)
{
    for (int distance = WARP / 2; distance >= lanes; distance /= 2)
        for (T &element : sum.at)
            element = sum_of(element, from_partner(element, distance));
    __syncthreads();
    sums[own_thread()] = sum;
    __syncthreads();
    for (int warp = 1; own_thread() < lanes && warp < WARPS; warp++)
        for (int i = 0; i < bundle<T>::LENGTH; i++)
            sum.at[i] = sum_of(sum.at[i], sums[warp * WARP + own_thread()].at[i]);
    return sum;
}

/* Returns its rows. The long ones are listed in any order, which changes no sum. */
template <typename T> __device__ __forceinline__ int load_chunk(const sparse_product &p, chunk c, workspace<T> &w)
{
    entry<T> own[ENTRIES_OF_A_THREAD];
#pragma unroll
    for (int k = 0; k < ENTRIES_OF_A_THREAD; k++) {
        const int e = k * THREADS + own_thread();
        own[k] = e < c.entries ? entry<T>{load_once(static_cast<const T *>(p.S.values.data) + c.entry + e),
                                          load_once(p.S.columns + c.entry + e)}
                               : entry<T>{};
    }
    const int rows = load_starts(p.S, c, w.starts);
#pragma unroll
    for (int k = 0; k < ENTRIES_OF_A_THREAD; k++)
        w.entries.set(k * THREADS + own_thread(), own[k]);
    if (own_thread() == 0)
        w.long_count = 0;
    __syncthreads();
    for (int row = own_thread(); row < rows; row += THREADS)
        if (w.starts[row + 1] - w.starts[row] > LONGEST_OWN_ROW)
            w.long_rows[atomicAdd(&w.long_count, 1)] = static_cast<uint16_t>(row);
    __syncthreads();
    return rows;
}

template <typename T>
__global__ void __launch_bounds__(THREADS, sizeof(T) == 4   ? 5
                                           : sizeof(T) == 8 ? 4
                                                            : 3)
    multiply_matrix(const sparse_product p, int lanes, unsigned abreast)
{
    __shared__ workspace<T> w;
    const chunk c = p.S.chunks[blockIdx.x / abreast];
    const int rows = load_chunk(p, c, w), groups = THREADS / lanes, group = own_thread() / lanes;
    const int64_t width = static_cast<int64_t>(lanes) * bundle<T>::LENGTH;
    for (int64_t first = (blockIdx.y * abreast + blockIdx.x % abreast) * width; first < p.cols;
         first += width * gridDim.y * abreast) {
        const int64_t col = first + static_cast<int64_t>(own_thread() % lanes) * bundle<T>::LENGTH;
        const bool has_columns = col < p.cols;
        const dense_rows<T> X = {bundle_at<T>(p.X, 0, col), static_cast<unsigned>(p.X.down / bundle<T>::LENGTH)};
        for (int k = 0; k < w.long_count; k++) {
            const int row = w.long_rows[k];
            const bundle<T> own =
                sum_of_entries<T>(w.entries, X, w.starts[row] + group, has_columns ? w.starts[row + 1] : 0, groups);
            const bundle<T> sum = sum_over_groups(own, lanes, w.sums);
            if (group == 0 && has_columns)
                deliver(p, c, row, col, sum);
        }
        for (int row = group; has_columns && row < rows; row += groups) {
            const int start = w.starts[row], end = w.starts[row + 1];
            if (end - start <= LONGEST_OWN_ROW)
                deliver(p, c, row, col, sum_of_entries<T>(w.entries, X, start, end, 1));
        }
    }
}
} // namespace

/* Short rows make a chunk of many. In narrow panels side by side, the blocks that run at once span fewer rows of X,
 * which then stay in the cache. */
void launch_matrix_product(const sparse_product *p, void *stream)
{
    const table_sizes sizes = p->S.sizes;
    const int most_lanes = sizes.usual_entries < SHORT_ROW ? LANES_OF_A_LINE : WARP;
    by_type(p->Z.type, [&](auto element) {
        using T = decltype(element);
        const int64_t bundles = divide_up(p->cols, bundle<T>::LENGTH);
        int lanes = 1;
        while (lanes < most_lanes && lanes < bundles)
            lanes *= 2;
        const int64_t panels = divide_up(bundles, lanes), abreast = min64(panels, WARP / lanes);
        multiply_matrix<T><<<grid_of(sizes.chunks * abreast, divide_up(panels, abreast)), THREADS, 0,
                             static_cast<cudaStream_t>(stream)>>>(*p, lanes, static_cast<unsigned>(abreast));
    });
}

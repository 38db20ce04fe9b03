/* A block takes a chunk, and a group of lanes a run of its entries, with a bundle of their dense rows for each lane.
 * Neighbouring groups take neighbouring runs, so they find each other's rows in the cache. */
#include "codelets/sparse/kernels.cuh"

namespace
{
template <typename T> using sum_type = cuda::std::conditional_t<sizeof(T) == 2, float, T>;

template <typename T> struct widened_bundle {
    sum_type<T> at[bundle<T>::LENGTH];
};

template <typename T> __device__ __forceinline__ widened_bundle<T> widen(bundle<T> narrow)
{
    widened_bundle<T> wide;
    if constexpr (cuda::std::is_same_v<T, __nv_bfloat16>) {
        unsigned words[bundle<T>::LENGTH / 2];
        memcpy(words, &narrow, sizeof words);
        for (int i = 0; i < bundle<T>::LENGTH; i++)
            wide.at[i] = __uint_as_float(i % 2 ? words[i / 2] & 0xffff0000U : words[i / 2] << 16);
    } else {
        for (int i = 0; i < bundle<T>::LENGTH; i++)
            wide.at[i] = static_cast<sum_type<T>>(narrow.at[i]);
    }
    return wide;
}

struct workspace {
    alignas(16) int columns[CHUNK_ENTRIES];
    alignas(16) uint16_t rows[CHUNK_ENTRIES];
    uint16_t starts[CHUNK_ROWS + 1];
};

/* Past the chunk's end, its last entry is repeated. */
__device__ __forceinline__ void load_chunk(const sparse_block &S, chunk c, workspace &w)
{
    int own[ENTRIES_OF_A_THREAD];
#pragma unroll
    for (int k = 0; k < ENTRIES_OF_A_THREAD; k++)
        own[k] = load_once(S.columns + c.entry + min(k * THREADS + own_thread(), c.entries - 1));
    const int rows = load_starts(S, c, w.starts);
#pragma unroll
    for (int k = 0; k < ENTRIES_OF_A_THREAD; k++)
        w.columns[k * THREADS + own_thread()] = own[k];
    __syncthreads();
    bundle<uint16_t> of_entries;
    static_assert(bundle<uint16_t>::LENGTH == ENTRIES_OF_A_THREAD);
    int row = 0;
#pragma unroll
    for (int k = 0; k < ENTRIES_OF_A_THREAD; k++) {
        const int e = min(own_thread() * ENTRIES_OF_A_THREAD + k, c.entries - 1);
        row += w.starts[row + 1] <= e;
        for (int last = w.starts[row + 1] <= e ? rows - 1 : row; row < last;) {
            const int middle = (row + last + 1) / 2;
            if (w.starts[middle] <= e)
                row = middle;
            else
                last = middle - 1;
        }
        of_entries.at[k] = static_cast<uint16_t>(row);
    }
    reinterpret_cast<bundle<uint16_t> *>(w.rows)[own_thread()] = of_entries;
    __syncthreads();
}

/* Each step halves the sums that a lane holds, until it has one. Returns the number of the first that it is left with.
 */
template <int DISTANCE, int COUNT, typename S, int RUN> __device__ __forceinline__ int share_out_sums(S (&sums)[RUN])
{
    if constexpr (DISTANCE == 0) {
        return 0;
    } else if constexpr (COUNT == 1) {
        sums[0] = sum_over_lanes(sums[0], 2 * DISTANCE);
        return 0;
    } else {
        const bool keeps_upper = own_thread() & DISTANCE;
#pragma unroll
        for (int k = 0; k < COUNT / 2; k++) {
            const S kept = keeps_upper ? sums[k + COUNT / 2] : sums[k];
            const S given = keeps_upper ? sums[k] : sums[k + COUNT / 2];
            sums[k] = sum_of(kept, from_partner(given, DISTANCE));
        }
        return (keeps_upper ? COUNT / 2 : 0) + share_out_sums<DISTANCE / 2, COUNT / 2>(sums);
    }
}

template <typename Stored, typename S>
__device__ __forceinline__ void update_value(const sampled_product &p, int64_t at, S sum)
{
    Stored *value = static_cast<Stored *>(p.S.values.data) + at;
    sum = product(scalar_as<S>(p.alpha), sum);
    if (p.adds)
        sum = plus_product(sum, scalar_as<S>(p.beta), static_cast<S>(*value));
    store_once(value, static_cast<Stored>(sum));
}

template <typename T> struct dense_rows {
    const bundle<T> *first;
    unsigned down;

    __device__ __forceinline__ dense_rows(const dense_array &A, int64_t index, int64_t row)
        : first(reinterpret_cast<const bundle<T> *>(static_cast<const T *>(A.data) + index * A.stride + row * A.down)),
          down(static_cast<unsigned>(A.down / bundle<T>::LENGTH))
    {
    }

    __device__ __forceinline__ bundle<T> at(unsigned row, int across) const
    {
        return load_cached(first + across + static_cast<uint64_t>(row) * down);
    }
};

template <typename T, int RUN> struct alignas(RUN * sizeof(T) < 16 ? RUN * sizeof(T) : 16) run_of {
    T at[RUN];
};

/* A run seldom has more than two rows, whose bundles of A are loaded with those of B. */
template <typename T, int RUN>
__device__ __forceinline__ void add_products(dense_rows<T> A, dense_rows<T> B, const workspace &w, int first,
                                             int across, sum_type<T> (&sums)[RUN])
{
    const auto columns = *reinterpret_cast<const run_of<int, RUN> *>(w.columns + first);
    const auto rows = *reinterpret_cast<const run_of<uint16_t, RUN> *>(w.rows + first);
    bundle<T> of_B[RUN], of_first = A.at(rows.at[0], across), of_last = of_first;
    if (rows.at[RUN - 1] != rows.at[0])
        of_last = A.at(rows.at[RUN - 1], across);
#pragma unroll
    for (int k = 0; k < RUN; k++)
        of_B[k] = B.at(static_cast<unsigned>(columns.at[k]), across);
    widened_bundle<T> a = widen(of_first);
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        if (k > 0 && rows.at[k] != rows.at[k - 1])
            a = widen(rows.at[k] == rows.at[RUN - 1] ? of_last : A.at(rows.at[k], across));
        const widened_bundle<T> b = widen(of_B[k]);
        for (int i = 0; i < bundle<T>::LENGTH; i++)
            sums[k] = plus_product(sums[k], a.at[i], b.at[i]);
    }
}

template <typename T, int LANES, int RUN, int BLOCKS>
__global__ void __launch_bounds__(THREADS, BLOCKS) sample(const sampled_product p, int bundles)
{
    constexpr int KEPT = RUN > LANES ? RUN / LANES : 1, COPIES = LANES > RUN ? LANES / RUN : 1;
    __shared__ workspace w;
    const chunk c = p.S.chunks[blockIdx.x];
    if (c.entries == 0)
        return;
    load_chunk(p.S, c, w);
    for (int64_t index = blockIdx.y; index < p.members; index += gridDim.y) {
        const dense_rows<T> A(p.A, index, c.row), B(p.B, index, 0);
        for (int done = own_thread() / WARP * (WARP / LANES) * RUN; done < c.entries; done += THREADS / LANES * RUN) {
            const int first = done + own_thread() % WARP / LANES * RUN;
            sum_type<T> sums[RUN] = {};
            for (int across = own_thread() % LANES; across < bundles; across += LANES)
                add_products(A, B, w, first, across, sums);
            const int own = first + share_out_sums<LANES / 2, RUN>(sums);
#pragma unroll
            for (int k = 0; k < KEPT; k++) {
                const int64_t at = index * p.S.values.stride + c.entry + own + k;
                if (own + k >= c.entries || own_thread() % COPIES != 0)
                    continue;
                if (sizeof(T) == 2 && p.S.values.type == TG_FLOAT)
                    update_value<sum_type<T>>(p, at, sums[k]);
                else
                    update_value<T>(p, at, sums[k]);
            }
        }
    }
}

template <typename T> void launch(const sampled_product &p, cudaStream_t stream)
{
    const int bundles = static_cast<int>(divide_up(p.depth, bundle<T>::LENGTH));
    constexpr bool IS_SMALL = sizeof(T) <= sizeof(float);
    constexpr int BLOCKS = IS_SMALL ? 5 : 3;
    const auto kernel = bundles <= 4   ? sample<T, 4, 4, BLOCKS>
                        : bundles <= 8 ? sample<T, 8, 4, BLOCKS>
                                       : sample < T,
               16, IS_SMALL ? 8 : 4, 3 > ;
    kernel<<<grid_of(p.S.sizes.chunks, p.members), THREADS, 0, stream>>>(p, bundles);
}
} // namespace

void launch_sample(const sampled_product *p, void *stream)
{
    auto *const on = static_cast<cudaStream_t>(stream);
    if (p->A.type == TG_HALF)
        launch<__half>(*p, on);
    else if (p->A.type == TG_BFLOAT16)
        launch<__nv_bfloat16>(*p, on);
    else
        by_type(p->A.type, [&](auto element) { launch<decltype(element)>(*p, on); });
}

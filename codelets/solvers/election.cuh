/* Chooses a pivot among the threads of all blocks, and gives its row to each. The blocks must be resident together.
 *
 * A block's best vote and its row travel through a cluster's shared memory, or else through global memory. Two sets of
 * slots alternate, since a warp is never more than a column ahead of another. */
#ifndef CODELETS_SOLVERS_ELECTION_CUH
#define CODELETS_SOLVERS_ELECTION_CUH

#include <climits>
#include <cstdint>

constexpr int WARP = 32, WARPS = 8, VOTERS = WARP * WARPS, MOST_BLOCKS = VOTERS, LARGEST_CLUSTER = 16;
/* st.async is undefined in a cluster of one block. A block without rows abstains. */
constexpr int SMALLEST_CLUSTER = 2;
constexpr unsigned ALL_LANES = ~0U;
constexpr uint64_t NOBODY = UINT_MAX;

struct alignas(16) vote {
    uint64_t size, row;

    /* The largest size wins, and then the first row, as in LAPACK. */
    __device__ bool beats(const vote &other) const
    {
        return size > other.size || (size == other.size && row < other.row);
    }
};

__device__ inline vote abstention()
{
    return {0, NOBODY};
}

struct alignas(16) candidate {
    uint64_t row[WARP];
    vote best;
};

/* In shared memory. */
struct polling_station {
    candidate offered, finalists[2][LARGEST_CLUSTER];
    vote of_warps[2][WARPS];
    uint64_t arrivals[2];
};

__device__ inline int own_lane()
{
    return static_cast<int>(threadIdx.x) % WARP;
}

__device__ inline int own_warp()
{
    return static_cast<int>(threadIdx.x) / WARP;
}

__device__ inline unsigned largest_in_warp(unsigned value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
#endif
}

/* The upper halves of the sizes nearly always decide. */
__device__ __forceinline__ int winning_lane(vote own)
{
    const auto high = static_cast<unsigned>(own.size >> 32);
    bool leads = high == largest_in_warp(high);
    unsigned leaders = __ballot_sync(ALL_LANES, leads);
    if (leaders & (leaders - 1)) {
        const unsigned low = leads ? static_cast<unsigned>(own.size) : 0;
        leads &= low == largest_in_warp(low);
        const unsigned earliness = leads ? ~static_cast<unsigned>(own.row) : 0;
        leads &= earliness == largest_in_warp(earliness);
        leaders = __ballot_sync(ALL_LANES, leads);
    }
    return WARP - 1 - __clz(static_cast<int>(leaders));
}

/* ---- Through global memory, with no barrier or fence ---- */

/* Each half carries the column as a tag, so a reader polls for the data itself. */
struct alignas(16) message {
    uint64_t high, low;

    __device__ void send(uint64_t value, unsigned extra, unsigned tag)
    {
        const uint64_t upper = (value & ~0xffffffffULL) | (extra & ~0xffffU) | tag,
                       lower = value << 32 | extra << 16 | tag;
        asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(this), "l"(upper), "l"(lower) : "memory");
    }
    __device__ message await(unsigned tag) const
    {
        message copy;
        do {
            asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                         : "=l"(copy.high), "=l"(copy.low)
                         : "l"(this)
                         : "memory");
        } while (((static_cast<unsigned>(copy.high) ^ tag) | (static_cast<unsigned>(copy.low) ^ tag)) & 0xffff);
        return copy;
    }
    __device__ uint64_t value() const
    {
        return (high & ~0xffffffffULL) | low >> 32;
    }
    __device__ unsigned extra() const
    {
        return (static_cast<unsigned>(high) & ~0xffffU) | static_cast<unsigned>(low) >> 16;
    }
};

/* Zeroed once for a panel, whose columns are few enough for the tags. */
struct ballot_box {
    message votes[2][MOST_BLOCKS], rows[2][MOST_BLOCKS][WARP];
};

struct by_post {
    polling_station &station;
    ballot_box *box;

    __device__ void open() const
    {
    }
    __device__ void close() const
    {
    }
    __device__ void announce(int column, vote best) const
    {
        box->votes[column & 1][blockIdx.x].send(best.size, static_cast<unsigned>(best.row),
                                                static_cast<unsigned>(column) + 1);
    }
    __device__ void send_offer(int column) const
    {
        box->rows[column & 1][blockIdx.x][own_lane()].send(station.offered.row[own_lane()], 0,
                                                           static_cast<unsigned>(column) + 1);
    }
    /* A thread reads one block's vote, and a warp the row of the best of those. Returns the number of finalists. */
    __device__ int gather(int column) const
    {
        const int turn = column & 1, finalists = (static_cast<int>(gridDim.x) + WARP - 1) / WARP;
        const unsigned tag = static_cast<unsigned>(column) + 1;
        if (own_warp() < finalists) {
            const unsigned block = min(threadIdx.x, gridDim.x - 1);
            const message read = box->votes[turn][block].await(tag);
            const vote cast = threadIdx.x < gridDim.x ? vote{read.value(), read.extra()} : abstention();
            const int lane = winning_lane(cast);
            candidate &finalist = station.finalists[turn][own_warp()];
            if (own_lane() == lane)
                finalist.best = cast;
            finalist.row[own_lane()] =
                box->rows[turn][__shfl_sync(ALL_LANES, block, lane)][own_lane()].await(tag).value();
        }
        __syncthreads();
        return finalists;
    }
};

/* ---- Within a cluster, from compute capability 9.0 ---- */

struct in_cluster {
    polling_station &station;
    ballot_box *unused;
    unsigned phases = 0;

#if __CUDA_ARCH__ >= 900
    __device__ static unsigned address_of(const void *shared)
    {
        return static_cast<unsigned>(__cvta_generic_to_shared(shared));
    }
    __device__ static unsigned address_in(unsigned block, const void *shared)
    {
        unsigned address;
        asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(address_of(shared)), "r"(block));
        return address;
    }
    __device__ void deliver(unsigned block, int column, const void *place, uint64_t first, uint64_t second) const
    {
        asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b64 [%0], {%1, %2}, [%3];" ::"r"(
                         address_in(block, place)),
                     "l"(first), "l"(second), "r"(address_in(block, &station.arrivals[column & 1]))
                     : "memory");
    }

    __device__ void open() const
    {
        if (threadIdx.x < 2)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address_of(&station.arrivals[threadIdx.x]))
                         : "memory");
        asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::
                         : "memory");
    }
    __device__ void announce(int /*column*/, vote best) const
    {
        station.offered.best = best;
    }
    /* Each half of the warp serves every other block. */
    __device__ void send_offer(int column) const
    {
        const auto lane = static_cast<unsigned>(own_lane());
        const unsigned word = lane % (WARP / 2) * 2;
        const candidate &place = station.finalists[column & 1][blockIdx.x];
        const uint64_t first = station.offered.row[word], second = station.offered.row[word + 1];
        const vote best = station.offered.best;
#pragma unroll
        for (unsigned pair = 0; pair < LARGEST_CLUSTER; pair += 2)
            if (const unsigned block = pair + lane / (WARP / 2); block < gridDim.x)
                deliver(block, column, &place.row[word], first, second);
        if (lane < gridDim.x)
            deliver(lane, column, &place.best, best.size, best.row);
    }
    __device__ int gather(int column)
    {
        const unsigned turn = column & 1, barrier = address_of(&station.arrivals[turn]);
        if (threadIdx.x == 0)
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                         "r"(gridDim.x * unsigned{sizeof(candidate)})
                         : "memory");
        for (unsigned has_arrived = 0; !has_arrived;)
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                         : "=r"(has_arrived)
                         : "r"(barrier), "r"(phases >> turn & 1)
                         : "memory");
        phases ^= 1U << turn;
        return static_cast<int>(gridDim.x);
    }
    /* A block must outlive what it has sent. */
    __device__ void close() const
    {
        asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    }
#endif
};

/* Called by every thread. The one whose vote wins in its block has offer(void *) write its row, of which the first
 * `bytes` count and the rest become zeros. The winner lasts until the next call. */
template <typename Way, typename Offer>
__device__ __forceinline__ const candidate &elect(Way &way, int column, vote own, int bytes, Offer offer)
{
    polling_station &station = way.station;
    const int lane = own_lane();
    const bool leads_warp = lane == winning_lane(own);
    vote *of_warps = station.of_warps[column & 1];
    if (leads_warp)
        of_warps[own_warp()] = own;
    __syncthreads();
    /* Where all abstain, the last lane wins, and so the last warp. */
    if (own_warp() == winning_lane(lane < WARPS ? of_warps[lane] : abstention()) % WARPS) {
        if (leads_warp) {
            way.announce(column, own);
            if (own.row != NOBODY)
                offer(station.offered.row);
        }
        __syncwarp();
        auto *halves = reinterpret_cast<unsigned *>(station.offered.row);
        for (int half = lane; half < 2 * WARP; half += WARP)
            if (half * 4 >= bytes)
                halves[half] = 0;
        __syncwarp();
        way.send_offer(column);
    }
    const int count = way.gather(column);
    const candidate *finalists = station.finalists[column & 1];
    return finalists[winning_lane(lane < count ? finalists[lane].best : abstention())];
}

#endif

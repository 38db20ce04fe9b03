/* Chooses a pivot among the threads of a whole grid of blocks, and gives its row to all of them.
 *
 * The blocks must be resident together. They talk through global memory with no barrier or fence: every 8 bytes of a
 * message carry its column as a tag, so a reader polls for the data itself. Two sets of slots alternate, since a block
 * is never more than a column ahead of another. */
#ifndef CODELETS_SOLVERS_ELECTION_CUH
#define CODELETS_SOLVERS_ELECTION_CUH

#include <climits>
#include <cstdint>

constexpr int WARP = 32, WARPS = 8, VOTERS = WARP * WARPS, MOST_BLOCKS = 5 * WARP;
/* A few blocks fetch every block's row along with the votes, which saves a second trip. */
constexpr int COUNTING_WARP = WARPS - 1, EAGER_ROWS_A_WARP = 5, MOST_EAGER_BLOCKS = EAGER_ROWS_A_WARP * COUNTING_WARP;
constexpr unsigned ALL_LANES = ~0U;

/* The largest size wins, and then the first row, as in LAPACK. */
struct vote {
    uint64_t size;
    unsigned row;

    __device__ bool beats(const vote &other) const
    {
        return size > other.size || (size == other.size && row < other.row);
    }
};

constexpr unsigned NOBODY = UINT_MAX;

__device__ inline vote abstention()
{
    return {0, NOBODY};
}

struct alignas(16) message {
    uint64_t halves[2];

    __device__ void send(uint64_t value, unsigned extra, unsigned tag)
    {
        const uint64_t high = (value & ~0xffffffffULL) | (extra & ~0xffffU) | tag;
        const uint64_t low = value << 32 | extra << 16 | tag;
        asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(this), "l"(high), "l"(low) : "memory");
    }
    __device__ message fetch() const
    {
        message copy;
        asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                     : "=l"(copy.halves[0]), "=l"(copy.halves[1])
                     : "l"(this)
                     : "memory");
        return copy;
    }
    __device__ bool has(unsigned tag) const
    {
        return (halves[0] & 0xffff) == tag && (halves[1] & 0xffff) == tag;
    }
    __device__ uint64_t value() const
    {
        return (halves[0] & ~0xffffffffULL) | halves[1] >> 32;
    }
    __device__ unsigned extra() const
    {
        return (static_cast<unsigned>(halves[0]) & ~0xffffU) | static_cast<unsigned>(halves[1]) >> 16;
    }
};

/* Zeroed once for a panel, whose columns are few enough for the tags. */
struct ballot_box {
    message votes[2][MOST_BLOCKS], rows[2][MOST_BLOCKS][WARP];
};

/* In shared memory. A row is at most a word for each lane. */
struct alignas(16) polling_station {
    uint64_t offered[WARP], rows[MOST_EAGER_BLOCKS][WARP];
    vote of_warps[WARPS], winner;
    int winning_row, x_eager;
};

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

__device__ inline vote best_in_warp(vote own)
{
    const auto own_high = static_cast<unsigned>(own.size >> 32);
    const unsigned high = largest_in_warp(own_high);
    const uint64_t size =
        uint64_t{high} << 32 | largest_in_warp(own_high == high ? static_cast<unsigned>(own.size) : 0);
    return {size, ~largest_in_warp(own.size == size ? ~own.row : 0)};
}

template <int COUNT>
__device__ __forceinline__ void await(message (&copies)[COUNT], const message *first, int step, int wanted,
                                      unsigned tag)
{
    for (bool is_complete = false; !is_complete;) {
        is_complete = true;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            if (i < wanted)
                copies[i] = first[i * step].fetch();
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            is_complete &= i >= wanted || copies[i].has(tag);
    }
}

/* By a whole warp. Returns the winner's block. */
__device__ __forceinline__ int count_votes(polling_station &station, const message *votes, int blocks, unsigned tag)
{
    constexpr int COUNT = MOST_BLOCKS / WARP;
    const int lane = static_cast<int>(threadIdx.x) % WARP, wanted = (blocks - lane + WARP - 1) / WARP;
    message copies[COUNT];
    await(copies, votes + lane, WARP, wanted, tag);
    vote best = abstention();
    int block = 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        const vote cast = {copies[i].value(), copies[i].extra()};
        if (i < wanted && cast.beats(best)) {
            best = cast;
            block = lane + i * WARP;
        }
    }
    const vote winner = best_in_warp(best);
    if (lane == 0)
        station.winner = winner;
    return static_cast<int>(largest_in_warp(best.row == winner.row ? static_cast<unsigned>(block) : 0));
}

/* The last warp counts the votes, and each of the others fetches some of the rows. */
__device__ __forceinline__ void exchange(polling_station &station, const message *votes, const message (*rows)[WARP],
                                         unsigned tag)
{
    const int lane = static_cast<int>(threadIdx.x) % WARP, warp = static_cast<int>(threadIdx.x) / WARP;
    const int blocks = static_cast<int>(gridDim.x);
    const bool is_eager = blocks <= station.x_eager;
    if (warp == COUNTING_WARP) {
        const int block = count_votes(station, votes, blocks, tag);
        message copy[1];
        if (!is_eager) {
            await(copy, &rows[block][lane], 0, 1, tag);
            station.rows[0][lane] = copy[0].value();
        }
        if (lane == 0)
            station.winning_row = is_eager ? block : 0;
    } else if (is_eager) {
        message copies[EAGER_ROWS_A_WARP];
        const int wanted = (blocks - warp + COUNTING_WARP - 1) / COUNTING_WARP;
        await(copies, &rows[warp][lane], COUNTING_WARP * WARP, wanted, tag);
#pragma unroll
        for (int i = 0; i < EAGER_ROWS_A_WARP; i++)
            if (i < wanted)
                station.rows[warp + i * COUNTING_WARP][lane] = copies[i].value();
    }
}

/* Called by every thread. The one whose vote wins in its block has offer(T *) write its row, of which the first `bytes`
 * count and the rest become zeros. Returns the row of the overall winner, whose vote is in the station. */
template <typename T, typename Offer>
__device__ __forceinline__ const T *elect(polling_station &station, ballot_box *box, int column, vote own, int bytes,
                                          Offer offer)
{
    const int lane = static_cast<int>(threadIdx.x) % WARP, warp = static_cast<int>(threadIdx.x) / WARP;
    const unsigned tag = static_cast<unsigned>(column) + 1;
    const vote of_warp = best_in_warp(own);
    if (lane == 0)
        station.of_warps[warp] = of_warp;
    __syncthreads();

    const vote of_block = best_in_warp(station.of_warps[lane % WARPS]);
    const bool is_alone = gridDim.x == 1, has_candidate = of_block.row != NOBODY;
    if (threadIdx.x == VOTERS - 1 && !is_alone)
        box->votes[column % 2][blockIdx.x].send(of_block.size, of_block.row, tag);
    if (has_candidate ? of_warp.row == of_block.row : warp == 0) {
        if (has_candidate && own.row == of_block.row)
            offer(reinterpret_cast<T *>(station.offered));
        __syncwarp();
        const int bytes_here = bytes - lane * 8;
        const uint64_t word = station.offered[lane] & (bytes_here >= 8 ? ~0ULL : bytes_here > 0 ? 0xffffffffULL : 0);
        if (is_alone) {
            station.rows[0][lane] = word;
            station.winner = of_block;
            station.winning_row = 0;
        } else {
            box->rows[column % 2][blockIdx.x][lane].send(word, 0, tag);
        }
    }
    if (!is_alone)
        exchange(station, box->votes[column % 2], box->rows[column % 2], tag);
    __syncthreads();
    return reinterpret_cast<const T *>(station.rows[station.winning_row]);
}

#endif

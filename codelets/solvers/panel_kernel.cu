/* A leaf of a panel in two kernels. The first holds its columns in registers and factors them. The second makes its
 * swaps in the panel's other columns, and solves for some rows of U on the way. */
#include "codelets/solvers/arithmetic.cuh"
#include "codelets/solvers/election.cuh"
#include "codelets/solvers/panel.h"

#include <cstdlib>

namespace
{
struct mailbox {
    ballot_box ballots;
    int first_zero, is_not_finite;
};

/* Rows and columns count from the leaf's corner. */
template <typename T> struct leaf {
    T *corner;
    int64_t ld;
    int rows, cols;
    int first; /* in the panel */
    int32_t *pivots;
    int first_pivot; /* which names row 0 */
    mailbox *mail;
    int x_eager;

    __device__ T &at(int64_t row, int col) const
    {
        return corner[col * ld + row];
    }
    /* The order of the bits is that of the sizes, with NaN last. */
    __device__ vote vote_for(T value, int row, int col) const
    {
        if (row < col || (!pivots && row != col))
            return abstention();
        return {static_cast<uint64_t>(__double_as_longlong(size_of(value))), static_cast<unsigned>(row)};
    }
    __device__ void note_pivot(int col, int row, bool is_zero) const
    {
        if (blockIdx.x > 0 || threadIdx.x > 0)
            return;
        if (pivots)
            pivots[col] = first_pivot + row;
        if (is_zero && mail->first_zero == 0)
            mail->first_zero = first + col + 1;
    }
};

constexpr int NO_ROW = -1;

/* A row stays with its thread, which only notes the place that the swaps give it. At each column its elements rotate by
 * one, so that the loop stays rolled; the pivot's row has zeros where finished elements pass by. */
template <typename T, int ROWS, int WIDTH>
__global__ void __launch_bounds__(VOTERS, 1) factor_in_registers(const leaf<T> p)
{
    __shared__ polling_station station;
    station.x_eager = p.x_eager;
    T a[ROWS][WIDTH];
    int place[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        const int row = static_cast<int>((blockIdx.x * ROWS + static_cast<unsigned>(r)) * VOTERS + threadIdx.x);
        place[r] = row < p.rows ? row : NO_ROW;
#pragma unroll
        for (int c = 0; c < WIDTH; c++)
            a[r][c] = place[r] != NO_ROW && c < p.cols ? p.at(row, c) : T{};
    }
#pragma unroll 1
    for (int col = 0; col < p.cols; col++) {
        vote own = abstention();
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            if (const vote other = p.vote_for(a[r][0], place[r], col); other.beats(own))
                own = other;
        const T *u = elect<T>(station, &p.mail->ballots, p.first + col, own,
                              (WIDTH - col) * static_cast<int>(sizeof(T)), [&](T *to) {
#pragma unroll
                                  for (int r = 0; r < ROWS; r++)
                                      if (place[r] == static_cast<int>(own.row))
#pragma unroll
                                          for (int c = 0; c < WIDTH; c++)
                                              to[c] = a[r][c];
                              });
        const int winner = static_cast<int>(station.winner.row);
        const bool is_zero = station.winner.size == 0;
        p.note_pivot(col, winner, is_zero);
        T finished[ROWS], factor[ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            place[r] = place[r] == winner ? col : place[r] == col ? winner : place[r];
            finished[r] = place[r] > col && !is_zero ? quotient(a[r][0], u[0]) : a[r][0];
            factor[r] = place[r] > col ? finished[r] : T{};
        }
#pragma unroll
        for (int c = 1; c < WIDTH; c++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                a[r][c - 1] = minus_product(a[r][c], factor[r], u[c]);
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            a[r][WIDTH - 1] = finished[r];
    }
    bool all_finite = true;
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
#pragma unroll
        for (int c = 0; c < WIDTH; c++) {
            const int col = c - (WIDTH - p.cols);
            if (place[r] != NO_ROW && col >= 0) {
                p.at(place[r], col) = a[r][c];
                all_finite &= is_finite(a[r][c]);
            }
        }
    }
    if (!all_finite)
        p.mail->is_not_finite = 1;
}

/* For more rows than the registers hold. The thread that has row 0 also takes the pivot's. */
template <typename T> __global__ void __launch_bounds__(VOTERS, 1) factor_one_column(const leaf<T> p)
{
    __shared__ polling_station station;
    station.x_eager = p.x_eager;
    const int64_t first = blockIdx.x * VOTERS + threadIdx.x, step = gridDim.x * VOTERS;
    vote own = abstention();
#pragma unroll 8
    for (int64_t row = first; row < p.rows; row += step)
        if (const vote other = p.vote_for(p.at(row, 0), static_cast<int>(row), 0); other.beats(own))
            own = other;
    const T pivot =
        *elect<T>(station, &p.mail->ballots, p.first, own, sizeof(T), [&](T *to) { *to = p.at(own.row, 0); });
    const int winner = static_cast<int>(station.winner.row);
    const bool is_zero = station.winner.size == 0;
    p.note_pivot(0, winner, is_zero);
    bool all_finite = is_finite(pivot);
#pragma unroll 4
    for (int64_t row = first; row < p.rows; row += step) {
        if (row == winner)
            continue;
        const T value = is_zero ? p.at(row, 0) : quotient(p.at(row, 0), pivot);
        p.at(row == 0 ? winner : row, 0) = value;
        all_finite &= is_finite(value);
    }
    if (first == 0)
        p.at(0, 0) = pivot;
    if (!all_finite)
        p.mail->is_not_finite = 1;
}

constexpr int SWAP_WARPS = 8;

/* A warp takes a column. Each lane has a row of the leaf's top, and the row that this was swapped with. */
template <typename T> __global__ void swap_and_solve(const leaf<T> p, int other_cols, int solved_cols, int *info)
{
    __shared__ T L[WARP][WARP];
    const int lane = static_cast<int>(threadIdx.x) % WARP, warp = static_cast<int>(threadIdx.x) / WARP;
    const int first_index = static_cast<int>(blockIdx.x) * SWAP_WARPS, index = first_index + warp;
    if (index == 0 && lane == 0 && (p.mail->is_not_finite || p.mail->first_zero))
        *info = p.mail->is_not_finite ? INFO_NOT_FINITE : p.mail->first_zero;
    const bool has_row = lane < p.cols;
    const int partner = has_row && p.pivots ? p.pivots[lane] - p.first_pivot : lane;
    if (first_index < solved_cols)
        for (int c = warp; c < p.cols; c += SWAP_WARPS)
            L[c][lane] = has_row ? p.at(lane, c) : T{};
    int source = lane, source_of_partner = partner;
    for (int i = p.cols - 1; i >= 0; i--) {
        const int other = from_lane(partner, i);
        source = source == i ? other : source == other ? i : source;
        source_of_partner = source_of_partner == i ? other : source_of_partner == other ? i : source_of_partner;
    }
    /* The columns to the right come first, and then those to the left. */
    const int right_cols = other_cols - p.first, col = index < right_cols ? p.cols + index : right_cols - 1 - index;
    const bool takes_part = has_row && index < other_cols, reaches_below = takes_part && partner >= p.cols;
    T top = takes_part ? p.at(source, col) : T{};
    const T below = reaches_below ? p.at(source_of_partner, col) : T{};
    __syncthreads();
    if (reaches_below)
        p.at(partner, col) = below;
    if (index < solved_cols) {
        for (int c = 0; c < p.cols - 1; c++) {
            const T solved = from_lane(top, c);
            if (lane > c)
                top = minus_product(top, L[c][lane], solved);
        }
    }
    if (takes_part)
        p.at(lane, col) = top;
}

int resident_blocks()
{
    int device = 0, multiprocessors = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    return min(multiprocessors, MOST_BLOCKS);
}

template <typename T> struct variant {
    void (*kernel)(leaf<T>);
    int width, blocks;
};

/* The taller the leaf, the narrower. */
template <typename T> variant<T> variant_for(int rows)
{
    constexpr int WIDE = sizeof(T) > 8 ? 16 : 32;
    const int most = resident_blocks();
    const auto blocks = [rows](int rows_a_thread) { return static_cast<int>(divide_up(rows, rows_a_thread * VOTERS)); };
    if (getenv("X_ONE") && blocks(1) <= atoi(getenv("X_ONE")))
        return {factor_in_registers<T, 1, WIDE>, WIDE, blocks(1)};
    if (getenv("X_FOUR") && blocks(2) > atoi(getenv("X_FOUR")) && blocks(4) <= most)
        return {factor_in_registers<T, 4, WIDE / 2>, WIDE / 2, blocks(4)};
    if (blocks(2) <= most)
        return {factor_in_registers<T, 2, WIDE>, WIDE, blocks(2)};
    if (blocks(8) <= most)
        return {factor_in_registers<T, 8, WIDE / 4>, WIDE / 4, blocks(8)};
    return {factor_one_column<T>, 1, most};
}

template <typename T> void launch(const panel *p, int first, int count, int end)
{
    const operand *A = p->blocks;
    leaf<T> part = {static_cast<T *>(A->data) + int64_t{first} * A->ld + first,
                    A->ld,
                    p->rows - first,
                    count,
                    first,
                    p->pivots ? p->pivots + first : nullptr,
                    p->first_row + first + 1,
                    static_cast<mailbox *>(p->mailbox),
                    getenv("X_EAGER") ? atoi(getenv("X_EAGER")) : MOST_EAGER_BLOCKS};
    const auto stream = static_cast<cudaStream_t>(p->j->stream);
    const variant<T> chosen = variant_for<T>(part.rows);
    void *arguments[] = {&part};
    if (getenv("X_PLAIN") || chosen.blocks == 1)
        chosen.kernel<<<static_cast<unsigned>(chosen.blocks), VOTERS, 0, stream>>>(part);
    else
        cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(chosen.kernel), static_cast<unsigned>(chosen.blocks),
                                    VOTERS, arguments, 0, stream);
    const int other_cols = p->cols - count;
    swap_and_solve<<<static_cast<unsigned>(other_cols / SWAP_WARPS + 1), SWAP_WARPS * WARP, 0, stream>>>(
        part, other_cols, end - first - count, p->j->info);
}

template <typename Visit> auto by_type(tg_type type, Visit visit)
{
    return type == TG_FLOAT           ? visit(float{})
           : type == TG_DOUBLE        ? visit(double{})
           : type == TG_COMPLEX_FLOAT ? visit(complex_of<float>{})
                                      : visit(complex_of<double>{});
}
} // namespace

bool open_mailbox(panel *p)
{
    p->mailbox = job_scratch(p->j, sizeof(mailbox));
    if (p->mailbox)
        cudaMemsetAsync(p->mailbox, 0, sizeof(mailbox), static_cast<cudaStream_t>(p->j->stream));
    return p->mailbox != nullptr;
}

int widest_gpu_leaf(const panel *p, int first)
{
    return by_type(p->blocks->type,
                   [&](auto element) { return variant_for<decltype(element)>(p->rows - first).width; });
}

void launch_leaf(const panel *p, int first, int count, int end)
{
    by_type(p->blocks->type, [&](auto element) { launch<decltype(element)>(p, first, count, end); });
}

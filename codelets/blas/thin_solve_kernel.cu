/* Substitution for one column at a time, over a table of tiles.
 *
 * Each tile is cut into squares of up to 32, which are counted in the order of the solve, so an upper triangle is a
 * lower one seen backwards. A thread block takes a few rows of squares from a counter, and four warps share each row.
 * A warp loads a square into its registers, and only then waits for the part of the solution that goes with it. A block
 * only waits for rows that were taken earlier, so any number of resident blocks makes progress. Nothing is inverted but
 * single pivots, so the result is backward stable. */
#include "codelets/blas/thin_solve.h"

#include "codelets/blas/slots.cuh"
#include "codelets/blas/thin_arithmetic.cuh"

namespace
{
constexpr int SIDE = 32, WARPS_IN_A_ROW = 4, SUMS = 8;
/* As many as the registers hold. */
template <typename T> constexpr int ROWS = sizeof(T) > sizeof(double) ? 2 : 4;
template <typename T> constexpr int THREADS = SIDE *WARPS_IN_A_ROW *ROWS<T>;
/* Blocks that are far from their turn sleep between their looks, which would otherwise hold up those of the next. */
constexpr int NANOSECONDS_FOR_A_SQUARE = 32, LONGEST_SLEEP = 4096;

template <typename T> struct problem {
    T alpha;
    T *tiles[MOST_THIN_OPERANDS];
    int lds[MOST_THIN_OPERANDS];
    int order, cols, tile_size, tiles_down, squares_in_a_tile, squares;
    /* The solve is with the stored elements. For their conjugates, B and alpha are conjugated instead. */
    bool forward, unit, transposed, conjugated, b_transposed, b_conjugated;
    T *solution;  /* slots for a whole square each, column by column */
    int *tickets; /* starts at -1 */
};
static_assert(sizeof(problem<complex_of<double>>) <= 4096);

template <typename T> struct alignas(16) exchange {
    T received[ROWS<T>][WARPS_IN_A_ROW][SIDE], sums[ROWS<T>][WARPS_IN_A_ROW][SIDE], solved[ROWS<T>][SIDE];
};

/* The rows or the columns of a square. */
struct span {
    int tile, first, count;
};

template <typename T> __device__ __forceinline__ span span_of(const problem<T> &p, int step)
{
    const int square = p.forward ? step : p.squares - 1 - step;
    const int tile = square / p.squares_in_a_tile, offset = square % p.squares_in_a_tile * SIDE;
    const int count = min(SIDE, min(p.tile_size, p.order - tile * p.tile_size) - offset);
    return {tile, p.forward ? offset : offset + count - 1, count};
}

template <typename T> struct window {
    T *origin;
    int64_t row_step, col_step;

    __device__ T *at(int row, int col) const
    {
        return origin + row * row_step + col * col_step;
    }
};

template <typename T>
__device__ __forceinline__ window<T> window_at(const problem<T> &p, int place, bool transposed, int row, int col)
{
    const int64_t ld = p.lds[place], way = p.forward ? 1 : -1;
    const window<T> tile = {p.tiles[place], transposed ? ld : 1, transposed ? 1 : ld};
    return {tile.at(row, col), way * tile.row_step, way * tile.col_step};
}

template <typename T> __device__ __forceinline__ window<T> window_of(const problem<T> &p, span rows, span cols)
{
    return window_at(p, place_of_tile(p.tiles_down, rows.tile, cols.tile), p.transposed, rows.first, cols.first);
}

__device__ __forceinline__ int lane()
{
    return static_cast<int>(threadIdx.x % SIDE);
}

/* Hidden from the compiler, which would otherwise multiply out each address anew, in twenty instructions. */
template <typename T> __device__ __forceinline__ const T *advanced(const T *address, int64_t step)
{
    address += step;
    asm("" : "+l"(address));
    __builtin_assume(__isGlobal(address));
    return address;
}

/* Each ACROSS neighbouring lanes share as many rows, and lie side by side along them: with 1 a lane has its own row,
 * and with SUMS the loads of a transposed square are contiguous. */
template <typename T, int ACROSS> struct square {
    T elements[SIDE];

    /* Zeros beyond those rows and columns. */
    __device__ __forceinline__ square(window<T> from, int rows, int cols)
    {
        const int col = lane() % ACROSS, row = lane() - col;
        const T *top = from.at(row, col);
#pragma unroll
        for (int along = 0; along < SIDE; along += ACROSS, top = advanced(top, ACROSS * from.col_step)) {
            const int present = along < cols - col ? rows - row : 0;
            const T *next = top;
#pragma unroll
            for (int down = 0; down < ACROSS; down++, next = advanced(next, from.row_step))
                elements[along + down] = down < present ? *next : T{};
        }
    }

    /* Of each lane's own row. */
    __device__ __forceinline__ T negated_product(const T *x) const
    {
        T sums[SUMS] = {};
#pragma unroll
        for (int e = 0; e < SIDE; e++)
            sums[e % SUMS] = minus_product(sums[e % SUMS], elements[e], x[e - e % ACROSS + lane() % ACROSS]);
#pragma unroll
        for (int half = SUMS / 2; half > 0; half /= 2) {
            const bool keeps_second = ACROSS > 1 && (lane() & half);
#pragma unroll
            for (int i = 0; i < half; i++) {
                const T first = sums[i], second = sums[i + half], given = keeps_second ? first : second;
                sums[i] = sum_of(keeps_second ? second : first, ACROSS > 1 ? from_lane(given, lane() ^ half) : given);
            }
        }
        return sums[0];
    }
};

/* Barriers among some of a block's warps, at which those that only give do not wait. */
__device__ __forceinline__ void arrive_at(int barrier, int warps)
{
    asm volatile("barrier.arrive %0, %1;" ::"r"(barrier), "r"(warps * SIDE) : "memory");
}

__device__ __forceinline__ void wait_at(int barrier, int warps)
{
    asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "r"(warps * SIDE) : "memory");
}

/* For each of a block's rows. */
enum { SUMS_ARE_IN = 1, IS_SOLVED = SUMS_ARE_IN + WARPS_IN_A_ROW };

/* A warp has every fourth square of its row. Of the block's own triangle, that is the one in its `phase`. */
template <typename T> struct share {
    int column, first_step, block_rows, row, phase;
    span rows;
    T *solution;
};

template <int ACROSS, typename T>
__device__ __forceinline__ T subtract_earlier_blocks(const problem<T> &p, const share<T> &s, T *received, T sum)
{
#pragma unroll 1
    for (int step = (s.first_step + s.phase) % WARPS_IN_A_ROW; step < s.first_step; step += WARPS_IN_A_ROW) {
        const span cols = span_of(p, step);
        const square<T, ACROSS> a(window_of(p, s.rows, cols), s.rows.count, cols.count);
        const int distance = s.first_step - step;
        T x;
        while (!__all_sync(~0U, receive(s.solution + int64_t{step} * SIDE + lane(), x)))
            if (distance > WARPS_IN_A_ROW)
                __nanosleep(static_cast<unsigned>(min(distance * NANOSECONDS_FOR_A_SQUARE, LONGEST_SLEEP)));
        received[lane()] = x;
        __syncwarp();
        sum = sum_of(sum, a.negated_product(received));
        __syncwarp();
    }
    return sum;
}

template <int ACROSS, typename T>
__device__ __forceinline__ T subtract_own_block(const problem<T> &p, const share<T> &s, const T *solved, T sum)
{
    const span cols = span_of(p, s.first_step + s.phase);
    const square<T, ACROSS> a(window_of(p, s.rows, cols), s.rows.count, cols.count);
    wait_at(IS_SOLVED + s.phase, s.block_rows - s.phase);
    return sum_of(sum, a.negated_product(solved));
}

template <typename T>
__device__ __forceinline__ void solve_diagonal(const problem<T> &p, const share<T> &s, exchange<T> &shared, T sum)
{
    const bool exists = lane() < s.rows.count, has_pivot = exists && !p.unit;
    const bool conjugates = p.conjugated != p.b_conjugated;
    const window<T> diagonal = window_of(p, s.rows, s.rows);
    T *b = window_at(p, s.rows.tile, p.b_transposed, s.rows.first, s.column).at(lane(), 0);
    const T given = exists ? *b : T{}, pivot = has_pivot ? *diagonal.at(lane(), lane()) : T{};
    square<T, 1> a(diagonal, s.rows.count, lane());

    const auto scale = has_pivot ? scale_for(pivot) : 1;
    const T reciprocal = has_pivot ? quotient(one<T>(), product(pivot, scale)) : one<T>();
#pragma unroll
    for (int k = 0; k < SIDE; k++)
        a.elements[k] = product(a.elements[k], scale);
    sum = sum_of(sum, product(conjugated_if(p.conjugated, p.alpha), conjugated_if(conjugates, given)));

    wait_at(SUMS_ARE_IN + s.row, WARPS_IN_A_ROW);
#pragma unroll
    for (int other = 1; other < WARPS_IN_A_ROW; other++)
        sum = sum_of(sum, shared.sums[s.row][(s.phase + other) % WARPS_IN_A_ROW][lane()]);
    sum = product(sum, scale);
    T x{};
#pragma unroll
    for (int k = 0; k < SIDE; k++) {
        const T own = product(sum, reciprocal);
        sum = minus_product(sum, a.elements[k], from_lane(own, k));
        x = exists && lane() == k ? own : x;
    }

    shared.solved[s.row][lane()] = x;
    arrive_at(IS_SOLVED + s.row, s.block_rows - s.row);
    send(s.solution + int64_t{s.first_step + s.row} * SIDE + lane(), x);
    if (exists)
        *b = conjugated_if(conjugates, x);
}

template <typename T, int ACROSS>
__global__ void __launch_bounds__(THREADS<T>, 1) substitute(const __grid_constant__ problem<T> p)
{
    __shared__ exchange<T> shared;
    __shared__ int ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(p.tickets, 1) + 1;
    __syncthreads();
    const int warp = static_cast<int>(threadIdx.x / SIDE), row = warp / WARPS_IN_A_ROW, phase = warp % WARPS_IN_A_ROW;
    const int column = ticket % p.cols, first_step = ticket / p.cols * ROWS<T>;
    const int block_rows = min(int{ROWS<T>}, p.squares - first_step);
    if (row >= block_rows)
        return;
    const share<T> s = {column,
                        first_step,
                        block_rows,
                        row,
                        phase,
                        span_of(p, first_step + row),
                        p.solution + int64_t{column} * p.squares * SIDE};

    T sum = subtract_earlier_blocks<ACROSS>(p, s, shared.received[row][phase], T{});
    if (phase == row) {
        solve_diagonal(p, s, shared, sum);
        return;
    }
    if (phase < row)
        sum = subtract_own_block<ACROSS>(p, s, shared.solved[phase], sum);
    shared.sums[row][phase][lane()] = sum;
    arrive_at(SUMS_ARE_IN + row, WARPS_IN_A_ROW);
}

template <typename T> problem<T> problem_of(const job *j, int tiles_down, look seen, const void *alpha)
{
    const operand top = j->operands[0], bottom = j->operands[tiles_down - 1];
    problem<T> p{};
    memcpy(&p.alpha, alpha, sizeof p.alpha);
    for (int i = 0; i < j->operand_count; i++) {
        p.tiles[i] = static_cast<T *>(j->operands[i].data);
        p.lds[i] = j->operands[i].ld;
    }
    p.order = (tiles_down - 1) * top.rows + bottom.rows;
    p.cols = top.cols;
    p.tile_size = top.rows;
    p.tiles_down = tiles_down;
    p.squares_in_a_tile = static_cast<int>(divide_up(top.rows, SIDE));
    p.squares = (tiles_down - 1) * p.squares_in_a_tile + static_cast<int>(divide_up(bottom.rows, SIDE));
    p.forward = look_is_lower(seen);
    p.unit = seen.unit;
    p.transposed = seen.transposed;
    p.conjugated = seen.conjugated;
    p.b_transposed = top.seen.transposed;
    p.b_conjugated = top.seen.conjugated;
    return p;
}

template <typename T> void launch(job *j, int tiles_down, look seen, const void *alpha)
{
    problem<T> p = problem_of<T>(j, tiles_down, seen, alpha);
    const int64_t slots = int64_t{p.cols} * p.squares * SIDE, bytes = (slots + 1) * int64_t{sizeof(T)};
    p.solution = static_cast<T *>(job_scratch(j, bytes));
    if (!p.solution)
        return;
    p.tickets = reinterpret_cast<int *>(p.solution + slots);
    const auto stream = static_cast<cudaStream_t>(j->stream);
    const auto blocks = static_cast<unsigned>(divide_up(p.squares, ROWS<T>) * p.cols);
    if (cudaMemsetAsync(p.solution, 0xFF, static_cast<size_t>(bytes), stream) == cudaSuccess)
        (p.transposed ? substitute<T, SUMS> : substitute<T, 1>)<<<blocks, THREADS<T>, 0, stream>>>(p);
    job_free_last_scratch(j);
}
} // namespace

void launch_thin_solve(job *j, int tiles_down, look seen, const void *alpha)
{
    by_type(j->operands->type, [&](auto element) { launch<decltype(element)>(j, tiles_down, seen, alpha); });
}

/* Solves X L^T = alpha X in place for a lower triangle L. Cholesky is the same recurrence with L = X.
 *
 * X is cut into squares of 64, which thread blocks take column by column from a counter. A block subtracts the
 * products of the squares to its left as they are published, solves against the diagonal square (or factors it) and
 * publishes its own. It only ever waits for squares that were taken earlier, so any number of resident blocks makes
 * progress. Nothing is inverted but single pivots, so the result is backward stable. */
#include "codelets/matrix_units.cuh"
#include "codelets/solvers/substitution.h"

#include <cuda/atomic>

namespace
{
constexpr int SIDE = 64, THREADS = 128, BLOCKS_PER_MULTIPROCESSOR = 3;
/* The kernel reads the columns to the left again and again, so its lead over cuSOLVER shrinks with the order. */
constexpr int LARGEST_CHOLESKY = 10752;
constexpr int DEPTH = 16, STAGES = 4; /* the columns in a stage of the pipeline */
/* The paddings keep the loads of matrix fragments free of bank conflicts. */
constexpr int COLUMN_PITCH = SIDE + 4, ROW_PITCH = DEPTH + 4;

struct counters {
    int next_square, has_failed;
    int solved[1]; /* for each row of squares, how many are published */
};

template <bool TRANSPOSED> struct matrix {
    static constexpr int STAGE_SIZE = TRANSPOSED ? SIDE * ROW_PITCH : DEPTH * COLUMN_PITCH;
    double *data;
    int64_t ld;
    int rows;

    __device__ double *at(int i, int j) const
    {
        return data + (TRANSPOSED ? i * ld + j : j * ld + i);
    }
    __device__ static int staged_at(int i, int k)
    {
        return TRANSPOSED ? i * ROW_PITCH + k : k * COLUMN_PITCH + i;
    }
};

template <bool X_TRANSPOSED, bool L_TRANSPOSED> struct problem {
    static constexpr int STAGE_SIZE = matrix<X_TRANSPOSED>::STAGE_SIZE + matrix<L_TRANSPOSED>::STAGE_SIZE;
    static constexpr int SHARED_BYTES = STAGES * STAGE_SIZE * static_cast<int>(sizeof(double));
    matrix<X_TRANSPOSED> X;
    matrix<L_TRANSPOSED> L;
    double alpha;
    bool unit, aligned;
    counters *progress;
    int *info;
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800

constexpr int WIDTH = 8, STRIPS = SIDE / WIDTH;

/* Takes the place of the pipeline's stages once a square's products are summed. */
struct solve_space {
    double diagonal[SIDE * COLUMN_PITCH], unsolved[WIDTH * COLUMN_PITCH], solved[WIDTH * COLUMN_PITCH];
};
static_assert(sizeof(solve_space) <= problem<false, false>::SHARED_BYTES);

/* A warp holds 16 rows of the square. Of each strip of 8 columns, a thread holds two neighbours in two rows. */
struct square {
    double strip[STRIPS][4];
};

struct position {
    int thread = static_cast<int>(threadIdx.x);
    int warp_row = thread / 32 * 16, group = thread % 32 / 4, member = thread % 4;

    __device__ int row(int element) const
    {
        return warp_row + group + element / 2 * 8;
    }
    __device__ int column(int element) const
    {
        return 2 * member + element % 2;
    }
};

template <int COUNT, bool TRANSPOSED>
__device__ __forceinline__ void stage(double *to, const matrix<TRANSPOSED> &from, int first_row, int first_column)
{
    constexpr int ALONG = (TRANSPOSED ? DEPTH : SIDE) / COUNT, LINES_AT_ONCE = THREADS / ALONG;
    const int thread = static_cast<int>(threadIdx.x), along = thread % ALONG * COUNT;
#pragma unroll
    for (int pass = 0; pass < SIDE * DEPTH / COUNT / THREADS; pass++) {
        const int line = thread / ALONG + pass * LINES_AT_ONCE;
        const int i = TRANSPOSED ? line : along, k = TRANSPOSED ? along : line, rows_left = from.rows - first_row - i;
        const int present = rows_left <= 0 ? 0 : TRANSPOSED ? COUNT : min(rows_left, COUNT);
        copy_async<COUNT>(to + from.staged_at(i, k), from.at(first_row + (present ? i : 0), first_column + k), present);
    }
}

/* sum += X(i, begin:end) L(j, begin:end)^T, in squares. */
template <bool XT, bool LT>
__device__ __forceinline__ void add_products(square &sum, const problem<XT, LT> &p, double *stages, int i, int j,
                                             int begin, int end)
{
    constexpr int STAGE_SIZE = problem<XT, LT>::STAGE_SIZE, L_OFFSET = matrix<XT>::STAGE_SIZE;
    const position me;
    const int steps = (end - begin) * (SIDE / DEPTH);
    const auto stage_of = [&](int step) {
        const int offset = step % STAGES * STAGE_SIZE;
        return stages + offset;
    };
    const auto fetch = [&](int step) {
        double *to = stage_of(step);
        const int column = begin * SIDE + step * DEPTH;
        if (step < steps && p.aligned) {
            stage<2>(to, p.X, i * SIDE, column);
            stage<2>(to + L_OFFSET, p.L, j * SIDE, column);
        } else if (step < steps) {
            stage<1>(to, p.X, i * SIDE, column);
            stage<1>(to + L_OFFSET, p.L, j * SIDE, column);
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };
#pragma unroll 1
    for (int step = 0; step < STAGES - 1; step++)
        fetch(step);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        fetch(step + STAGES - 1);
        const double *x = stage_of(step), *l = x + L_OFFSET;
#pragma unroll
        for (int k = me.member, pass = 0; pass < DEPTH / 4; k += 4, pass++) {
            const double top = x[p.X.staged_at(me.row(0), k)], bottom = x[p.X.staged_at(me.row(2), k)];
#pragma unroll
            for (int s = 0; s < STRIPS; s++)
                multiply_add(sum.strip[s], top, bottom, l[p.L.staged_at(s * WIDTH + me.group, k)]);
        }
    }
}

using device_counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

/* Waits until both rows have more than `known` squares published, and returns how many both have. It is also a
 * barrier for the block. */
__device__ __forceinline__ int await_rows(counters *progress, int row, int other_row, int known)
{
    __shared__ int published;
    __syncthreads();
    if (threadIdx.x == 0) {
        int count;
        do {
            count = min(device_counter(progress->solved[row]).load(cuda::memory_order_relaxed),
                        device_counter(progress->solved[other_row]).load(cuda::memory_order_relaxed));
        } while (count <= known);
        cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
        published = count;
    }
    __syncthreads();
    return published;
}

/* The negative of the square, so that products can be added. A square to be factored is padded with the identity. */
template <bool XT, bool LT>
__device__ __forceinline__ void load_negated(square &sum, const problem<XT, LT> &p, int i, int j, bool to_factor)
{
    const position me;
#pragma unroll
    for (int s = 0; s < STRIPS; s++) {
#pragma unroll
        for (int e = 0; e < 4; e++) {
            const int row = i * SIDE + me.row(e), column = j * SIDE + s * WIDTH + me.column(e);
            const bool stored = row < p.X.rows && column < p.L.rows && !(to_factor && column > row);
            sum.strip[s][e] = stored ? -p.alpha * __ldcg(p.X.at(row, column)) : to_factor && row == column ? -1 : 0;
        }
    }
}

template <bool XT, bool LT>
__device__ __forceinline__ void load_diagonal_square(solve_space &space, const problem<XT, LT> &p, int j)
{
    const int thread = static_cast<int>(threadIdx.x), first = j * SIDE;
#pragma unroll 8
    for (int line = thread / SIDE; line < SIDE; line += THREADS / SIDE) {
        const int row = LT ? line : thread % SIDE, column = LT ? thread % SIDE : line;
        const bool present = first + row < p.L.rows;
        if (column < row)
            copy_async<1>(&space.diagonal[column * COLUMN_PITCH + row],
                          present ? p.L.at(first + row, first + column) : p.L.data, present);
    }
    if (thread < SIDE) {
        const int pivot = first + thread;
        space.diagonal[thread * COLUMN_PITCH + thread] =
            p.unit || pivot >= p.L.rows ? 1 : 1 / __ldcg(p.L.at(pivot, pivot));
    }
    await_copies();
    __syncthreads();
}

/* The library's rsqrt branches for subnormal numbers, and a branch keeps the next column from starting early. */
__device__ __forceinline__ double reciprocal_root(double value)
{
    const bool tiny = __double2hiint(value) < 0x00200000;
    const double scaled = value * (tiny ? 0x1p200 : 1);
    double guess;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(scaled));
    const double error = fma(-scaled * guess, guess, 1.0), unscaled = guess * (tiny ? 0x1p100 : 1);
    return fma(unscaled * error, fma(0.375, error, 0.5), unscaled);
}

/* A triangle of 8 in each thread's registers. Its diagonal holds the reciprocals of the pivots. */
struct corner {
    double at[WIDTH][WIDTH];

    __device__ __forceinline__ explicit corner(const double *from)
    {
#pragma unroll
        for (int c = 0; c < WIDTH; c++)
#pragma unroll
            for (int r = c; r < WIDTH; r++)
                at[r][c] = from[c * COLUMN_PITCH + r];
    }

    /* Every thread does this for itself, which is quicker than sharing it. Returns a bit for each failing column. */
    __device__ __forceinline__ unsigned factor()
    {
        unsigned failed = 0;
#pragma unroll
        for (int c = 0; c < WIDTH; c++) {
            failed |= at[c][c] > 0 && at[c][c] < HUGE_VAL ? 0 : 1U << c;
            at[c][c] = reciprocal_root(at[c][c]);
#pragma unroll
            for (int r = c + 1; r < WIDTH; r++) {
                at[r][c] *= at[c][c];
#pragma unroll
                for (int k = c + 1; k <= r; k++)
                    at[r][k] -= at[r][c] * at[k][c];
            }
        }
        return failed;
    }

    /* `pivot` is the column, if any, in which this row meets the diagonal of a square that is being factored. */
    __device__ __forceinline__ void solve(double (&x)[WIDTH], int pivot) const
    {
#pragma unroll
        for (int c = 0; c < WIDTH; c++) {
            const double unscaled = x[c];
            x[c] *= at[c][c];
#pragma unroll
            for (int k = c + 1; k < WIDTH; k++)
                x[k] -= x[c] * at[k][c];
            /* One Newton step makes the square root of a perfect square exact. */
            x[c] = pivot == c ? fma(fma(-x[c], x[c], unscaled), 0.5 * at[c][c], x[c]) : x[c];
        }
    }
};

/* Adds a solved strip's products to the `left` strips after it, and moves those up by one. */
__device__ __forceinline__ void advance(square &sum, const double *solved, const double *below_corner, int left)
{
    const position me;
    const int first = me.member * COLUMN_PITCH, second = first + 4 * COLUMN_PITCH;
    const double top[] = {solved[first + me.row(0)], solved[second + me.row(0)]};
    const double bottom[] = {solved[first + me.row(2)], solved[second + me.row(2)]};
#pragma unroll
    for (int s = 0; s < STRIPS - 1; s++) {
        /* Strips past the end repeat the last, which costs less than a branch. */
        const int column = min(s, left - 1) * WIDTH + me.group;
#pragma unroll
        for (int e = 0; e < 4; e++)
            sum.strip[s][e] = sum.strip[s + 1][e];
        multiply_add(sum.strip[s], top[0], bottom[0], below_corner[first + column]);
        multiply_add(sum.strip[s], top[1], bottom[1], below_corner[second + column]);
    }
}

/* Solves the square strip by strip and stores it. Rows are independent unless the square is being factored.
 * The loop stays rolled: unrolled, it would run once through more code than the instruction cache holds. */
template <bool FACTOR, bool XT, bool LT>
__device__ __forceinline__ void finish_square(square &sum, solve_space &space, const problem<XT, LT> &p, int i, int j)
{
    const position me;
    const int my_row = me.warp_row + me.thread % 16, row = i * SIDE + my_row;
    const int columns = min(SIDE, p.L.rows - j * SIDE), stored_columns = row >= p.X.rows ? 0
                                                                         : FACTOR        ? my_row + 1
                                                                                         : columns;
    const bool writes = me.thread % 32 < 16;
    const auto synchronize = [] { FACTOR ? __syncthreads() : __syncwarp(); };
    uint64_t failed = 0;
#pragma unroll 1
    for (int first = 0; first < columns; first += WIDTH) {
        const int strip_offset = first * COLUMN_PITCH;
        double *strip_of_diagonal = space.diagonal + strip_offset;
        double *solved = FACTOR ? strip_of_diagonal : space.solved;
#pragma unroll
        for (int e = 0; e < 4; e++)
            space.unsolved[me.column(e) * COLUMN_PITCH + me.row(e)] = -sum.strip[0][e];
        synchronize();

        corner triangle((FACTOR ? space.unsolved : strip_of_diagonal) + first);
        double x[WIDTH];
#pragma unroll
        for (int c = 0; c < WIDTH; c++)
            x[c] = space.unsolved[c * COLUMN_PITCH + my_row];
        if constexpr (FACTOR)
            failed |= static_cast<uint64_t>(triangle.factor()) << first;
        triangle.solve(x, FACTOR ? my_row - first : -1);
#pragma unroll
        for (int c = 0; c < WIDTH; c++)
            if (writes)
                solved[c * COLUMN_PITCH + my_row] = x[c];
        synchronize();

        advance(sum, solved, strip_of_diagonal + first + WIDTH, STRIPS - 1 - first / WIDTH);
#pragma unroll
        for (int c = 0; c < WIDTH; c++)
            if (writes && first + c < stored_columns)
                *p.X.at(row, j * SIDE + first + c) = x[c];
    }
    /* Diagonal squares are factored in order, so the first to fail has the smallest column. */
    if (failed && me.thread == 0 && atomicExch(&p.progress->has_failed, 1) == 0)
        *p.info = j * SIDE + __ffsll(static_cast<long long>(failed));
}

template <bool CHOLESKY, bool XT, bool LT>
__device__ __forceinline__ void solve_square(const problem<XT, LT> &p, double *shared, int i, int j)
{
    const bool to_factor = CHOLESKY && i == j;
    square sum;
    load_negated(sum, p, i, j, to_factor);
    for (int done = 0; done < j;) {
        const int published = min(j, await_rows(p.progress, i, CHOLESKY ? j : i, done));
        add_products(sum, p, shared, i, j, done, published);
        done = published;
    }
    if (CHOLESKY && !to_factor)
        await_rows(p.progress, j, j, j);
    else
        __syncthreads();

    solve_space &space = *reinterpret_cast<solve_space *>(shared);
    if (to_factor) {
        finish_square<true>(sum, space, p, i, j);
    } else {
        load_diagonal_square(space, p, j);
        finish_square<false>(sum, space, p, i, j);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        device_counter(p.progress->solved[i]).store(j + 1, cuda::memory_order_release);
}

#endif

template <bool CHOLESKY, bool XT, bool LT>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR) substitute(const problem<XT, LT> p)
{
#if __CUDA_ARCH__ >= 800
    extern __shared__ __align__(16) double shared[];
    __shared__ int taken;
    const int down = (p.X.rows + SIDE - 1) / SIDE, across = (p.L.rows + SIDE - 1) / SIDE;
    for (int j = 0, before_column = 0;;) {
        if (threadIdx.x == 0)
            taken = atomicAdd(&p.progress->next_square, 1);
        __syncthreads();
        while (j < across && taken - before_column >= down - (CHOLESKY ? j : 0))
            before_column += down - (CHOLESKY ? j : 0), j++;
        if (j == across)
            return;
        solve_square<CHOLESKY>(p, shared, taken - before_column + (CHOLESKY ? j : 0), j);
    }
#endif
}

/* Of the GPU that this worker's thread drives; 0 when the kernels were not built for it. */
int multiprocessors()
{
    static cuda::std::atomic<int> by_device[64];
    int device = 0;
    cudaGetDevice(&device);
    if (by_device[device] == 0) {
        cudaFuncAttributes built{};
        int count = 0;
        cudaFuncGetAttributes(&built, substitute<true, false, false>);
        cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device);
        by_device[device] = built.ptxVersion >= 80 ? count : 0;
    }
    return by_device[device];
}

template <bool CHOLESKY, bool XT, bool LT> void allow_shared_memory()
{
    cudaFuncSetAttribute(substitute<CHOLESKY, XT, LT>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         problem<XT, LT>::SHARED_BYTES);
}

bool is_aligned(const operand *A)
{
    return reinterpret_cast<uintptr_t>(A->data) % 16 == 0 && A->ld % 2 == 0;
}

/* Blocks more than a few columns ahead would only wait, in places that other tasks could use. */
int64_t substitution_blocks(int64_t down, int64_t across)
{
    return min64(min64(across, 2) * down, int64_t{BLOCKS_PER_MULTIPROCESSOR} * multiprocessors());
}

/* A block on the critical path is slowed by others on its multiprocessor, so they share one only when the products
 * would otherwise fall behind. */
int64_t cholesky_blocks(int64_t down)
{
    const int64_t needed_for_products = divide_up(down * down, 64);
    const int64_t sharing = min64(divide_up(needed_for_products, multiprocessors()), BLOCKS_PER_MULTIPROCESSOR);
    return min64(min64(down * (down + 1) / 2, 4 * down), sharing * multiprocessors());
}

template <bool CHOLESKY, bool XT, bool LT> void launch(job *j, double alpha, const operand *L, const operand *X)
{
    const int rows = XT ? X->cols : X->rows;
    const int64_t down = divide_up(rows, SIDE), across = divide_up(L->rows, SIDE);
    const int64_t bytes = static_cast<int64_t>(sizeof(counters)) + down * static_cast<int64_t>(sizeof(int));
    auto *progress = static_cast<counters *>(job_scratch(j, bytes));
    if (!progress)
        return;
    const int64_t blocks = CHOLESKY ? cholesky_blocks(down) : substitution_blocks(down, across);
    const problem<XT, LT> p = {{static_cast<double *>(X->data), X->ld, rows},
                               {static_cast<double *>(L->data), L->ld, L->rows},
                               alpha,
                               L->seen.unit,
                               is_aligned(L) && is_aligned(X),
                               progress,
                               j->info};
    const auto stream = static_cast<cudaStream_t>(j->stream);
    if (cudaMemsetAsync(progress, 0, static_cast<size_t>(bytes), stream) == cudaSuccess)
        substitute<CHOLESKY><<<static_cast<unsigned>(blocks), THREADS, p.SHARED_BYTES, stream>>>(p);
    job_free_last_scratch(j);
}
} // namespace

void prepare_substitution(void)
{
    allow_shared_memory<true, false, false>();
    allow_shared_memory<true, true, true>();
    allow_shared_memory<false, false, false>();
    allow_shared_memory<false, false, true>();
    allow_shared_memory<false, true, false>();
    allow_shared_memory<false, true, true>();
}

bool suits_cholesky(const operand *A)
{
    return A->type == TG_DOUBLE && A->rows <= LARGEST_CHOLESKY && multiprocessors() > 0;
}

bool suits_substitution(bool left, const operand *triangle, const operand *B)
{
    const bool forward = look_is_lower(triangle->seen) == left;
    return B->type == TG_DOUBLE && forward && (left ? B->cols : B->rows) > 0 && multiprocessors() > 0;
}

void launch_cholesky(job *j, const operand *A)
{
    (look_is_lower(A->seen) ? launch<true, false, false> : launch<true, true, true>)(j, 1, A, A);
}

void launch_substitution(job *j, bool left, double alpha, const operand *triangle, const operand *B)
{
    /* From the left, the triangle is L and B is X^T. From the right, it is L^T and B is X. */
    const bool l_transposed = triangle->seen.transposed == left;
    if (left)
        (l_transposed ? launch<false, true, true> : launch<false, true, false>)(j, alpha, triangle, B);
    else
        (l_transposed ? launch<false, false, true> : launch<false, false, false>)(j, alpha, triangle, B);
}

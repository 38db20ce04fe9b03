/* One kernel solves all levels. An unknown is its own flag: it has all its bits set until it is solved. Blocks take
 * slices or rows in order, by tickets, so what a warp waits for is always in the hands of one that is running. */
#include "codelets/sparse/kernels.cuh"

namespace
{
constexpr int SOLVER_WARPS = 16, SOLVER_THREADS = SOLVER_WARPS * WARP, BLOCKS_OF_A_MULTIPROCESSOR = 3;
/* So many levels are in hand at once, and more of those that are small. Fewer would not hide the loads of the matrix,
 * and more only wait and poll. */
constexpr int LEVELS_IN_HAND = 3, MORE_LEVELS = 9, MOST_BLOCKS_FOR_MORE = 48, LEAST_BLOCKS = 4;
constexpr int TERMS_OF_A_COLUMN = 8;

__device__ __forceinline__ bool is_pending(float value)
{
    return __float_as_int(value) == -1;
}

__device__ __forceinline__ bool is_pending(double value)
{
    return __double_as_longlong(value) == -1;
}

template <typename Real> __device__ __forceinline__ bool is_pending(complex_of<Real> value)
{
    return is_pending(value.re) || is_pending(value.im);
}

template <typename Real> __device__ __forceinline__ Real poll(const Real *from)
{
    return *static_cast<const volatile Real *>(from);
}

template <typename Real> __device__ __forceinline__ complex_of<Real> poll(const complex_of<Real> *from)
{
    return {poll(&from->re), poll(&from->im)};
}

template <typename Real> __device__ __forceinline__ void publish(Real *to, Real value)
{
    *static_cast<volatile Real *>(to) = is_pending(value) ? static_cast<Real>(NAN) : value;
}

template <typename Real> __device__ __forceinline__ void publish(complex_of<Real> *to, complex_of<Real> value)
{
    publish(&to->re, value.re);
    publish(&to->im, value.im);
}

/* One column of them. Those from first_near on belong to this block, which passes them on through shared memory. */
template <typename T> struct unknowns {
    T *all, *near;
    int first_near, down;

    __device__ __forceinline__ T *at(int place) const
    {
        return place >= first_near ? near + (place - first_near) * down : all + static_cast<int64_t>(place) * down;
    }
};

/* A column below 0 stands for no term. */
template <typename T, int COUNT>
__device__ __forceinline__ void wait_for(unknowns<T> y, const int (&columns)[COUNT], T (&factors)[COUNT])
{
#pragma unroll
    for (int k = 0; k < COUNT; k++)
        factors[k] = columns[k] >= 0 ? poll(y.at(columns[k])) : T{};
    for (bool waits = true; waits;) {
        waits = false;
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            if (is_pending(factors[k])) {
                factors[k] = poll(y.at(columns[k]));
                waits = true;
            }
        }
    }
}

template <typename T> __device__ __forceinline__ T value_at(const sparse_block &S, int e)
{
    return load_cached(static_cast<const T *>(S.values.data) + e);
}

/* One element of a row of the system. The terms that are left lie from `first` to `end`. */
template <typename T> struct equation {
    int place, first, end;
    int64_t original;
    T pivot, right_side;
};

template <typename T>
__device__ __forceinline__ equation<T> load_equation(const sparse_solve &s, int row, int col, bool leads)
{
    equation<T> q = {static_cast<int>(s.first_row) + row,
                     load_cached(s.S.offsets + row),
                     load_cached(s.S.offsets + row + 1),
                     load_cached(s.S.row_numbers + row),
                     T{},
                     T{}};
    if (leads)
        q.right_side = static_cast<const T *>(s.X.data)[q.original * s.X.down + col * s.X.across];
    for (; q.first < q.end && load_cached(s.S.columns + q.first) == q.place; q.first++)
        q.pivot = sum_of(q.pivot, value_at<T>(s.S, q.first));
    if (leads)
        q.right_side = product(scalar_as<T>(s.alpha), q.right_side);
    return q;
}

template <typename T>
__device__ __forceinline__ void conclude(const sparse_solve &s, const equation<T> &q, int col, T sum, unknowns<T> y)
{
    const T solution = quotient(sum, q.pivot);
    publish(y.at(q.place), solution);
    publish(y.all + static_cast<int64_t>(q.place) * y.down, solution);
    static_cast<T *>(s.Y.data)[q.original * s.Y.down + col * s.Y.across] = solution;
    if (size_of(q.pivot) == 0)
        atomicMin(s.singular_row, static_cast<unsigned>(q.original));
}

/* For one column. The lanes of a row share its terms. */
template <typename T> __device__ __forceinline__ void solve_slice(const sparse_solve &s, level_slice own, unknowns<T> y)
{
    const int lane = own_thread() & (own.lanes - 1), within = own_thread() % WARP / own.lanes,
              col = static_cast<int>(blockIdx.y);
    const bool has_row = within < own.rows, leads = has_row && lane == 0;
    const equation<T> q = load_equation<T>(s, own.row + (has_row ? within : 0), col, leads);
    T sum = q.right_side;
    for (int e = q.first + lane; has_row && e < q.end; e += TERMS_OF_A_LANE * own.lanes) {
        int columns[TERMS_OF_A_LANE];
        T values[TERMS_OF_A_LANE], factors[TERMS_OF_A_LANE];
#pragma unroll
        for (int k = 0; k < TERMS_OF_A_LANE; k++) {
            const int next = e + k * own.lanes;
            const bool exists = next < q.end;
            columns[k] = exists ? load_cached(s.S.columns + next) : -1;
            values[k] = exists ? value_at<T>(s.S, next) : T{};
        }
        wait_for(y, columns, factors);
#pragma unroll
        for (int k = 0; k < TERMS_OF_A_LANE; k++)
            sum = minus_product(sum, values[k], factors[k]);
    }
    sum = sum_over_lanes(sum, own.lanes);
    if (leads)
        conclude(s, q, col, sum, y);
}

/* For a panel of columns, a lane for each. The warp loads the terms together, and passes them round. */
template <typename T> __device__ __forceinline__ void solve_row(const sparse_solve &s, int row, unknowns<T> y)
{
    const int col = own_thread() % WARP;
    const bool has_column = col < s.cols;
    const equation<T> q = load_equation<T>(s, row, col, has_column);
    T sum = q.right_side;
    for (int e = q.first; e < q.end; e += WARP) {
        const int own_column = e + col < q.end ? load_cached(s.S.columns + e + col) : -1;
        const T own_value = e + col < q.end ? value_at<T>(s.S, e + col) : T{};
        for (int done = 0; done < min(WARP, q.end - e); done += TERMS_OF_A_COLUMN) {
            int columns[TERMS_OF_A_COLUMN];
            T factors[TERMS_OF_A_COLUMN];
#pragma unroll
            for (int k = 0; k < TERMS_OF_A_COLUMN; k++) {
                const int column = from_lane(own_column, done + k);
                columns[k] = has_column ? column : -1;
            }
            wait_for(y, columns, factors);
#pragma unroll
            for (int k = 0; k < TERMS_OF_A_COLUMN; k++)
                sum = minus_product(sum, from_lane(own_value, done + k), factors[k]);
        }
    }
    if (has_column)
        conclude(s, q, col, sum, y);
}

template <typename T, bool BY_ROWS>
__global__ void __launch_bounds__(SOLVER_THREADS, sizeof(T) > 8 ? 1
                                                  : BY_ROWS     ? 2
                                                            : BLOCKS_OF_A_MULTIPROCESSOR) solve(const sparse_solve s)
{
    __shared__ T near[SOLVER_THREADS];
    __shared__ unsigned ticket;
    const int count = BY_ROWS ? s.S.sizes.rows : s.S.sizes.slices, lane = own_thread() % WARP;
    T *solved = static_cast<T *>(s.solved.data);
    for (;;) {
        if (own_thread() == 0)
            ticket = atomicAdd(s.tickets + blockIdx.y, 1) + 1;
        memset(&near[own_thread()], 0xff, sizeof(T));
        __syncthreads();
        const int first = static_cast<int>(ticket) * SOLVER_WARPS, own = first + own_thread() / WARP;
        if (first >= count)
            return;
        const int first_near = static_cast<int>(s.first_row) + (BY_ROWS ? first : load_cached(&s.S.slices[first].row));
        if (own < count && BY_ROWS)
            solve_row<T>(s, own, {solved + lane, near + lane, first_near, static_cast<int>(s.solved.down)});
        else if (own < count)
            solve_slice<T>(s, load_cached(s.S.slices + own),
                           {solved + blockIdx.y * s.solved.across, near, first_near, 1});
        __syncthreads();
    }
}

__global__ void report_pivot(const unsigned *singular_row, int *info)
{
    *info = static_cast<int>(*singular_row + 1);
}
} // namespace

void launch_sparse_solve(const sparse_solve *s, int multiprocessors, void *stream)
{
    const table_sizes sizes = s->S.sizes;
    const bool by_rows = s->solved.down > 1;
    const int64_t warps = by_rows ? sizes.rows : sizes.slices, of_a_level = sizes.usual_slices * warps / sizes.slices;
    const int64_t wanted = LEAST_BLOCKS + of_a_level * LEVELS_IN_HAND / SOLVER_WARPS +
                           min64(of_a_level * MORE_LEVELS / SOLVER_WARPS, MOST_BLOCKS_FOR_MORE);
    const int64_t layers = by_rows ? 1 : s->cols;
    const int64_t room = max64(1, static_cast<int64_t>(multiprocessors) * BLOCKS_OF_A_MULTIPROCESSOR / layers);
    const dim3 grid = grid_of(min64(min64(wanted, room), divide_up(warps, SOLVER_WARPS)), layers);
    by_type(s->Y.type, [&](auto element) {
        using T = decltype(element);
        (by_rows ? solve<T, true>
                 : solve<T, false>)<<<grid, SOLVER_THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*s);
    });
}

void launch_pivot_report(const unsigned *singular_row, int *info, void *stream)
{
    report_pivot<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(singular_row, info);
}

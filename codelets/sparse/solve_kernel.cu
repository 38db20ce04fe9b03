/* One kernel solves all levels. An unknown is its own flag: it has all its bits set until it is solved. Blocks take
 * slices in order, by tickets, so what a warp waits for is always in the hands of one that is running. */
#include "codelets/sparse/kernels.cuh"

namespace
{
constexpr int SOLVER_WARPS = 16, SOLVER_THREADS = SOLVER_WARPS * WARP, BLOCKS_OF_A_MULTIPROCESSOR = 3;
/* So many levels are in hand at once. Fewer would not hide the loads of the matrix, and more only wait and poll. */
constexpr int LEVELS_IN_HAND = 12, LEAST_BLOCKS = 4;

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

/* Those from first_near on belong to this block, which passes them on through shared memory. */
template <typename T> struct unknowns {
    T *all, *near;
    int first_near;

    __device__ __forceinline__ const T *at(int place) const
    {
        return place >= first_near ? near + (place - first_near) : all + place;
    }
};

template <typename T>
__device__ __forceinline__ T subtract_terms(const sparse_block &S, unknowns<T> y, int first, int end, int lanes, T sum)
{
    for (int e = first; e < end; e += TERMS_OF_A_LANE * lanes) {
        const T *sources[TERMS_OF_A_LANE];
        T values[TERMS_OF_A_LANE], factors[TERMS_OF_A_LANE];
#pragma unroll
        for (int k = 0; k < TERMS_OF_A_LANE; k++) {
            const bool exists = e + k * lanes < end;
            sources[k] = exists ? y.at(load_cached(S.columns + e + k * lanes)) : nullptr;
            values[k] = exists ? load_cached(static_cast<const T *>(S.values.data) + e + k * lanes) : T{};
        }
#pragma unroll
        for (int k = 0; k < TERMS_OF_A_LANE; k++)
            factors[k] = sources[k] ? poll(sources[k]) : T{};
        for (bool waits = true; waits;) {
            waits = false;
#pragma unroll
            for (int k = 0; k < TERMS_OF_A_LANE; k++) {
                if (is_pending(factors[k])) {
                    factors[k] = poll(sources[k]);
                    waits = true;
                }
            }
        }
#pragma unroll
        for (int k = 0; k < TERMS_OF_A_LANE; k++)
            sum = minus_product(sum, values[k], factors[k]);
    }
    return sum;
}

template <typename T> __device__ __forceinline__ void solve_slice(const sparse_solve &s, level_slice own, unknowns<T> y)
{
    const int lane = own_thread() & (own.lanes - 1), within = own_thread() % WARP / own.lanes;
    const bool has_row = within < own.rows, leads = has_row && lane == 0;
    const int row = own.row + (has_row ? within : 0), place = static_cast<int>(s.first_row) + row;
    const int64_t original = load_cached(s.S.row_numbers + row);
    int e = load_cached(s.S.offsets + row);
    const int end = has_row ? load_cached(s.S.offsets + row + 1) : e;
    const T x = leads ? static_cast<const T *>(s.X.data)[original * s.X.down + blockIdx.y * s.X.across] : T{};
    T pivot{};
    for (; e < end && load_cached(s.S.columns + e) == place; e++)
        pivot = sum_of(pivot, load_cached(static_cast<const T *>(s.S.values.data) + e));
    const T own_sum = subtract_terms(s.S, y, e + lane, end, own.lanes, leads ? product(scalar_as<T>(s.alpha), x) : T{});
    const T sum = sum_over_lanes(own_sum, own.lanes);
    if (!leads)
        return;
    const T solution = quotient(sum, pivot);
    publish(y.near + (place - y.first_near), solution);
    publish(y.all + place, solution);
    static_cast<T *>(s.Y.data)[original * s.Y.down + blockIdx.y * s.Y.across] = solution;
    if (size_of(pivot) == 0)
        atomicMin(s.singular_row, static_cast<unsigned>(original));
}

template <typename T>
__global__ void __launch_bounds__(SOLVER_THREADS, sizeof(T) > 8 ? 1 : BLOCKS_OF_A_MULTIPROCESSOR)
    solve(const sparse_solve s)
{
    __shared__ T near[SOLVER_THREADS];
    __shared__ unsigned ticket;
    for (;;) {
        if (own_thread() == 0)
            ticket = atomicAdd(s.tickets + blockIdx.y, 1) + 1;
        memset(&near[own_thread()], 0xff, sizeof(T));
        __syncthreads();
        const int64_t first = static_cast<int64_t>(ticket) * SOLVER_WARPS, own = first + own_thread() / WARP;
        if (first >= s.S.sizes.slices)
            return;
        if (own < s.S.sizes.slices)
            solve_slice<T>(s, load_cached(s.S.slices + own),
                           {static_cast<T *>(s.solved.data) + blockIdx.y * s.solved.across, near,
                            static_cast<int>(s.first_row) + load_cached(&s.S.slices[first].row)});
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
    const int64_t wanted = knob("K_LEAST", LEAST_BLOCKS) + static_cast<int64_t>(s->S.sizes.usual_slices) *
                                                               knob("K_LEVELS", LEVELS_IN_HAND) / SOLVER_WARPS;
    const int64_t room = max64(1, static_cast<int64_t>(multiprocessors) * BLOCKS_OF_A_MULTIPROCESSOR / s->cols);
    const int64_t blocks = min64(min64(wanted, room), divide_up(s->S.sizes.slices, SOLVER_WARPS));
    by_type(s->Y.type, [&](auto element) {
        solve<decltype(element)>
            <<<grid_of(blocks, s->cols), SOLVER_THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*s);
    });
}

void launch_pivot_report(const unsigned *singular_row, int *info, void *stream)
{
    report_pivot<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(singular_row, info);
}

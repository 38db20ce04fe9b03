/* A block of threads takes one sweep after another from a counter. It only waits for the sweep before, which was taken
 * earlier, so any number of resident blocks makes progress.
 *
 * A step keeps the bulge and the triangle in registers. A warp has eight of their columns, and a lane two rows. */
#include "codelets/eigen/chase.h"
#include "codelets/qr/wide.cuh"
#include "codelets/sums.cuh"

#include <cuda/atomic>

namespace
{
constexpr int ROWS = BAND / WARP, COLS = BAND / WARPS;
static_assert(ROWS == 2 && COLS == 8);

using device_counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

__device__ __forceinline__ int own_row(int r)
{
    return own_thread() % WARP + r * WARP;
}

__device__ __forceinline__ int own_col(int c)
{
    return own_thread() / WARP * COLS + c;
}

/* Past the multiprocessor's cache, since others write the band. */
__device__ __forceinline__ double fresh(const double *at)
{
    return __ldcg(at);
}

__device__ __forceinline__ wide_complex fresh(const wide_complex *at)
{
    const double2 parts = __ldcg(reinterpret_cast<const double2 *>(at));
    return {parts.x, parts.y};
}

__device__ __forceinline__ double from_partner(double a, int distance)
{
    return __shfl_xor_sync(~0U, a, distance);
}

__device__ __forceinline__ wide_complex from_partner(wide_complex a, int distance)
{
    return {from_partner(a.re, distance), from_partner(a.im, distance)};
}

/* Lane 4 c, and the three after it, get the sum of column c. Each exchange halves the columns that a lane is left. */
template <typename W> __device__ __forceinline__ W sum_columns(W (&terms)[COLS])
{
#pragma unroll
    for (int half = COLS / 2; half > 0; half /= 2) {
        const bool is_upper = own_thread() & (4 * half);
#pragma unroll
        for (int c = 0; c < half; c++)
            terms[c] =
                (is_upper ? terms[c + half] : terms[c]) + from_partner(is_upper ? terms[c] : terms[c + half], 4 * half);
    }
    const W pair = terms[0] + from_partner(terms[0], 2);
    return pair + from_partner(pair, 1);
}

/* A vector as a thread needs it. */
template <typename W> struct spread_vector {
    W by_row[ROWS], by_col[COLS];

    __device__ __forceinline__ void spread()
    {
        const W own = own_col(0) < WARP ? by_row[0] : by_row[1];
#pragma unroll
        for (int c = 0; c < COLS; c++)
            by_col[c] = from_lane(own, own_col(c) % WARP);
    }
};

template <typename W> struct row_sums {
    W of_warp[WARPS][BAND];

    __device__ __forceinline__ void post(const W (&A)[COLS][ROWS], const W (&x)[COLS])
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            W even{}, odd{};
#pragma unroll
            for (int c = 0; c < COLS; c += 2) {
                even = even + A[c][r] * x[c];
                odd = odd + A[c + 1][r] * x[c + 1];
            }
            of_warp[own_thread() / WARP][own_row(r)] = even + odd;
        }
    }
    __device__ __forceinline__ W total(int r) const
    {
        const int i = own_row(r);
        return ((of_warp[0][i] + of_warp[1][i]) + (of_warp[2][i] + of_warp[3][i])) +
               ((of_warp[4][i] + of_warp[5][i]) + (of_warp[6][i] + of_warp[7][i]));
    }
};

template <typename W> struct shared_sums {
    row_sums<W> of_bulge, of_triangle;
    W of_mirror[BAND];
};

template <typename Visit> __device__ __forceinline__ void for_own_elements(Visit visit)
{
#pragma unroll
    for (int c = 0; c < COLS; c++)
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            visit(c, r, own_col(c) * SKEWED + own_row(r));
}

template <typename W> struct sweep {
    spread_vector<W> v;
    W tau;
    double beta;

    /* Every warp finds the same. */
    __device__ __forceinline__ void find_reflector(const W (&x)[ROWS])
    {
        const W first = from_lane(x[0], 0);
        const double squares = sum_over_lanes((own_row(0) == 0 ? 0 : squared_size(x[0])) + squared_size(x[1]));
        const reflector h = reflector_for(make_number(real_part(first), imaginary_part(first)), squares);
        const W factor = traits<W>::from_parts(h.factor.re, h.factor.im);
        tau = traits<W>::from_parts(h.tau.re, h.tau.im);
        beta = h.beta;
        v.by_row[0] = own_row(0) == 0 ? from_real<W>(1) : x[0] * factor;
        v.by_row[1] = x[1] * factor;
        v.spread();
    }

    /* B = B H, and likewise its first column, x. */
    __device__ __forceinline__ void reflect_from_right(W (&B)[COLS][ROWS], W (&x)[ROWS], row_sums<W> &sums) const
    {
        sums.post(B, v.by_col);
        __syncthreads();
        const W p[ROWS] = {tau * sums.total(0), tau * sums.total(1)};
        x[0] = x[0] - p[0];
        x[1] = x[1] - p[1];
        for_own_elements([&](int c, int r, int) { B[c][r] = B[c][r] - p[r] * conjugate(v.by_col[c]); });
    }

    __device__ __forceinline__ void reflect_from_left(const W (&B)[COLS][ROWS], W *to) const
    {
        W terms[COLS] = {};
        for_own_elements([&](int c, int r, int) { terms[c] = terms[c] + conjugate(v.by_row[r]) * B[c][r]; });
        const W own = conjugate(tau) * sum_columns(terms);
#pragma unroll
        for (int c = 0; c < COLS; c++)
            terms[c] = from_lane(own, 4 * c);
        for_own_elements([&](int c, int r, int at) {
            if (own_col(c) > 0)
                to[at] = B[c][r] - v.by_row[r] * terms[c];
        });
    }

    __device__ __forceinline__ void post_products(const W (&D)[COLS][ROWS], shared_sums<W> &sums) const
    {
        W terms[COLS] = {};
        for_own_elements([&](int c, int r, int) {
            if (own_row(r) != own_col(c))
                terms[c] = terms[c] + conjugate(D[c][r]) * v.by_row[r];
        });
        sums.of_triangle.post(D, v.by_col);
        const W mirrored = sum_columns(terms);
        if (own_thread() % 4 == 0)
            sums.of_mirror[own_col(own_thread() % WARP / 4)] = mirrored;
    }

    __device__ __forceinline__ void reflect_triangle(const W (&D)[COLS][ROWS], const shared_sums<W> &sums, W *to) const
    {
        const W y[ROWS] = {tau * (sums.of_triangle.total(0) + sums.of_mirror[own_row(0)]),
                           tau * (sums.of_triangle.total(1) + sums.of_mirror[own_row(1)])};
        const W own = conjugate(v.by_row[0]) * y[0] + conjugate(v.by_row[1]) * y[1];
        const double half = sum_over_lanes(real_part(conjugate(tau) * own)) / 2;
        spread_vector<W> w = {{y[0] - v.by_row[0] * half, y[1] - v.by_row[1] * half}, {}};
        w.spread();
        for_own_elements([&](int c, int r, int at) {
            const W element = D[c][r] - v.by_row[r] * conjugate(w.by_col[c]) - w.by_row[r] * conjugate(v.by_col[c]);
            if (own_row(r) >= own_col(c))
                to[at] = own_row(r) == own_col(c) ? from_real<W>(real_part(element)) : element;
        });
    }

    template <bool IS_FIRST> __device__ __forceinline__ void take_step(W *triangle, shared_sums<W> &sums)
    {
        W *bulge = triangle - (IS_FIRST ? 1 : BAND) * SKEWED;
        W x[ROWS] = {fresh(bulge + own_row(0)), fresh(bulge + own_row(1))}, B[COLS][ROWS], D[COLS][ROWS];
        if (!IS_FIRST)
            for_own_elements([&](int c, int r, int at) { B[c][r] = fresh(bulge + at); });
        for_own_elements(
            [&](int c, int r, int at) { D[c][r] = own_row(r) >= own_col(c) ? fresh(triangle + at) : W{}; });
        if (!IS_FIRST)
            reflect_from_right(B, x, sums.of_bulge);
        find_reflector(x);
        post_products(D, sums);
        if (!IS_FIRST)
            reflect_from_left(B, bulge);
        __syncthreads();
        if (own_thread() < BAND)
            bulge[own_thread()] = from_real<W>(own_thread() == 0 ? beta : 0);
        reflect_triangle(D, sums, triangle);
    }

    /* By the last two warps, while the first ones see to the counters. */
    __device__ __forceinline__ void keep(const chase &p, int first_row, int step) const
    {
        const int row = own_thread() - (THREADS - BAND);
        const W element = row == 0 ? tau : row < WARP ? v.by_row[0] : v.by_row[1];
        if (row >= 0 && p.reflectors.data)
            store_as(p.reflectors.type, p.reflectors.data, place_of_reflector(&p, first_row, step) + row,
                     make_number(real_part(element), imaginary_part(element)));
    }
};

/* counters[0] hands out the sweeps, and the others count each one's steps. */
template <typename W> __global__ void __launch_bounds__(THREADS) chase_bulges(const chase p, int *counters)
{
    __shared__ shared_sums<W> sums;
    __shared__ int taken;
    for (;;) {
        if (own_thread() == 0)
            taken = atomicAdd(counters, 1);
        __syncthreads();
        const int index = taken, first_row = p.first_sweep + index;
        if (index >= p.sweeps)
            return;
        sweep<W> s;
        int known = index == 0 ? SWEEP_IS_DONE : 0;
        for (int step = 0, row = first_row; row < p.order; step++, row += BAND) {
            while (own_thread() == WARP && known < step + STEPS_BEHIND)
                known = device_counter(counters[index]).load(cuda::memory_order_acquire);
            __syncthreads();
            W *triangle = static_cast<W *>(p.band.data) + int64_t{row} * BAND_ROWS;
            if (step == 0)
                s.template take_step<true>(triangle, sums);
            else
                s.template take_step<false>(triangle, sums);
            __syncthreads();
            if (own_thread() == 0)
                device_counter(counters[index + 1])
                    .store(row + BAND < p.order ? step + 1 : SWEEP_IS_DONE, cuda::memory_order_release);
            s.keep(p, first_row, step);
        }
    }
}
} // namespace

void launch_chase(job *j, const chase *p)
{
    const size_t bytes = (p->sweeps + 1) * sizeof(int);
    auto *counters = static_cast<int *>(job_scratch(j, static_cast<int64_t>(bytes)));
    auto *stream = static_cast<cudaStream_t>(j->stream);
    const auto at_once = static_cast<unsigned>((p->order - p->first_sweep) / (STEPS_BEHIND * BAND) + 2);
    if (!counters || cudaMemsetAsync(counters, 0, bytes, stream) != cudaSuccess)
        return;
    (is_complex(p->band.type) ? chase_bulges<wide_complex>
                              : chase_bulges<double>)<<<at_once, THREADS, 0, stream>>>(*p, counters);
}

/* Householder's reflectors, one column at a time. It takes any columns, and two sums over the grid for each. */
#ifndef CODELETS_QR_BY_HOUSEHOLDER_CUH
#define CODELETS_QR_BY_HOUSEHOLDER_CUH

#include "codelets/qr/leaf.cuh"

/* Squares are summed at three scales, and one of them neither overflows nor underflows. */
constexpr double SCALING = 0x1p600, LARGEST_PLAIN_SUM = 0x1p900;

/* I - tau v v^H, whose adjoint turns the column x into beta e. Below its first element, v is x scale factor. */
template <typename W> struct reflector {
    W tau, beta, factor;
    double scale;
};

template <typename T, typename W>
__device__ __forceinline__ reflector<W> find_reflector(const leaf<T> &p, squares<W> &own, int k)
{
    enum { ENLARGED, PLAIN, SHRUNK, ALPHA_RE, ALPHA_IM, COUNT };
    double terms[COUNT] = {};
    p.for_own_rows(k, [&](int64_t row) {
        const W x = p.load(row, k), below = row > k ? x : W{}, alpha = row > k ? W{} : x;
        terms[ENLARGED] += squared_size(below * SCALING);
        terms[PLAIN] += squared_size(below);
        terms[SHRUNK] += squared_size(below * (1 / SCALING));
        terms[ALPHA_RE] += real_part(alpha);
        terms[ALPHA_IM] += imaginary_part(alpha);
    });
#pragma unroll
    for (int e = 0; e < COUNT; e++)
        if (const double sum = sum_over_block(terms[e], own.of_warps); own_thread() == 0)
            own.sums[e] = sum;
    sum_over_grid(own.sums, COUNT, p.mail);

    const W alpha = traits<W>::from_parts(own.sums[ALPHA_RE], own.sums[ALPHA_IM]);
    if (own.sums[ENLARGED] == 0 && imaginary_part(alpha) == 0)
        return {W{}, alpha, W{}, 1};
    const double plain = own.sums[PLAIN] + squared_size(alpha);
    const int taken = plain < 1 / LARGEST_PLAIN_SUM ? ENLARGED : plain < LARGEST_PLAIN_SUM ? PLAIN : SHRUNK;
    const double scale = taken == ENLARGED ? SCALING : taken == PLAIN ? 1 : 1 / SCALING;
    const double length = sqrt(own.sums[taken] + squared_size(alpha * scale));
    const double beta = real_part(alpha) < 0 ? length : -length;
    const W first = alpha * scale - from_real<W>(beta);
    return {first * (-1 / beta), from_real<W>(beta / scale), reciprocal(first), scale};
}

/* v^H times each column, into the sums. v is column k, from row k down. */
template <typename T, typename W>
__device__ __forceinline__ void project_columns(const leaf<T> &p, squares<W> &own, int k)
{
    const int lane = own_thread() % WARP;
    for (int c = own_thread() / WARP; c < p.cols; c += WARPS) {
        W sum{};
        for (int64_t first = int64_t{own_block()} * THREADS; first < p.rows; first += int64_t{block_count()} * THREADS)
#pragma unroll
            for (int offset = 0; offset < THREADS; offset += WARP)
                if (const int64_t row = first + offset + lane; row >= k && row < p.rows)
                    sum = sum + conjugate(p.load(row, k)) * p.load(row, c);
        const double re = sum_over_lanes(real_part(sum)), im = sum_over_lanes(imaginary_part(sum));
        if (lane < 2)
            own.sums[2 * c + lane] = lane == 0 ? re : im;
    }
    sum_over_grid(own.sums, 2 * p.cols, p.mail);
}

/* The first block gets R and the reflectors' triangle. */
template <typename T, typename W>
__device__ __forceinline__ void factor_by_householder(const leaf<T> &p, squares<W> &own)
{
    const auto projection = [&](int c) { return traits<W>::from_parts(own.sums[2 * c], own.sums[2 * c + 1]); };
#pragma unroll 1
    for (int k = 0; k < p.cols; k++) {
        const reflector<W> h = find_reflector(p, own, k);
        p.for_own_rows(
            k, [&](int64_t row) { p.store(row, k, row == k ? from_real<W>(1) : p.load(row, k) * h.scale * h.factor); });
        __syncthreads();
        project_columns(p, own, k);
        p.for_own_rows(k, [&](int64_t row) {
            const W weight = p.load(row, k) * conjugate(h.tau);
            for (int c = k + 1; c < p.cols; c++) {
                const W reflected = minus_product(p.load(row, c), weight, projection(c));
                p.store(row, c, row == k ? W{} : reflected);
                if (row == k)
                    own.R.at[k][c] = reflected;
            }
        });
        if (const int r = own_thread(); r < k) {
            W sum{};
            for (int c = r; c < k; c++)
                sum = minus_product(sum, own.triangle.at[r][c], conjugate(projection(c)));
            own.triangle.at[r][k] = sum * h.tau;
        } else if (r == k) {
            own.triangle.at[k][k] = h.tau;
            own.R.at[k][k] = h.beta;
        }
    }
    __syncthreads();
}

#endif

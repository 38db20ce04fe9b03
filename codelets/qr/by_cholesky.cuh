/* Householder's reflectors from the Gram matrix, which takes one sum over the grid for a whole leaf.
 *
 * If A^H A = R^H R and A's columns are nearly orthogonal, then R is as good as Householder's. The reflectors V then
 * follow from A - [S R; 0] = V U, an LU factorization without pivoting, in which the signs S are chosen as Householder
 * chooses them. Other columns are first replaced by A R^-1, for the R of a slightly shifted Gram matrix. With the shift
 * the new columns are no longer than 1, so that step is backward stable at any condition. It leaves them much nearer
 * to orthogonal, unless they are exactly dependent. */
#ifndef CODELETS_QR_BY_CHOLESKY_CUH
#define CODELETS_QR_BY_CHOLESKY_CUH

#include "codelets/qr/leaf.cuh"

/* Each lowers the condition by a factor of 1e5 or so. */
constexpr int MOST_SHIFTED_PASSES = 4;
/* Of the cosines between the columns, squared and summed. Below it, their condition is less than 2.5. */
constexpr double MOST_COSINES = 0.5;
/* Of a squared length, with which nothing here overflows or underflows. */
constexpr double LARGEST_SQUARE = 0x1p800;

/* sum (8 x 8) += a (8 x 4) b (4 x 8) */
__device__ __forceinline__ void multiply_add(double (&sum)[2], double a, double b)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(sum[0]), "+d"(sum[1])
                 : "d"(a), "d"(b));
#else
    const int group = own_thread() % WARP / 4, member = own_thread() % 4;
    for (int k = 0; k < 4; k++) {
        const double left = __shfl_sync(~0U, a, 4 * group + k);
        for (int e = 0; e < 2; e++)
            sum[e] += left * __shfl_sync(~0U, b, 4 * (2 * member + e) + k);
    }
#endif
}

/* The upper squares of 8 of the Gram matrix of the block's rows. A complex column counts as two real ones. */
template <typename T> __device__ __forceinline__ void sum_products_of_own_rows(const leaf<T> &p, double *sums)
{
    constexpr int PARTS = traits<T>::PARTS, STRIPS = REALS / 8, STEPS = 4;
    const int warp = own_thread() / WARP, group = own_thread() % WARP / 4, member = own_thread() % 4;
    const auto *reals = reinterpret_cast<const typename traits<T>::real *>(p.A.corner) + group % PARTS;
    double sum[STRIPS][STRIPS][2] = {};
    for (int64_t first = own_block() * THREADS + warp * WARP; first < p.rows;
         first += int64_t{block_count()} * THREADS) {
#pragma unroll 1
        for (int batch = 0; batch < WARP; batch += 4 * STEPS) {
            double x[STEPS][STRIPS];
#pragma unroll
            for (int s = 0; s < STRIPS; s++) {
#pragma unroll
                for (int step = 0; step < STEPS; step++) {
                    const int64_t row = first + (batch + 4 * step + member), col = (8 * s + group) / PARTS;
                    x[step][s] =
                        row < p.rows && col < p.cols ? static_cast<double>(reals[(col * p.A.ld + row) * PARTS]) : 0;
                }
            }
#pragma unroll
            for (int step = 0; step < STEPS; step++)
#pragma unroll
                for (int s = 0; s < STRIPS; s++)
#pragma unroll
                    for (int t = s; t < STRIPS; t++)
                        multiply_add(sum[s][t], x[step][s], x[step][t]);
        }
    }
    for (int e = own_thread(); e < GRAM_SIZE; e += THREADS)
        sums[e] = 0;
#pragma unroll 1
    for (int turn = 0; turn < WARPS; turn++) {
        __syncthreads();
#pragma unroll
        for (int s = 0; s < STRIPS; s++)
#pragma unroll
            for (int t = s; t < STRIPS; t++)
#pragma unroll
                for (int e = 0; e < 2; e++)
                    if (turn == warp)
                        sums[(8 * s + group) * REALS + 8 * t + 2 * member + e] += sum[s][t][e];
    }
}

/* Into the upper triangle of R, padded with the identity. Returns whether its diagonal is within range. */
template <typename T, typename W> __device__ __forceinline__ bool find_gram_matrix(const leaf<T> &p, squares<W> &own)
{
    constexpr int PARTS = traits<T>::PARTS;
    if (own_block() == 0)
        for_own_elements<W>(
            [&](int r, int c) { p.top[r * WIDTH_OF<W> + c] = r < p.cols && c < p.cols ? p.load(r, c) : W{}; });
    sum_products_of_own_rows(p, own.sums);
    sum_over_grid(own.sums, GRAM_SIZE, p.mail);
    bool is_in_range = true;
    for_own_elements<W>([&](int r, int c) {
        const double *sums = &own.sums[PARTS * (r * REALS + c)];
        const double re = c >= p.cols ? r == c : PARTS == 1 ? sums[0] : sums[0] + sums[REALS + 1];
        own.R.at[r][c] = r > c ? W{} : traits<W>::from_parts(re, PARTS == 1 || r == c ? 0 : sums[1] - sums[REALS]);
        if (r == c) {
            is_in_range &= re > 1 / LARGEST_SQUARE && re < LARGEST_SQUARE;
            own.scales[r] = 1 / sqrt(re);
        }
    });
    return __syncthreads_and(is_in_range);
}

template <typename W> __device__ __forceinline__ bool is_nearly_diagonal(squares<W> &own)
{
    double cosines = 0;
    for_own_elements<W>(
        [&](int r, int c) { cosines += r < c ? 2 * squared_size(own.R.at[r][c] * own.scales[r] * own.scales[c]) : 0; });
    return sum_over_block(cosines, own.of_warps) < MOST_COSINES;
}

/* More than the rounding of the Gram matrix can take from an eigenvalue, once its diagonal is scaled to ones. */
template <typename T> __device__ __forceinline__ double shift_for(const leaf<T> &p)
{
    const int terms_in_a_row = p.rows / (block_count() * WARPS) + 4 * REALS;
    return 0x1p-52 * REALS * terms_in_a_row;
}

template <typename W> __device__ __forceinline__ void factor_gram_matrix(squares<W> &own, int cols, double shift)
{
    constexpr int WIDTH = WIDTH_OF<W>;
    auto &G = own.R.at;
    if (own_thread() < cols)
        G[own_thread()][own_thread()] = G[own_thread()][own_thread()] * (1 + shift);
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < cols - 1; k++) {
        const double over_pivot = 1 / real_part(G[k][k]);
        for_own_elements<W>([&](int r, int c) {
            if (r > k && r <= c)
                G[r][c] = minus_product(G[r][c], conjugate(G[k][r]) * over_pivot, G[k][c]);
        });
        __syncthreads();
    }
    if (own_thread() < WIDTH)
        own.scales[own_thread()] = sqrt(real_part(G[own_thread()][own_thread()]));
    __syncthreads();
    for_own_elements<W>([&](int r, int c) {
        const double over_root = 1 / own.scales[r];
        G[r][c] = r == c ? from_real<W>(own.scales[r]) : G[r][c] * over_root;
        if (r == c)
            G[r][WIDTH] = from_real<W>(over_root);
    });
    __syncthreads();
}

/* x = x U^-1 */
template <typename W> __device__ __forceinline__ void solve_row(W (&x)[WIDTH_OF<W>], const square<W> &U)
{
    constexpr int WIDTH = WIDTH_OF<W>;
    /* Or the whole triangle would be loaded ahead of the caller's loop, into registers that are not there. */
    asm volatile("" ::: "memory");
#pragma unroll
    for (int k = 0; k < WIDTH; k++) {
        x[k] = x[k] * U.at[k][WIDTH];
#pragma unroll
        for (int c = k + 1; c < WIDTH; c++)
            x[c] = minus_product(x[c], x[k], U.at[k][c]);
    }
}

/* Or the compiler would keep the address of each column, in registers that are not there. */
__device__ __forceinline__ int64_t opaque(int64_t stride)
{
    asm volatile("" : "+l"(stride));
    return stride;
}

template <typename T, typename W>
__device__ __forceinline__ void solve_own_rows(const leaf<T> &p, int first, const square<W> &U)
{
    p.for_own_rows(first, [&](int64_t row) {
        W x[WIDTH_OF<W>];
        T *element = &p.A.at(row, 0);
        int64_t ld = opaque(p.A.ld);
#pragma unroll
        for (int c = 0; c < WIDTH_OF<W>; c++, element += ld)
            x[c] = c < p.cols ? traits<T>::widened(*element) : W{};
        solve_row(x, U);
        element = &p.A.at(row, 0);
        ld = opaque(p.A.ld);
#pragma unroll
        for (int c = 0; c < WIDTH_OF<W>; c++, element += ld)
            if (c < p.cols)
                *element = traits<T>::narrowed(x[c]);
    });
}

template <typename W> __device__ __forceinline__ double sign_against(W pivot)
{
    return real_part(pivot) < 0 ? 1 : -1;
}

/* The top rows less S R, as L U. It leaves U, L^H in `triangle`, and S R in R. */
template <typename T, typename W> __device__ __forceinline__ void eliminate_top(const leaf<T> &p, squares<W> &own)
{
    constexpr int WIDTH = WIDTH_OF<W>;
    auto &U = own.U.at, &R = own.R.at;
    for_own_elements<W>([&](int r, int c) {
        const double *parts = reinterpret_cast<const double *>(&p.top[r * WIDTH + c]);
        U[r][c] = traits<W>::from_parts(__ldcg(parts), __ldcg(parts + traits<W>::PARTS - 1));
    });
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < p.cols - 1; k++) {
        const double sign = sign_against(U[k][k]);
        const W over_pivot = reciprocal(U[k][k] - R[k][k] * sign);
        for_own_elements<W>([&](int r, int c) {
            if (r > k && c > k)
                U[r][c] = minus_product(U[r][c], U[r][k] * over_pivot, U[k][c] - R[k][c] * sign);
        });
        __syncthreads();
    }
    if (const int k = own_thread(); k < WIDTH) {
        own.scales[k] = sign_against(U[k][k]);
        U[k][WIDTH] = reciprocal(U[k][k] - R[k][k] * own.scales[k]);
        R[k][WIDTH] = R[k][WIDTH] * own.scales[k];
        own.triangle.at[k][WIDTH] = from_real<W>(1);
    }
    __syncthreads();
    for_own_elements<W>([&](int r, int c) {
        R[r][c] = R[r][c] * own.scales[r];
        own.triangle.at[c][r] = r > c ? conjugate(U[r][c] * U[c][WIDTH]) : from_real<W>(r == c);
        U[r][c] = r > c ? W{} : U[r][c] - R[r][c];
    });
    __syncthreads();
}

/* In the first block: V's top rows are L, and the reflectors' triangle is -U (S R)^-1 L^-H. */
template <typename T, typename W> __device__ __forceinline__ void finish_top(const leaf<T> &p, squares<W> &own)
{
    constexpr int WIDTH = WIDTH_OF<W>;
    for_own_elements<W>([&](int r, int c) {
        if (r < p.cols && c < p.cols)
            p.store(r, c, conjugate(own.triangle.at[c][r]));
    });
    __syncthreads();
    if (own_thread() >= WARP)
        return;
    const int r = own_thread() % WIDTH;
    W x[WIDTH];
#pragma unroll
    for (int c = 0; c < WIDTH; c++)
        x[c] = own.U.at[r][c] * -1.0;
#pragma unroll 1
    for (int turn = 0; turn < 2; turn++)
        solve_row(x, turn == 0 ? own.R : own.triangle);
    __syncwarp();
#pragma unroll
    for (int c = 0; c < WIDTH; c++)
        if (own_thread() < WIDTH)
            own.triangle.at[r][c] = x[c];
}

template <typename W> __device__ __forceinline__ void remember_pass(squares<W> &own)
{
    for_own_elements<W>([&](int r, int c) { own.U.at[r][c] = element_of_product(own.R, own.earlier, r, c); });
    __syncthreads();
    for_own_elements<W>([&](int r, int c) { own.earlier.at[r][c] = own.U.at[r][c]; });
}

/* False if the columns stay dependent, or their lengths are out of range. All threads of the grid agree on that. */
template <typename T, typename W> __device__ __forceinline__ bool factor_by_cholesky(const leaf<T> &p, squares<W> &own)
{
#pragma unroll 1
    for (int pass = 0; find_gram_matrix(p, own); pass++) {
        const bool is_last = is_nearly_diagonal(own);
        if (!is_last && pass == MOST_SHIFTED_PASSES)
            break;
        factor_gram_matrix(own, p.cols, is_last ? 0 : shift_for(p));
        if (is_last)
            eliminate_top(p, own);
        if (own_block() == 0)
            is_last ? finish_top(p, own) : remember_pass(own);
        solve_own_rows(p, is_last ? p.cols : 0, is_last ? own.U : own.R);
        __syncthreads();
        if (is_last)
            return true;
    }
    return false;
}

#endif

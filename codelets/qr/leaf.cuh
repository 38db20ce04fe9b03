/* A leaf as its kernel sees it. The threads of the grid take its rows in turn, and each block has the small squares. */
#ifndef CODELETS_QR_LEAF_CUH
#define CODELETS_QR_LEAF_CUH

#include "codelets/qr/wide.cuh"
#include "codelets/sums.cuh"

#include <cstdint>

/* The real numbers in a row of the widest leaf. */
constexpr int REALS = 32, GRAM_SIZE = REALS * REALS;
static_assert(GRAM_SIZE == MOST_SUMS);

template <typename T> constexpr int WIDTH_OF = REALS / traits<T>::PARTS;

template <typename T> struct array {
    T *corner;
    int64_t ld;

    __device__ T &at(int64_t row, int col) const
    {
        return corner[col * ld + row];
    }
};

/* Its arrays start on the panel's diagonal. */
template <typename T> struct leaf {
    using wide = typename traits<T>::wide;
    array<T> A, R, triangle;
    int rows, cols, rows_above;
    double *mail; /* for sum_over_grid */
    wide *top;    /* A's first rows, for the other blocks */
    int *info;

    __device__ wide load(int64_t row, int col) const
    {
        return traits<T>::widened(A.at(row, col));
    }
    __device__ void store(int64_t row, int col, wide value) const
    {
        A.at(row, col) = traits<T>::narrowed(value);
    }
    template <typename Visit> __device__ __forceinline__ void for_own_rows(int first, Visit visit) const
    {
#pragma unroll 1
        for (int64_t row = own_block() * THREADS + own_thread(); row < rows; row += int64_t{block_count()} * THREADS)
            if (row >= first)
                visit(row);
    }
};

/* By rows. For a solve, the column after the last holds the reciprocals of the diagonal. */
template <typename W> struct alignas(16) square {
    static constexpr int WIDTH = WIDTH_OF<W>;
    W at[WIDTH][WIDTH + 2];
};

/* In shared memory. The leaf's columns as they came are those in its array times `earlier`. */
template <typename W> struct squares {
    square<W> R, earlier, U, triangle;
    double sums[GRAM_SIZE], of_warps[WARPS], scales[REALS];
};

template <typename W, typename Visit> __device__ __forceinline__ void for_own_elements(Visit visit)
{
    constexpr int WIDTH = WIDTH_OF<W>;
#pragma unroll
    for (int pass = 0; pass < WIDTH * WIDTH / THREADS; pass++)
        visit((pass * THREADS + own_thread()) / WIDTH, own_thread() % WIDTH);
}

/* Of two upper triangles. */
template <typename W>
__device__ inline W element_of_product(const square<W> &left, const square<W> &right, int r, int c)
{
    W sum{};
    for (int k = r; k <= c; k++)
        sum = sum + left.at[r][k] * right.at[k][c];
    return sum;
}

#endif

/* A leaf of a panel in one cooperative kernel, which chooses its method without asking the host. */
#include "codelets/qr/by_cholesky.cuh"
#include "codelets/qr/by_householder.cuh"
#include "codelets/qr/panel.h"

namespace
{
constexpr int BLOCKS_PER_MULTIPROCESSOR = 2;

template <typename T> __device__ __forceinline__ void move_rows_above(const leaf<T> &p)
{
    for (int e = own_block() * THREADS + own_thread(); e < p.rows_above * p.cols; e += block_count() * THREADS) {
        const int row = e % p.rows_above - p.rows_above, col = e / p.rows_above;
        p.R.at(row, col) = p.A.at(row, col);
        p.A.at(row, col) = T{};
    }
}

template <typename T, typename W>
__device__ __forceinline__ void store_triangles(const leaf<T> &p, const squares<W> &own)
{
    for_own_elements<W>([&](int r, int c) {
        if (r > c || c >= p.cols)
            return;
        const T of_R = traits<T>::narrowed(element_of_product(own.R, own.earlier, r, c));
        p.R.at(r, c) = of_R;
        p.triangle.at(r, c) = traits<T>::narrowed(own.triangle.at[r][c]);
        if (!is_finite(of_R))
            *p.info = INFO_NOT_FINITE;
    });
}

/* In a square leaf the last reflector is the identity, as in LAPACK, and Cholesky's way would not find that one. */
template <typename T> __global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR) factor_leaf(const leaf<T> p)
{
    using W = typename traits<T>::wide;
    __shared__ squares<W> own;
    move_rows_above(p);
    for_own_elements<W>([&](int r, int c) { own.earlier.at[r][c] = from_real<W>(r == c); });
    if (p.rows == p.cols || !factor_by_cholesky(p, own))
        factor_by_householder(p, own);
    if (own_block() == 0)
        store_triangles(p, own);
}

template <typename T> array<T> from_diagonal(const operand &A, int first)
{
    return {static_cast<T *>(A.data) + int64_t{first} * A.ld + first, A.ld};
}

template <typename T> void launch(const qr_panel *p, int first, int count)
{
    auto *mail = static_cast<double *>(p->mail);
    leaf<T> part = {from_diagonal<T>(p->A, first),
                    from_diagonal<T>(p->R, first),
                    from_diagonal<T>(p->T, first),
                    p->A.rows - first,
                    count,
                    first,
                    mail + GRAM_SIZE,
                    reinterpret_cast<typename traits<T>::wide *>(mail),
                    p->j->info};
    void *arguments[] = {&part};
    cudaLaunchCooperativeKernel(factor_leaf<T>, static_cast<unsigned>(min64(divide_up(part.rows, THREADS), p->blocks)),
                                THREADS, arguments, 0, static_cast<cudaStream_t>(p->j->stream));
}
} // namespace

int widest_qr_leaf_on_gpu(tg_type type)
{
    return by_type(type, [](auto element) { return WIDTH_OF<decltype(element)>; });
}

bool open_qr_mail(qr_panel *p)
{
    int device = 0, multiprocessors = 0, on_each = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    by_type(p->A.type, [&](auto element) {
        return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&on_each, factor_leaf<decltype(element)>, THREADS, 0);
    });
    p->blocks = static_cast<int>(min64(divide_up(p->A.rows, THREADS), int64_t{multiprocessors} * on_each));
    p->mail = job_scratch(p->j, int64_t{p->blocks + 2} * GRAM_SIZE * static_cast<int64_t>(sizeof(double)));
    return p->mail != nullptr;
}

void launch_qr_leaf(const qr_panel *p, int first, int count)
{
    by_type(p->A.type, [&](auto element) { launch<decltype(element)>(p, first, count); });
}

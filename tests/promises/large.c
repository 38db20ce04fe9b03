#include "large.h"

#include "tests/sparse/sparse_patterns.h"
#include "tests/support/files.h"

#include <cblas.h>

typedef struct {
    int rows, cols;
    double *host, *device;
    tg_matrix *wrapped, *handle; /* the first is of the host's memory */
} large;

static size_t bytes_of(large A)
{
    return sizeof(double) * (size_t)A.rows * (size_t)A.cols;
}

/* From -1 to 1. */
static double noise_at(uint64_t seed, int64_t i, int64_t j)
{
    uint64_t bits = (seed << 58) + ((uint64_t)i << 29) + (uint64_t)j;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    return (double)(int64_t)(bits ^ bits >> 32) * 0x1p-63;
}

static large new_large(int64_t rows, int64_t cols)
{
    large A = {(int)rows, (int)cols};
    A.host = scratch(bytes_of(A));
    return A;
}

static large random_large(uint64_t seed, int64_t rows, int64_t cols)
{
    const large A = new_large(rows, cols);
    FOR_EACH_ELEMENT (A, i, j)
        A.host[i + j * rows] = noise_at(seed, i, j);
    return A;
}

static tg_matrix placed(large *A)
{
#ifdef HAVE_CUDA
    if (current_placement()->memory == DEVICE_MEMORY) {
        A->device = device_scratch(bytes_of(*A));
        assert_cuda(cudaMemcpy(A->device, A->host, bytes_of(*A), cudaMemcpyDefault));
    }
#endif
    A->handle = A->wrapped = scratch_matrix();
    assert_ok(tg_wrap(context, A->wrapped, TG_DOUBLE, A->rows, A->cols, A->device ? A->device : A->host, A->rows));
    if (current_placement()->memory == CREATED_MEMORY) {
        A->handle = scratch_matrix();
        assert_ok(tg_clone(context, A->handle, *A->wrapped));
    }
    return *A->handle;
}

static void fetch(large A)
{
    if (A.handle != A.wrapped)
        assert_ok(tg_copy(context, *A.handle, *A.wrapped));
    assert_ok(tg_sync(*A.wrapped));
#ifdef HAVE_CUDA
    if (A.device)
        assert_cuda(cudaMemcpy(A.host, A.device, bytes_of(A), cudaMemcpyDefault));
#endif
}

static large probe(int64_t n)
{
    return random_large(1, n, 1);
}

static large times(enum CBLAS_TRANSPOSE op, large A, large x)
{
    const large y = new_large(op == CblasNoTrans ? A.rows : A.cols, 1);
    cblas_dgemv(CblasColMajor, op, A.rows, A.cols, 1, A.host, A.rows, x.host, 1, 0, y.host, 1);
    return y;
}

static large symmetric_times(large A, large x)
{
    const large y = new_large(A.rows, 1);
    cblas_dsymv(CblasColMajor, CblasLower, A.rows, 1, A.host, A.rows, x.host, 1, 0, y.host, 1);
    return y;
}

static void multiply_by_triangle(enum CBLAS_UPLO half, enum CBLAS_TRANSPOSE op, enum CBLAS_DIAG diagonal, large A,
                                 large x)
{
    cblas_dtrmv(CblasColMajor, half, op, diagonal, A.rows, A.host, A.rows, x.host, 1);
}

static large scaled_by(large values, large x)
{
    for (int i = 0; i < x.rows; i++)
        x.host[i] *= values.host[i];
    return x;
}

static void assert_same_vector(large actual, large expected)
{
    const int n = expected.rows;
    cblas_daxpy(n, -1, expected.host, 1, actual.host, 1);
    const double unit = cblas_dnrm2(n, expected.host, 1) * n * unit_roundoff(TG_DOUBLE);
    ck_assert_double_lt(cblas_dnrm2(n, actual.host, 1) / unit, RESIDUAL_LIMIT);
}

static void assert_orthogonal(large Q)
{
    assert_same_vector(times(CblasTrans, Q, times(CblasNoTrans, Q, probe(Q.cols))), probe(Q.cols));
}

void assert_large_product(int64_t n, int64_t depth)
{
    large A = random_large(2, n, depth), B = random_large(3, depth, n), C = random_large(4, n, n);
    const large expected = times(CblasNoTrans, C, probe(n));
    cblas_daxpy((int)n, -2, times(CblasNoTrans, A, times(CblasNoTrans, B, probe(n))).host, 1, expected.host, 1);
    assert_ok(tg_gemm(context, -2, placed(&A), placed(&B), 1, placed(&C)));
    fetch(C);
    assert_same_vector(times(CblasNoTrans, C, probe(n)), expected);
}

void assert_large_cholesky(int64_t n)
{
    large A = random_large(2, n, n);
    for (int64_t i = 0; i < n; i++)
        A.host[i + i * n] = 2 * sqrt((double)n);
    const large x = probe(n), expected = symmetric_times(A, x);
    assert_ok(tg_potrf(context, tg_lower(placed(&A))));
    fetch(A);
    multiply_by_triangle(CblasLower, CblasTrans, CblasNonUnit, A, x);
    multiply_by_triangle(CblasLower, CblasNoTrans, CblasNonUnit, A, x);
    assert_same_vector(x, expected);
}

void assert_large_lu(int64_t n)
{
    large A = random_large(2, n, n);
    const large x = probe(n), expected = times(CblasNoTrans, A, x);
    const view pivots = new_matrix(TG_INT32, n, 1);
    assert_ok(tg_getrf(context, placed(&A), use(pivots)));
    fetch(A);
    const dense rows = result_of(pivots);
    for (int64_t i = 0; i < n; i++) {
        const int64_t other = (int64_t)creal(rows.values[i]) - 1;
        if (other < i || other >= n)
            ck_abort_msg("pivot %d is %d", (int)i + 1, (int)other + 1);
        cblas_dswap(1, expected.host + i, 1, expected.host + other, 1);
    }
    multiply_by_triangle(CblasUpper, CblasNoTrans, CblasNonUnit, A, x);
    multiply_by_triangle(CblasLower, CblasNoTrans, CblasUnit, A, x);
    assert_same_vector(x, expected);
}

static large times_q(large packed, large tau, large x)
{
    for (int k = packed.rows - 1; k >= 0; k--) {
        const int below = packed.rows - k - 1;
        const double *v = packed.host + (int64_t)k * packed.rows + k + 1;
        const double weight = tau.host[k] * (x.host[k] + cblas_ddot(below, v, 1, x.host + k + 1, 1));
        x.host[k] -= weight;
        cblas_daxpy(below, -weight, v, 1, x.host + k + 1, 1);
    }
    return x;
}

void assert_large_qr(int64_t n)
{
    large A = random_large(2, n, n), tau = new_large(n, 1);
    const large x = probe(n), expected = times(CblasNoTrans, A, x);
    assert_ok(tg_geqrf(context, placed(&A), placed(&tau)));
    fetch(A), fetch(tau);
    multiply_by_triangle(CblasUpper, CblasNoTrans, CblasNonUnit, A, x);
    assert_same_vector(times_q(A, tau, x), expected);
}

void assert_large_eigenproblem(int64_t n)
{
    large A = random_large(2, n, n), w = new_large(n, 1);
    const large expected = symmetric_times(A, probe(n));
    const tg_matrix square = placed(&A);
    assert_ok(tg_syevd(context, tg_lower(square), 0, placed(&w), square));
    fetch(A), fetch(w);
    assert_same_vector(times(CblasNoTrans, A, scaled_by(w, times(CblasTrans, A, probe(n)))), expected);
    assert_orthogonal(A);
}

void assert_large_svd(int64_t n)
{
    large A = random_large(2, n, n), s = new_large(n, 1), U = new_large(n, n), VH = new_large(n, n);
    const large expected = times(CblasNoTrans, A, probe(n));
    expect_pauses();
    assert_ok(tg_gesvd(context, placed(&A), placed(&s), placed(&U), placed(&VH), TG_NONE));
    fetch(s), fetch(U), fetch(VH);
    assert_same_vector(times(CblasNoTrans, U, scaled_by(s, times(CblasNoTrans, VH, probe(n)))), expected);
    assert_orthogonal(U);
    assert_orthogonal(VH);
}

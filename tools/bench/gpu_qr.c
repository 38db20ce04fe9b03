/* QR through cuSOLVER. */
#include "tools/bench/gpu_peer.h"

static const double one = 1;

static double *work_of(int length)
{
    if (length < 0)
        give_up("cuSOLVER's workspace is beyond its 32-bit interface");
    return workspace_of((size_t)length * sizeof(double), 0).device;
}

static void narrow_geqrf(raw_call call)
{
    const int m = call.m, n = call.n;
    int length = 0;
    CHECK(cusolverDnDgeqrf_bufferSize(solver, m, n, call.C, m, &length));
    CHECK(cusolverDnDgeqrf(solver, m, n, call.C, m, call.tau, work_of(length), length, info));
}

static void wide_geqrf(raw_call call)
{
    const int m = call.m, n = call.n;
    const cudaDataType type = CUDA_R_64F;
    size_t device_bytes = 0, host_bytes = 0;
    CHECK(cusolverDnXgeqrf_bufferSize(solver, defaults, m, n, type, call.C, m, type, call.tau, type, &device_bytes,
                                      &host_bytes));
    const solver_workspace workspace = workspace_of(device_bytes, host_bytes);
    CHECK(cusolverDnXgeqrf(solver, defaults, m, n, type, call.C, m, type, call.tau, type, workspace.device,
                           device_bytes, workspace.host, host_bytes, info));
}

static void geqrf(raw_call call)
{
    (call.is_wide ? wide_geqrf : narrow_geqrf)(call);
}

/* With the reflectors from `first` to `end`. */
static void reflect(raw_call factored, int first, int end, bool transposes, int cols, double *X)
{
    const int ld = factored.m, m = ld - first, k = end - first;
    const double *V = factored.C + (int64_t)first * ld + first, *tau = factored.tau + first;
    const cublasOperation_t op = transposes ? CUBLAS_OP_T : CUBLAS_OP_N;
    int length = 0;
    CHECK(cusolverDnDormqr_bufferSize(solver, CUBLAS_SIDE_LEFT, op, m, cols, k, V, ld, tau, X + first, ld, &length));
    CHECK(cusolverDnDormqr(solver, CUBLAS_SIDE_LEFT, op, m, cols, k, V, ld, tau, X + first, ld, work_of(length), length,
                           info));
}

/* cuSOLVER refuses more reflectors than its 32-bit workspace can count. No timed row has that many. */
static void multiply_by_q(raw_call factored, bool transposes, int cols, double *X)
{
    enum { MOST_ELEMENTS = 1 << 28 };
    const int k = smaller(factored.m, factored.n), at_once = MOST_ELEMENTS / factored.m;
    const int parts = (k + at_once - 1) / at_once;
    for (int step = 0; step < parts; step++) {
        const int first = (transposes ? step : parts - 1 - step) * at_once;
        reflect(factored, first, smaller(first + at_once, k), transposes, cols, X);
    }
}

static void ormqr(raw_call call)
{
    raw_call factored = call;
    factored.C = call.A;
    multiply_by_q(factored, true, call.n, call.C);
}

static void orgqr(raw_call call)
{
    const int m = call.m, n = call.n;
    int length = 0;
    CHECK(cusolverDnDorgqr_bufferSize(solver, m, n, n, call.C, m, call.tau, &length));
    CHECK(cusolverDnDorgqr(solver, m, n, n, call.C, m, call.tau, work_of(length), length, info));
}

static void gels(raw_call call)
{
    const int m = call.m, n = call.n;
    double *b = call.C + (int64_t)m * n;
    geqrf(call);
    multiply_by_q(call, true, 1, b);
    CHECK(cublasDtrsm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, 1, &one,
                      call.C, m, b, m));
}

static void start(raw_call call)
{
    static void (*const run[])(raw_call call) = {[GEQRF] = geqrf, [ORMQR] = ormqr, [ORGQR] = orgqr, [GELS] = gels};
    run[call.routine](call);
}

static void multiply_by_r(raw_call factored, const double *x, double *y)
{
    const int m = factored.m, n = factored.n, k = smaller(m, n);
    gpu_peer.copy(y, x, k);
    CHECK(cublasDtrmv(blas, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, k, factored.C, m, y, 1));
    if (n > k)
        CHECK(cublasDgemv(blas, CUBLAS_OP_N, k, n - k, &one, factored.C + (int64_t)k * m, m, x + k, 1, &one, y, 1));
}

const qr_peer gpu_qr = {start, multiply_by_q, multiply_by_r};

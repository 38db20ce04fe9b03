/* QR through cuSOLVER. */
#include "tools/bench/gpu_peer.h"

static const double one = 1;

static void narrow_geqrf(raw_call call)
{
    const arithmetic in = call.arithmetic;
    int length = 0;
#define CALL(routine, ...) routine(solver, call.m, call.n, (void *)call.C, call.m, __VA_ARGS__)
    CHECK(BY_ARITHMETIC(in, CALL(cusolverDnDgeqrf_bufferSize, &length), CALL(cusolverDnSgeqrf_bufferSize, &length),
                        CALL(cusolverDnZgeqrf_bufferSize, &length)));
    void *tau = call.tau, *work = workspace_of_length(in, length);
    CHECK(BY_ARITHMETIC(in, CALL(cusolverDnDgeqrf, tau, work, length, info),
                        CALL(cusolverDnSgeqrf, tau, work, length, info),
                        CALL(cusolverDnZgeqrf, tau, work, length, info)));
#undef CALL
}

static void wide_geqrf(raw_call call)
{
    const int m = call.m, n = call.n;
    const cudaDataType type = cuda_type_of(call.arithmetic);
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
    const int64_t skipped = (int64_t)first * parts_of(factored.arithmetic);
    const bool is_complex = factored.arithmetic == IN_COMPLEX;
    const void *V = factored.C + skipped * ld + skipped, *tau = factored.tau + skipped;
    const cublasOperation_t op = !transposes ? CUBLAS_OP_N : is_complex ? CUBLAS_OP_C : CUBLAS_OP_T;
    int length = 0;
#define CALL(routine, ...) \
    routine(solver, CUBLAS_SIDE_LEFT, op, m, cols, k, V, ld, tau, (void *)(X + skipped), ld, __VA_ARGS__)
    CHECK(is_complex ? CALL(cusolverDnZunmqr_bufferSize, &length) : CALL(cusolverDnDormqr_bufferSize, &length));
    void *work = workspace_of_length(factored.arithmetic, length);
    CHECK(is_complex ? CALL(cusolverDnZunmqr, work, length, info) : CALL(cusolverDnDormqr, work, length, info));
#undef CALL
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
    CHECK(cusolverDnDorgqr(solver, m, n, n, call.C, m, call.tau, workspace_of_length(IN_DOUBLE, length), length, info));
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
    gpu_peer.copy(y, x, (int64_t)k * parts_of(factored.arithmetic));
    multiply_by_triangle(factored.arithmetic, CUBLAS_FILL_MODE_UPPER, CUBLAS_DIAG_NON_UNIT, k, factored.C, m, y);
    if (n > k)
        CHECK(cublasDgemv(blas, CUBLAS_OP_N, k, n - k, &one, factored.C + (int64_t)k * m, m, x + k, 1, &one, y, 1));
}

const qr_peer gpu_qr = {start, multiply_by_q, multiply_by_r};

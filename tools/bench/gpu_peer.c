/* cuBLAS and cuSOLVER on the default stream, with handles and workspace made beforehand. */
#include "tools/bench/gpu_peer.h"

#include <curand.h>

cublasHandle_t blas;
cusolverDnHandle_t solver;
cusolverDnParams_t defaults;
int *info;

static const double one = 1, zero = 0, minus_one = -1;
static curandGenerator_t generator;
static double *device_one;

static const char *name(routine_id id)
{
    return id < GEMM || id == COPY_POTRF ? "cuSOLVER" : id == LASET ? "memset" : "cuBLAS";
}

static double *allocate(int64_t count)
{
    void *data = NULL;
    const cudaError_t error = cudaMalloc(&data, (size_t)count * sizeof(double));
    if (error)
        give_up(error == cudaErrorMemoryAllocation ? "the GPU is out of memory" : cudaGetErrorString(error));
    return data;
}

static void release(double *data)
{
    CHECK(cudaFree(data));
}

static void finish(void)
{
    CHECK(cudaDeviceSynchronize());
}

static void copy(double *to, const double *from, int64_t count)
{
    CHECK(cudaMemcpy(to, from, (size_t)count * sizeof *to, cudaMemcpyDefault));
}

static void open_libraries(void)
{
    if (blas)
        return;
    CHECK(cublasCreate(&blas));
    CHECK(cusolverDnCreate(&solver));
    CHECK(cusolverDnCreateParams(&defaults));
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    CHECK(cudaMalloc((void **)&info, sizeof *info));
    device_one = allocate(1);
    copy(device_one, &one, 1);
}

static void set_diagonal(double *A, int n, double value)
{
    CHECK(cublasDcopy(blas, n, device_one, 0, A, n + 1));
    CHECK(cublasDscal(blas, n, &value, A, n + 1));
}

static void randomize(double *A, int m, int n, bool has_large_diagonal)
{
    open_libraries();
    CHECK(curandGenerateUniformDouble(generator, A, (size_t)m * (size_t)n));
    if (has_large_diagonal)
        set_diagonal(A, n, n);
}

solver_workspace workspace_of(size_t device_bytes, size_t host_bytes)
{
    static solver_workspace held;
    if (!held.device || device_bytes > held.device_bytes) {
        release(held.device);
        held.device = allocate((int64_t)(device_bytes / sizeof(double)) + 1);
        held.device_bytes = device_bytes;
    }
    if (!held.host || host_bytes > held.host_bytes) {
        host_peer.release(held.host);
        held.host = host_peer.allocate((int64_t)(host_bytes / sizeof(double)) + 1);
        held.host_bytes = host_bytes;
    }
    return (solver_workspace){device_bytes, host_bytes, held.device, held.host};
}

void *workspace_of_length(arithmetic in, int length)
{
    if (length < 0)
        give_up("cuSOLVER's workspace is beyond its 32-bit interface");
    return workspace_of((size_t)length * (size_t)parts_of(in) * sizeof(double), 0).device;
}

#define POTRF_IN(prefix, suffix, ...) \
    cusolverDn##prefix##potrf##suffix(solver, CUBLAS_FILL_MODE_LOWER, n, (void *)call.C, n, __VA_ARGS__)
#define GETRF_IN(prefix, suffix, ...) cusolverDn##prefix##getrf##suffix(solver, n, n, (void *)call.C, n, __VA_ARGS__)
#define NARROW(routine, suffix, ...)                                                                 \
    BY_ARITHMETIC(call.arithmetic, routine(D, suffix, __VA_ARGS__), routine(S, suffix, __VA_ARGS__), \
                  routine(Z, suffix, __VA_ARGS__))

static void factor(raw_call call)
{
    /* Asks for the size only once, since the smallest rows would show the time that takes. */
    static raw_call last;
    static size_t device_bytes, host_bytes;
    static int length;
    const bool is_new = last.routine != call.routine || last.n != call.n || last.is_wide != call.is_wide ||
                        last.arithmetic != call.arithmetic;
    const int n = call.n;
    const cudaDataType type = cuda_type_of(call.arithmetic);
    last = call;
    if (call.routine == POTRF) {
        CHECK(is_new && NARROW(POTRF_IN, _bufferSize, &length));
        CHECK(NARROW(POTRF_IN, , workspace_of_length(call.arithmetic, length), length, info));
    } else if (!call.is_wide) {
        CHECK(is_new && NARROW(GETRF_IN, _bufferSize, &length));
        CHECK(NARROW(GETRF_IN, , workspace_of_length(call.arithmetic, length), call.pivots, info));
    } else {
        CHECK(is_new &&
              cusolverDnXgetrf_bufferSize(solver, defaults, n, n, type, call.C, n, type, &device_bytes, &host_bytes));
        const solver_workspace workspace = workspace_of(device_bytes, host_bytes);
        CHECK(cusolverDnXgetrf(solver, defaults, n, n, type, call.C, n, call.pivots, type, workspace.device,
                               device_bytes, workspace.host, host_bytes, info));
    }
}

static void add_square(raw_call call)
{
#define CALL(routine, type, ...)                                                                                  \
    routine(blas, CUBLAS_OP_N, CUBLAS_OP_N, call.n, call.n, call.n, &(type){__VA_ARGS__}, (void *)call.A, call.n, \
            (void *)call.A, call.n, &(type){__VA_ARGS__}, (void *)call.C, call.n)
    CHECK(BY_ARITHMETIC(call.arithmetic, CALL(cublasDgemm, double, 1), CALL(cublasSgemm, float, 1),
                        CALL(cublasZgemm, cuDoubleComplex, 1, 0)));
#undef CALL
}

static double length_of(const double *data, int64_t count)
{
    double length = 0;
    CHECK(cublasDnrm2_64(blas, count, data, 1, &length));
    return length;
}

static void start(raw_call call)
{
    const int n = call.n;
    double *A = call.A, *C = call.C;
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    switch (call.routine) {
    case POTRF:
    case GETRF:
        factor(call);
        break;
    case COPY_POTRF:
        copy(C, A, (int64_t)n * n);
        factor((raw_call){POTRF, n, .C = C});
        break;
    case POTRS:
        CHECK(cusolverDnDpotrs(solver, lower, n, call.solved_columns, A, n, C, n, info));
        break;
    case GETRS:
        CHECK(cusolverDnDgetrs(solver, CUBLAS_OP_N, n, call.solved_columns, A, n, call.pivots, C, n, info));
        break;
    case GEMM:
        add_square(call);
        break;
    case HEMM:
        CHECK(cublasDsymm(blas, CUBLAS_SIDE_LEFT, lower, n, n, &one, A, n, A, n, &one, C, n));
        break;
    case HERK:
        CHECK(cublasDsyrk(blas, lower, CUBLAS_OP_N, n, n, &one, A, n, &one, C, n));
        break;
    case HER2K:
        CHECK(cublasDsyr2k(blas, lower, CUBLAS_OP_N, n, n, &one, A, n, A, n, &one, C, n));
        break;
    case TRMM: /* out of place, which is its faster way */
        CHECK(cublasDtrmm(blas, CUBLAS_SIDE_LEFT, lower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, n, &one, A, n, A, n, C,
                          n));
        break;
    case TRSM:
        CHECK(cublasDtrsm(blas, CUBLAS_SIDE_LEFT, lower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, n, &one, A, n, C, n));
        break;
    case ADD:
        CHECK(cublasDgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, &one, A, n, &one, C, n, C, n));
        break;
    case COPY:
        CHECK(cublasDgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, &one, A, n, &zero, C, n, C, n));
        break;
    case LASET:
        CHECK(cudaMemset(C, 0, (size_t)n * (size_t)n * sizeof *C));
        set_diagonal(C, n, 1);
        break;
    default:
        copy(C, &(double){length_of(A, (int64_t)n * n)}, 1);
    }
}

static void product(routine_id id, int m, int n, int k, const double *A, const double *B, double *C)
{
    if (id == HERK)
        CHECK(cublasDsyrk(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, n, k, &one, A, k, &zero, C, n));
    else
        CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, A, m, B, k, &zero, C, m));
}

static double difference(double *ours, const double *theirs, int64_t count)
{
    CHECK(cublasDaxpy_64(blas, count, &minus_one, theirs, 1, ours, 1));
    return length_of(ours, count) / length_of(theirs, count);
}

static void multiply(arithmetic in, bool adjoint, int m, int n, const double *A, const double *x, double *y)
{
    const cublasOperation_t op = adjoint ? CUBLAS_OP_C : CUBLAS_OP_N;
    CHECK(in == IN_COMPLEX ? cublasZgemv(blas, op, m, n, &(cuDoubleComplex){1, 0}, (const void *)A, m, (const void *)x,
                                         1, &(cuDoubleComplex){0, 0}, (void *)y, 1)
                           : cublasDgemv(blas, op, m, n, &one, A, m, x, 1, &zero, y, 1));
}

void multiply_by_triangle(arithmetic in, cublasFillMode_t triangle, cublasDiagType_t diagonal, int n, const double *A,
                          int ld, double *x)
{
    CHECK(in == IN_COMPLEX ? cublasZtrmv(blas, triangle, CUBLAS_OP_N, diagonal, n, (const void *)A, ld, (void *)x, 1)
                           : cublasDtrmv(blas, triangle, CUBLAS_OP_N, diagonal, n, A, ld, x, 1));
}

static void multiply_by_factors(arithmetic in, int n, const double *factors, double *x)
{
    multiply_by_triangle(in, CUBLAS_FILL_MODE_UPPER, CUBLAS_DIAG_NON_UNIT, n, factors, n, x);
    multiply_by_triangle(in, CUBLAS_FILL_MODE_LOWER, CUBLAS_DIAG_UNIT, n, factors, n, x);
}

static double bytes_in_use(void)
{
    size_t free_bytes = 0, total = 0;
    CHECK(cudaMemGetInfo(&free_bytes, &total));
    return (double)(total - free_bytes);
}

const peer gpu_peer = {
    .name = name,
    .allocate = allocate,
    .release = release,
    .randomize = randomize,
    .copy = copy,
    .start = start,
    .product = product,
    .finish = finish,
    .length = length_of,
    .difference = difference,
    .multiply = multiply,
    .multiply_by_factors = multiply_by_factors,
    .bytes_in_use = bytes_in_use,
    .qr = &gpu_qr,
    .eigen = &gpu_eigen,
    .has_wide_interface = true,
};

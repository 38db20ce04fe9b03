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
    if (cudaMalloc(&data, (size_t)count * sizeof(double)))
        give_up("the GPU is out of memory");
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

/* Asks for the size only once, since the smallest rows would show the time that takes. */
static solver_workspace workspace_for(raw_call call)
{
    static raw_call last;
    static size_t device_bytes, host_bytes;
    if (last.routine == call.routine && last.n == call.n && last.is_wide == call.is_wide)
        return workspace_of(device_bytes, host_bytes);
    const int n = call.n;
    int length = 0;
    last = call;
    device_bytes = host_bytes = 0;
    if (call.routine == POTRF)
        CHECK(cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, n, call.C, n, &length));
    else if (!call.is_wide)
        CHECK(cusolverDnDgetrf_bufferSize(solver, n, n, call.C, n, &length));
    else
        CHECK(cusolverDnXgetrf_bufferSize(solver, defaults, n, n, CUDA_R_64F, call.C, n, CUDA_R_64F, &device_bytes,
                                          &host_bytes));
    device_bytes += (size_t)length * sizeof(double);
    return workspace_of(device_bytes, host_bytes);
}

static void factor(raw_call call)
{
    const int n = call.n;
    const solver_workspace workspace = workspace_for(call);
    if (call.routine == POTRF)
        CHECK(cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, n, call.C, n, workspace.device,
                               (int)(workspace.device_bytes / sizeof(double)), info));
    else if (!call.is_wide)
        CHECK(cusolverDnDgetrf(solver, n, n, call.C, n, workspace.device, call.pivots, info));
    else
        CHECK(cusolverDnXgetrf(solver, defaults, n, n, CUDA_R_64F, call.C, n, call.pivots, CUDA_R_64F, workspace.device,
                               workspace.device_bytes, workspace.host, workspace.host_bytes, info));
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
        CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, A, n, A, n, &one, C, n));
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

static void multiply(bool transposes, int m, int n, const double *A, const double *x, double *y)
{
    CHECK(cublasDgemv(blas, transposes ? CUBLAS_OP_T : CUBLAS_OP_N, m, n, &one, A, m, x, 1, &zero, y, 1));
}

static void multiply_by_factors(int n, const double *factors, double *x)
{
    CHECK(cublasDtrmv(blas, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, factors, n, x, 1));
    CHECK(cublasDtrmv(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, n, factors, n, x, 1));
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

double *allocate_pinned(int64_t count)
{
    void *data = NULL;
    CHECK(cudaMallocHost(&data, (size_t)count * sizeof(double)));
    return data;
}

void release_pinned(double *data)
{
    CHECK(cudaFreeHost(data));
}

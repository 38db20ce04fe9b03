/* cuBLAS and cuSOLVER on the default stream, with handles and workspace made beforehand. */
#include "tools/bench/bench.h"

#include <cublas_v2.h>
#include <curand.h>
#include <cusolverDn.h>

#define CHECK(call) ((call) ? give_up("failed: " #call) : (void)0)

static const double one = 1, zero = 0, minus_one = -1;
static cublasHandle_t blas;
static cusolverDnHandle_t solver;
static curandGenerator_t generator;
static double *workspace, *device_one;
static int *info, workspace_length, workspace_order;

static const char *name(routine_id id)
{
    return id == POTRF || id == POTRS ? "cuSOLVER" : id == LASET ? "memset" : "cuBLAS";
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

static void randomize(double *A, int n)
{
    open_libraries();
    CHECK(curandGenerateUniformDouble(generator, A, (size_t)n * (size_t)n));
    set_diagonal(A, n, n);
}

static void potrf(int n, double *C)
{
    if (workspace_order != n) {
        CHECK(cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, n, C, n, &workspace_length));
        release(workspace);
        workspace = allocate(workspace_length + 1);
        workspace_order = n;
    }
    CHECK(cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, n, C, n, workspace, workspace_length, info));
}

static double length_of(const double *data, int64_t count)
{
    double length = 0;
    CHECK(cublasDnrm2_64(blas, count, data, 1, &length));
    return length;
}

static void start(routine_id id, int n, const double *A, double *C)
{
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    switch (id) {
    case POTRF:
        potrf(n, C);
        break;
    case POTRS:
        CHECK(cusolverDnDpotrs(solver, lower, n, POTRS_COLUMNS, A, n, C, n, info));
        break;
    case GEMM:
        CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, A, n, A, n, &one, C, n));
        break;
    case HERK:
        CHECK(cublasDsyrk(blas, lower, CUBLAS_OP_N, n, n, &one, A, n, &one, C, n));
        break;
    case TRSM:
        CHECK(cublasDtrsm(blas, CUBLAS_SIDE_LEFT, lower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, n, &one, A, n, C, n));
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

static double difference(double *ours, const double *theirs, int64_t count)
{
    CHECK(cublasDaxpy_64(blas, count, &minus_one, theirs, 1, ours, 1));
    return length_of(ours, count) / length_of(theirs, count);
}

const peer gpu_peer = {name, allocate, release, randomize, copy, start, finish, difference};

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

double gpu_bytes_in_use(void)
{
    size_t free_bytes = 0, total = 0;
    CHECK(cudaMemGetInfo(&free_bytes, &total));
    return (double)(total - free_bytes);
}

#include "codelets/gpu_libraries.h"

#include "codelets/solvers/panel.h"
#include "codelets/solvers/substitution.h"
#include "runtime/codelet_hooks.h"

#include <starpu.h>

/* Each handle brings its own workspace. */
typedef struct {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
} libraries;

static libraries by_worker[STARPU_NMAXWORKERS];

/* cuBLAS loads its kernels at their first use, which would otherwise stall the first factorization. Once for
 * each GPU. */
static void load_kernels(const libraries *l)
{
    enum { N = 2048, HALF = N / 2 };
    const double minus_one = -1, one = 1;
    double *A = NULL;
    cudaStream_t stream = starpu_cuda_get_local_stream();
    if (cudaMalloc((void **)&A, 2 * sizeof *A * N * N) != cudaSuccess)
        return;
    double *C = A + (ptrdiff_t)N * N;
    cublasSetStream(l->blas, stream);
    for (int n = HALF; n <= N; n += HALF) {
        for (int width = n / 4; width <= n; width *= 2)
            cublasDgemm(l->blas, CUBLAS_OP_N, CUBLAS_OP_T, n, width, width, &minus_one, A, N, A, N, &one, C, N);
        cublasDsyrk(l->blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, n, n, &minus_one, A, N, &one, C, N);
    }
    cudaStreamSynchronize(stream);
    cudaFree(A);
}

const char *codelets_open_worker(int worker)
{
    libraries *l = &by_worker[worker];
    const cublasStatus_t status = cublasCreate(&l->blas);
    if (status)
        return cublasGetStatusString(status);
    if (cusolverDnCreate(&l->solver))
        return "cuSOLVER did not start";
    prepare_substitution();
    if (worker == starpu_worker_get_by_devid(STARPU_CUDA_WORKER, starpu_worker_get_devid(worker))) {
        prepare_panels();
        load_kernels(l);
    }
    return NULL;
}

void codelets_close_worker(int worker)
{
    libraries *l = &by_worker[worker];
    if (l->solver)
        cusolverDnDestroy(l->solver);
    if (l->blas)
        cublasDestroy(l->blas);
    *l = (libraries){0};
}

cublasHandle_t cublas_for(const job *j)
{
    check_cublas(j, cublasSetStream(by_worker[j->worker].blas, j->stream));
    return by_worker[j->worker].blas;
}

cusolverDnHandle_t cusolver_for(const job *j)
{
    check_cusolver(j, cusolverDnSetStream(by_worker[j->worker].solver, j->stream));
    return by_worker[j->worker].solver;
}

bool check_cublas(const job *j, cublasStatus_t status)
{
    if (status)
        job_fail(j, status == CUBLAS_STATUS_ALLOC_FAILED ? TG_OUT_OF_MEMORY : TG_DEVICE_ERROR,
                 cublasGetStatusName(status));
    return !status;
}

bool check_cusolver(const job *j, cusolverStatus_t status)
{
    if (status)
        job_fail(j, status == CUSOLVER_STATUS_ALLOC_FAILED ? TG_OUT_OF_MEMORY : TG_DEVICE_ERROR, "cuSOLVER failed");
    return !status;
}

cublasOperation_t cublas_op(operand A)
{
    return !A.seen.transposed ? CUBLAS_OP_N : A.seen.conjugated ? CUBLAS_OP_C : CUBLAS_OP_T;
}

cublasFillMode_t cublas_triangle(operand A)
{
    return look_is_stored_lower(A.seen) ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

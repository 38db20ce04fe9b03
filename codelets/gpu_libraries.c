#include "codelets/gpu_libraries.h"

#include "codelets/blas/lt/choice.h"
#include "codelets/solvers/panel.h"
#include "codelets/solvers/substitution.h"
#include "runtime/codelet_hooks.h"
#include "runtime/workers.h"

#include <starpu.h>

/* Each handle brings its own workspace. */
typedef struct {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    lt_choices *choices; /* the first worker of a GPU has them for all */
} libraries;

static libraries by_worker[STARPU_NMAXWORKERS];

static int first_worker_beside(int worker)
{
    return starpu_worker_get_by_devid(STARPU_CUDA_WORKER, starpu_worker_get_devid(worker));
}

/* cuBLAS loads its kernels at their first use, which would otherwise stall the first factorization. Once for
 * each GPU. */
static void load_kernels(const libraries *l)
{
    enum { N = 2048, HALF = N / 2 };
    const double minus_one = -1, one = 1;
    double *A = NULL;
    cudaStream_t stream = starpu_cuda_get_local_stream();
    if (cublasSetStream(l->blas, stream) || cudaMalloc((void **)&A, 2 * sizeof *A * N * N))
        return;
    double *C = A + (ptrdiff_t)N * N;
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
    cublasStatus_t status = cublasCreate(&l->blas);
    status = status ? status : cublasSetMathMode(l->blas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    if (status)
        return cublasGetStatusString(status);
    if (cusolverDnCreate(&l->solver))
        return "cuSOLVER did not start";
    prepare_substitution();
    const cudaError_t error = cudaGetLastError();
    if (error)
        return cudaGetErrorString(error);
    if (worker != first_worker_beside(worker))
        return NULL;
    if (!prepare_panels())
        return "CUDA does not tell how many multiprocessors the GPU has";
    load_kernels(l);
    l->choices = lt_choices_create();
    return l->choices ? NULL : "the host is out of memory";
}

void codelets_close_worker(int worker)
{
    libraries *l = &by_worker[worker];
    if (l->solver)
        cusolverDnDestroy(l->solver);
    if (l->blas)
        cublasDestroy(l->blas);
    lt_choices_free(l->choices);
    *l = (libraries){0};
}

/* cuBLAS refuses a NULL handle, so nothing runs in the wrong stream. */
cublasHandle_t cublas_for(const job *j)
{
    cublasHandle_t blas = by_worker[j->worker].blas;
    return check_cublas(j, cublasSetStream(blas, j->stream)) ? blas : NULL;
}

/* A handle of cuBLAS holds one of cuBLASLt. */
cublasLtHandle_t cublaslt_for(const job *j)
{
    return (cublasLtHandle_t)by_worker[j->worker].blas;
}

struct lt_choices *kernel_choices_for(const job *j)
{
    return by_worker[first_worker_beside(j->worker)].choices;
}

const tg_hardware *hardware_for(const job *j)
{
    return workers_gpu_hardware(starpu_worker_get_devid(j->worker));
}

/* cuSOLVER does not, so the caller must look. */
cusolverDnHandle_t cusolver_for(const job *j)
{
    cusolverDnHandle_t solver = by_worker[j->worker].solver;
    return check_cusolver(j, cusolverDnSetStream(solver, j->stream)) ? solver : NULL;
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

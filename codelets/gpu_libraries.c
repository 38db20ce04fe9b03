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
    cublasSetMathMode(l->blas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    if (cusolverDnCreate(&l->solver))
        return "cuSOLVER did not start";
    prepare_substitution();
    if (worker != first_worker_beside(worker))
        return NULL;
    prepare_panels();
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

cublasHandle_t cublas_for(const job *j)
{
    check_cublas(j, cublasSetStream(by_worker[j->worker].blas, j->stream));
    return by_worker[j->worker].blas;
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

/* Eigenproblems through cuSOLVER. */
#include "tools/bench/eigen/eigen.h"
#include "tools/bench/gpu_peer.h"

static const cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER;
static const cuDoubleComplex one = {1, 0}, zero = {0, 0};
static solver_workspace workspace;

static cudaDataType type_of_values(eigenproblem p)
{
    return p.arithmetic == IN_FLOAT ? CUDA_R_32F : CUDA_R_64F;
}

static cusolverEigMode_t mode_of(eigenproblem p)
{
    return p.vectors > 0 ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

#define GENERALIZED(p) solver, CUSOLVER_EIG_TYPE_1, mode_of(p), LOWER, (p).n, (p).A, (p).n, (p).B, (p).n, (p).w
#define WHOLE(p)                                                                                                      \
    solver, defaults, mode_of(p), LOWER, (p).n, cuda_type_of((p).arithmetic), (p).A, (p).n, type_of_values(p), (p).w, \
        cuda_type_of((p).arithmetic)
#define RANGE(p)                                                                                                  \
    solver, defaults, mode_of(p), CUSOLVER_EIG_RANGE_I, LOWER, (p).n, cuda_type_of((p).arithmetic), (p).A, (p).n, \
        &(double){0}, &(double){0}, 1, (p).values, &(int64_t){0}, type_of_values(p), (p).w,                       \
        cuda_type_of((p).arithmetic)

static double prepare(eigenproblem p)
{
    size_t device_bytes = 0, host_bytes = 0;
    int length = 0;
    if (p.B)
        CHECK(cusolverDnDsygvd_bufferSize(GENERALIZED(p), &length));
    else if (p.values < p.n)
        CHECK(cusolverDnXsyevdx_bufferSize(RANGE(p), &device_bytes, &host_bytes));
    else
        CHECK(cusolverDnXsyevd_bufferSize(WHOLE(p), &device_bytes, &host_bytes));
    workspace = workspace_of(device_bytes + (size_t)length * sizeof(double), host_bytes);
    return (double)workspace.device_bytes;
}

static void solve(eigenproblem p)
{
    const solver_workspace w = workspace;
    if (p.B)
        CHECK(cusolverDnDsygvd(GENERALIZED(p), w.device, (int)(w.device_bytes / sizeof(double)), info));
    else if (p.values < p.n)
        CHECK(cusolverDnXsyevdx(RANGE(p), w.device, w.device_bytes, w.host, w.host_bytes, info));
    else
        CHECK(cusolverDnXsyevd(WHOLE(p), w.device, w.device_bytes, w.host, w.host_bytes, info));
}

static void multiply(eigenproblem p, const double *M, const double *x, double *y)
{
    CHECK(p.arithmetic == IN_COMPLEX
              ? cublasZhemv(blas, LOWER, p.n, &one, (const void *)M, p.n, (const void *)x, 1, &zero, (void *)y, 1)
              : cublasDsymv(blas, LOWER, p.n, &one.x, M, p.n, x, 1, &zero.x, y, 1));
}

const eigen_peer gpu_eigen = {prepare, solve, multiply};

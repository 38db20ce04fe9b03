/* What the files of the peer on the GPU share. */
#ifndef BENCH_GPU_PEER_H
#define BENCH_GPU_PEER_H

#include "tools/bench/bench.h"

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#define CHECK(call) ((call) ? give_up("failed: " #call) : (void)0)

#define BY_ARITHMETIC(in, in_double, in_float, in_complex) \
    ((in) == IN_FLOAT ? (in_float) : (in) == IN_COMPLEX ? (in_complex) : (in_double))

static inline cudaDataType cuda_type_of(arithmetic in)
{
    return BY_ARITHMETIC(in, CUDA_R_64F, CUDA_R_32F, CUDA_C_64F);
}

/* Made by the first randomize. */
extern cublasHandle_t blas;
extern cusolverDnHandle_t solver;
extern cusolverDnParams_t defaults;
extern int *info;

typedef struct {
    size_t device_bytes, host_bytes;
    double *device, *host;
} solver_workspace;

/* One for all routines. It only grows, so the work falls to a warm-up run. */
solver_workspace workspace_of(size_t device_bytes, size_t host_bytes);
/* For the 32-bit interface, which counts in elements. */
void *workspace_of_length(arithmetic in, int length);
/* x = T x, for a triangle of A. */
void multiply_by_triangle(arithmetic in, cublasFillMode_t triangle, cublasDiagType_t diagonal, int n, const double *A,
                          int ld, double *x);

#endif

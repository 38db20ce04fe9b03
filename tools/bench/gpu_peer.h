/* What the files of the peer on the GPU share. */
#ifndef BENCH_GPU_PEER_H
#define BENCH_GPU_PEER_H

#include "tools/bench/bench.h"

#include <cublas_v2.h>
#include <cusolverDn.h>

#define CHECK(call) ((call) ? give_up("failed: " #call) : (void)0)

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

#endif

/* A product as cuBLASLt takes it. Nothing in this folder knows the runtime, so that the benchmark can time it alone. */
#ifndef CODELETS_BLAS_LT_PROBLEM_H
#define CODELETS_BLAS_LT_PROBLEM_H

#include "heuristics/matmul/backends.h"

#include <cublasLt.h>

/* All on which the choice of a kernel depends. It has no padding, so it can be hashed and compared. */
typedef struct {
    int32_t m, n, k;
    int32_t lda, ldb, ldc;
    int16_t alignment_a, alignment_b, alignment_c; /* of the addresses, from lt_alignment */
    uint8_t input_type, result_type;               /* tg_type */
    uint8_t op_a, op_b;                            /* cublasOperation_t */
    uint8_t beta;                                  /* tg_beta_kind */
    uint8_t in_tf32;
    int32_t multiprocessors; /* that the kernel is to be made for, or 0 for all */
} lt_shape;

typedef struct {
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t A, B, C;
} lt_problem;

typedef struct {
    const void *alpha, *A, *B, *beta;
    void *C;
    const void *addend; /* what beta multiplies, laid out like C; or NULL for C */
} lt_operands;

int16_t lt_alignment(const void *address);
cudaDataType lt_type(tg_type type);
cudaDataType lt_scalar_type(const lt_shape *shape);
cublasComputeType_t lt_compute_type(const lt_shape *shape);
/* The same question for the heuristics. */
tg_matmul_problem lt_matmul(const lt_shape *shape);

cublasStatus_t lt_describe(const lt_shape *shape, lt_problem *problem);
cublasStatus_t lt_run(cublasLtHandle_t lt, lt_problem *problem, const cublasLtMatmulAlgo_t *algorithm,
                      lt_operands operands, void *workspace, size_t workspace_bytes, cudaStream_t stream);
/* cuBLAS's own choice, on the handle's stream and in its workspace. It takes no addend. */
cublasStatus_t lt_run_default(cublasHandle_t blas, const lt_shape *shape, lt_operands operands);

#endif

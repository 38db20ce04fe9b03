/* Each GPU worker's cuBLAS and cuSOLVER, and operands as those take them. */
#ifndef CODELETS_GPU_LIBRARIES_H
#define CODELETS_GPU_LIBRARIES_H

#include "runtime/job.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cusolverDn.h>

/* Set to the job's stream. */
cublasHandle_t cublas_for(const job *j);
cusolverDnHandle_t cusolver_for(const job *j);

cublasLtHandle_t cublaslt_for(const job *j);
/* Of the job's GPU. */
struct lt_choices *kernel_choices_for(const job *j);
const tg_hardware *hardware_for(const job *j);

/* An error makes the job's call fail. Both return whether all went well. */
bool check_cublas(const job *j, cublasStatus_t status);
bool check_cusolver(const job *j, cusolverStatus_t status);

cublasOperation_t cublas_op(operand A);
cublasFillMode_t cublas_triangle(operand A);

#endif

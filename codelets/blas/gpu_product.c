#include "codelets/blas/gpu_product.h"

static cudaDataType cuda_type(tg_type type)
{
    static const cudaDataType types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUDA_R_16F, CUDA_R_16BF};
    return types[type];
}

static cublasComputeType_t compute_type(tg_type type, bool in_tf32)
{
    if (type == TG_DOUBLE || type == TG_COMPLEX_DOUBLE)
        return CUBLAS_COMPUTE_64F;
    return in_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

void gpu_product(const job *j, bool in_tf32, scalar alpha, operand A, operand B, scalar beta, operand C)
{
    check_cublas(j, cublasGemmEx(cublas_for(j), cublas_op(A), cublas_op(B), C.rows, C.cols, A.cols, &alpha, A.data,
                                 cuda_type(A.type), A.ld, B.data, cuda_type(B.type), B.ld, &beta, C.data,
                                 cuda_type(C.type), C.ld, compute_type(C.type, in_tf32), CUBLAS_GEMM_DEFAULT));
}

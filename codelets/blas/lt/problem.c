#include "codelets/blas/lt/problem.h"

#include "runtime/types.h"

/* cuBLASLt asks for no more. */
enum { BEST_ALIGNMENT = 256 };

static int16_t alignment_of(uintptr_t bytes)
{
    return (int16_t)((bytes | BEST_ALIGNMENT) & -(bytes | BEST_ALIGNMENT));
}

int16_t lt_alignment(const void *address)
{
    return alignment_of((uintptr_t)address);
}

cudaDataType lt_type(tg_type type)
{
    static const cudaDataType types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUDA_R_16F, CUDA_R_16BF};
    return types[type];
}

cudaDataType lt_scalar_type(const lt_shape *shape)
{
    return lt_type(is_blas_type(shape->input_type) ? shape->input_type : TG_FLOAT);
}

cublasComputeType_t lt_compute_type(const lt_shape *shape)
{
    if (shape->input_type == TG_DOUBLE || shape->input_type == TG_COMPLEX_DOUBLE)
        return CUBLAS_COMPUTE_64F;
    return shape->in_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

static const char *precision_of(const lt_shape *shape)
{
    static const char *const own[] = {"SSS", "DDD", "CCC", "ZZZ", "HSH", "TST"};
    if (shape->in_tf32 && is_single(shape->input_type))
        return shape->input_type == TG_FLOAT ? "SFS" : "CFC";
    if (shape->input_type != shape->result_type)
        return shape->input_type == TG_HALF ? "HSS" : "TSS";
    return own[shape->input_type];
}

static int alignment_of_columns(int16_t address, int32_t ld, tg_type type)
{
    return alignment_of((uintptr_t)(address | ld * type_size(type)));
}

tg_matmul_problem lt_matmul(const lt_shape *shape)
{
    return (tg_matmul_problem){.m = shape->m,
                               .n = shape->n,
                               .k = shape->k,
                               .precision = precision_of(shape),
                               .layout =
                                   (tg_matmul_layout)(2 * (shape->op_a != CUBLAS_OP_N) + (shape->op_b != CUBLAS_OP_N)),
                               .beta = (tg_beta_kind)shape->beta,
                               .alignment_a = alignment_of_columns(shape->alignment_a, shape->lda, shape->input_type),
                               .alignment_b = alignment_of_columns(shape->alignment_b, shape->ldb, shape->input_type),
                               .alignment_c = alignment_of_columns(shape->alignment_c, shape->ldc, shape->result_type)};
}

static cublasStatus_t describe_matrix(cublasLtMatrixLayout_t layout, tg_type type, int op, int32_t rows, int32_t cols,
                                      int32_t ld)
{
    const bool is_plain = op == CUBLAS_OP_N;
    return cublasLtMatrixLayoutInit(layout, lt_type(type), (uint64_t)(is_plain ? rows : cols),
                                    (uint64_t)(is_plain ? cols : rows), ld);
}

static cublasStatus_t set_attribute(lt_problem *problem, cublasLtMatmulDescAttributes_t attribute, int32_t value)
{
    return cublasLtMatmulDescSetAttribute(&problem->operation, attribute, &value, sizeof value);
}

cublasStatus_t lt_describe(const lt_shape *shape, lt_problem *problem)
{
    const tg_type input = shape->input_type, result = shape->result_type;
    cublasStatus_t status = cublasLtMatmulDescInit(&problem->operation, lt_compute_type(shape), lt_scalar_type(shape));
    status = status ? status : set_attribute(problem, CUBLASLT_MATMUL_DESC_TRANSA, shape->op_a);
    status = status ? status : set_attribute(problem, CUBLASLT_MATMUL_DESC_TRANSB, shape->op_b);
    if (!status && shape->multiprocessors > 0)
        status = set_attribute(problem, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, shape->multiprocessors);
    status = status ? status : describe_matrix(&problem->A, input, shape->op_a, shape->m, shape->k, shape->lda);
    status = status ? status : describe_matrix(&problem->B, input, shape->op_b, shape->k, shape->n, shape->ldb);
    return status ? status : describe_matrix(&problem->C, result, CUBLAS_OP_N, shape->m, shape->n, shape->ldc);
}

cublasStatus_t lt_run(cublasLtHandle_t lt, lt_problem *problem, const cublasLtMatmulAlgo_t *algorithm,
                      lt_operands operands, void *workspace, size_t workspace_bytes, cudaStream_t stream)
{
    return cublasLtMatmul(lt, &problem->operation, operands.alpha, operands.A, &problem->A, operands.B, &problem->B,
                          operands.beta, operands.addend ? operands.addend : operands.C, &problem->C, operands.C,
                          &problem->C, algorithm, workspace, workspace_bytes, stream);
}

cublasStatus_t lt_run_default(cublasHandle_t blas, const lt_shape *shape, lt_operands operands)
{
    const cudaDataType input = lt_type(shape->input_type);
    return cublasGemmEx(blas, shape->op_a, shape->op_b, shape->m, shape->n, shape->k, operands.alpha, operands.A, input,
                        shape->lda, operands.B, input, shape->ldb, operands.beta, operands.C,
                        lt_type(shape->result_type), shape->ldc, lt_compute_type(shape), CUBLAS_GEMM_DEFAULT);
}

#include "codelets/blas/gpu_product.h"
#include "codelets/blas/operands.h"
#include "codelets/math/emulation.h"
#include "codelets/math/widened_product.h"

static void on_cpu(scalar alpha, operand A, operand B, scalar beta, operand C)
{
#define CALL(routine, alpha, beta)                                                                                    \
    routine(CblasColMajor, cblas_op(A), cblas_op(B), C.rows, C.cols, A.cols, alpha, A.data, A.ld, B.data, B.ld, beta, \
            C.data, C.ld)
    BY_TYPE(C.type, CALL(cblas_sgemm, alpha.s, beta.s), CALL(cblas_dgemm, alpha.d, beta.d),
            CALL(cblas_cgemm, &alpha, &beta), CALL(cblas_zgemm, &alpha, &beta));
#undef CALL
}

#ifdef HAVE_CUDA
static void on_gpu(job *j, scalar alpha, operand A, operand B, scalar beta, operand C)
{
    const bool is_moved = takes_matrix_units(j, A.type, C.rows, C.cols, A.cols);
    if (!is_moved || j->math == MATH_TF32)
        gpu_product(j, is_moved, alpha, A, B, beta, C);
    else if (!multiply_emulated(j, alpha, A, B, beta, C))
        gpu_product(j, false, alpha, A, B, beta, C);
}
#endif

void multiply(job *j, tg_scalar alpha, operand A, operand B, tg_scalar beta, operand C)
{
    beta = factor_for_blas(j, beta, C);
    const scalar a = scalar_of(C.type, alpha), b = scalar_of(C.type, beta);
    if (!j->stream && !is_blas_type(A.type))
        multiply_widened(j, alpha, A, B, beta, C);
    else
        CPU_OR_GPU(j, on_cpu(a, A, B, b, C), on_gpu(j, a, A, B, b, C));
}

static void body(job *j)
{
    const blas_arguments *a = j->arguments;
    const operand A = as_blas_input(j, j->operands[0]), B = as_blas_input(j, j->operands[1]);
    if (A.data && B.data)
        multiply(j, a->alpha, A, B, a->beta, j->operands[2]);
}

void task_gemm(call *c, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    static const codelet named = {.name = "gemm", .cpu = body, .gpu = GPU_BODY(body)};
    const blas_arguments a = {.alpha = alpha, .beta = beta};
    if (C.look.transposed)
        task_gemm(c, alpha, transposed(B), transposed(A), beta, transposed(C));
    else if (C.look.conjugated)
        task_gemm(c, conj(alpha), conjugated(A), conjugated(B), conj(beta), conjugated(C));
    else
        task_submit(c, &(task){&named,
                               {{A, READS}, {B, READS}, {C, mode_for_factor(beta)}},
                               &a,
                               sizeof a,
                               work_on(GEMM, A.type, C.rows, C.cols, A.cols),
                               /* A partial sum elsewhere would have the type of C. */
                               .addition = beta == 1 && is_blas_type(C.type) ? ADDS : NO_ADDITION});
}

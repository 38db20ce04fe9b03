#include "codelets/leaf.h"

typedef struct {
    operand A, B, C;
    scalar alpha, beta;
} product;

static bool unfold(job *j, product *p)
{
    const blas_arguments *a = j->arguments;
    const operand A = as_blas_input(j, j->operands[0]), B = as_blas_input(j, j->operands[1]), C = j->operands[2];
    *p = (product){A, B, C, scalar_of(C.type, a->alpha), scalar_of(C.type, a->beta)};
    return A.data && B.data;
}

static void on_cpu(job *j)
{
    product p;
    if (!unfold(j, &p))
        return;
#define CALL(routine, alpha, beta)                                                                              \
    routine(CblasColMajor, cblas_op(p.A), cblas_op(p.B), p.C.rows, p.C.cols, p.A.cols, alpha, p.A.data, p.A.ld, \
            p.B.data, p.B.ld, beta, p.C.data, p.C.ld)
    BY_TYPE(p.C.type, CALL(cblas_sgemm, p.alpha.s, p.beta.s), CALL(cblas_dgemm, p.alpha.d, p.beta.d),
            CALL(cblas_cgemm, &p.alpha, &p.beta), CALL(cblas_zgemm, &p.alpha, &p.beta));
#undef CALL
}

#ifdef HAVE_CUDA
static void on_gpu(job *j)
{
    product p;
    if (!unfold(j, &p))
        return;
#define CALL(routine)                                                                                                \
    routine(cublas_for(j), cublas_op(p.A), cublas_op(p.B), p.C.rows, p.C.cols, p.A.cols, (void *)&p.alpha, p.A.data, \
            p.A.ld, p.B.data, p.B.ld, (void *)&p.beta, p.C.data, p.C.ld)
    check_cublas(j, BY_TYPE(p.C.type, CALL(cublasSgemm), CALL(cublasDgemm), CALL(cublasCgemm), CALL(cublasZgemm)));
#undef CALL
}
#endif

void task_gemm(call *c, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    static const codelet named = {.name = "gemm", .cpu = on_cpu, .gpu = GPU_BODY(on_gpu)};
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
                               work_on(GEMM, C.type, C.rows, C.cols, A.cols),
                               0});
}

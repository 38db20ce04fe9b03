#include "codelets/leaf.h"

typedef struct {
    operand A, C;
    scalar alpha, beta;
} update;

static bool unfold(job *j, update *u)
{
    const blas_arguments *a = j->arguments;
    operand A = j->operands[0];
    /* A complex herk takes A or its adjoint, and nothing between. */
    if (is_complex(A.type) && A.seen.transposed != A.seen.conjugated)
        A = with_other_conjugation(j, A);
    *u = (update){A, j->operands[1], scalar_of(A.type, a->alpha), scalar_of(A.type, a->beta)};
    return A.data != NULL;
}

static void on_cpu(job *j)
{
    update u;
    if (!unfold(j, &u))
        return;
#define CALL(routine, real)                                                                                        \
    routine(CblasColMajor, cblas_triangle(u.C), cblas_op(u.A), u.A.rows, u.A.cols, u.alpha.real, u.A.data, u.A.ld, \
            u.beta.real, u.C.data, u.C.ld)
    BY_TYPE(u.C.type, CALL(cblas_ssyrk, s), CALL(cblas_dsyrk, d), CALL(cblas_cherk, s), CALL(cblas_zherk, d));
#undef CALL
}

#ifdef HAVE_CUDA
static void on_gpu(job *j)
{
    update u;
    if (!unfold(j, &u))
        return;
#define CALL(routine, real)                                                                                           \
    routine(cublas_for(j), cublas_triangle(u.C), cublas_op(u.A), u.A.rows, u.A.cols, &u.alpha.real, u.A.data, u.A.ld, \
            &u.beta.real, u.C.data, u.C.ld)
    check_cublas(
        j, BY_TYPE(u.C.type, CALL(cublasSsyrk, s), CALL(cublasDsyrk, d), CALL(cublasCherk, s), CALL(cublasZherk, d)));
#undef CALL
}
#endif

void task_herk(call *c, double alpha, view A, double beta, view C)
{
    static const codelet named = {.name = "herk", .cpu = on_cpu, .gpu = GPU_BODY(on_gpu), .rank = 2};
    const blas_arguments a = {.alpha = alpha, .beta = beta};
    /* The transpose of a Hermitian matrix is its conjugate. */
    if (C.look.transposed != C.look.conjugated)
        A = conjugated(A);
    task_submit(c, &(task){&named,
                           {{A, READS}, {as_stored(C), mode_for_factor(beta)}},
                           &a,
                           sizeof a,
                           work_on(HERK, C.type, C.rows, C.cols, A.cols),
                           .addition = beta == 1 ? ADDS_HERMITIAN : NO_ADDITION});
}

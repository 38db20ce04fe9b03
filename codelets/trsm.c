#include "codelets/leaf.h"
#include "codelets/substitution.h"

typedef struct {
    operand A, B;
    scalar alpha;
    bool left;
} solve;

static bool unfold(job *j, solve *s)
{
    const blas_arguments *a = j->arguments;
    const operand A = as_blas_input(j, j->operands[0]);
    *s = (solve){A, j->operands[1], scalar_of(A.type, a->alpha), a->side == TG_LEFT};
    return A.data != NULL;
}

static void on_cpu(job *j)
{
    solve s;
    if (!unfold(j, &s))
        return;
#define CALL(routine, alpha)                                                                    \
    routine(CblasColMajor, s.left ? CblasLeft : CblasRight, cblas_triangle(s.A), cblas_op(s.A), \
            s.A.seen.unit ? CblasUnit : CblasNonUnit, s.B.rows, s.B.cols, alpha, s.A.data, s.A.ld, s.B.data, s.B.ld)
    BY_TYPE(s.B.type, CALL(cblas_strsm, s.alpha.s), CALL(cblas_dtrsm, s.alpha.d), CALL(cblas_ctrsm, &s.alpha),
            CALL(cblas_ztrsm, &s.alpha));
#undef CALL
}

#ifdef HAVE_CUDA
static void on_gpu(job *j)
{
    solve s;
    if (!unfold(j, &s) || try_substitution(j, s.left, s.alpha.d, &s.A, &s.B))
        return;
#define CALL(routine)                                                                                                \
    routine(cublas_for(j), s.left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, cublas_triangle(s.A), cublas_op(s.A),      \
            s.A.seen.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, s.B.rows, s.B.cols, (void *)&s.alpha, s.A.data, \
            s.A.ld, s.B.data, s.B.ld)
    check_cublas(j, BY_TYPE(s.B.type, CALL(cublasStrsm), CALL(cublasDtrsm), CALL(cublasCtrsm), CALL(cublasZtrsm)));
#undef CALL
}
#endif

void task_trsm(call *c, tg_side side, tg_scalar alpha, view A, view B)
{
    static const codelet named = {.name = "trsm", .cpu = on_cpu, .gpu = GPU_BODY(on_gpu), .rank = 1};
    const blas_arguments a = {.alpha = alpha, .side = side};
    if (B.look.transposed)
        task_trsm(c, side == TG_LEFT ? TG_RIGHT : TG_LEFT, alpha, transposed(A), transposed(B));
    else if (B.look.conjugated)
        task_trsm(c, side, conj(alpha), conjugated(A), conjugated(B));
    else
        task_submit(c, &(task){&named,
                               {{A, READS}, {B, UPDATES}},
                               &a,
                               sizeof a,
                               work_on(TRSM, B.type, A.rows, side == TG_LEFT ? B.cols : B.rows, 0),
                               0});
}

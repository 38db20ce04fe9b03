#include "codelets/blas/operands.h"
#include "codelets/elements/assign.h"

static void on_cpu(bool left, scalar alpha, operand A, operand B)
{
#define CALL(routine, alpha)                                                              \
    routine(CblasColMajor, left ? CblasLeft : CblasRight, cblas_triangle(A), cblas_op(A), \
            A.seen.unit ? CblasUnit : CblasNonUnit, B.rows, B.cols, alpha, A.data, A.ld, B.data, B.ld)
    BY_TYPE(B.type, CALL(cblas_strmm, alpha.s), CALL(cblas_dtrmm, alpha.d), CALL(cblas_ctrmm, &alpha),
            CALL(cblas_ztrmm, &alpha));
#undef CALL
}

#ifdef HAVE_CUDA
/* Large enough to keep a GPU busy, and small enough for the scratch memory that the streams keep. */
enum { SLICE_ELEMENTS = 1 << 21, LEAST_SLICE_WIDTH = 1024 };

static void multiply_through_copy(job *j, bool left, scalar alpha, operand A, operand B)
{
    const operand old = job_scratch_tile(j, B.type, B.rows, B.cols);
    if (!old.data)
        return;
    copy_operand(j, B, old);
#define CALL(routine)                                                                                            \
    routine(cublas_for(j), left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, cublas_triangle(A), cublas_op(A),        \
            A.seen.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, B.rows, B.cols, (void *)&alpha, A.data, A.ld, \
            old.data, old.ld, B.data, B.ld)
    check_cublas(j, BY_TYPE(B.type, CALL(cublasStrmm), CALL(cublasDtrmm), CALL(cublasCtrmm), CALL(cublasZtrmm)));
#undef CALL
    job_free_last_scratch(j);
}

/* cuBLAS has little parallelism in place, so it reads a copy of B, slice by slice. */
static void multiply_by_slices(job *j, bool left, scalar alpha, operand A, operand B)
{
    const int64_t count = left ? B.cols : B.rows,
                  width = max64(1, SLICE_ELEMENTS / LEAST_SLICE_WIDTH / A.rows) * LEAST_SLICE_WIDTH;
    for (int64_t first = 0; first < count; first += width)
        multiply_through_copy(j, left, alpha, A, slice(!left, B, (int)first, (int)min64(width, count - first)));
}

static void on_gpu(job *j, bool left, tg_scalar alpha, operand A, operand B)
{
    const int base = base_for_math(j, left, A, B);
    if (A.rows <= base) {
        multiply_by_slices(j, left, scalar_of(B.type, alpha), A, B);
        return;
    }
    const triangle_halves h = halves_of_triangle(left, A, B, base);
    on_gpu(j, left, alpha, h.late, h.with_late);
    multiply_on_side(j, left, alpha, h.between, h.with_early, 1, h.with_late);
    on_gpu(j, left, alpha, h.early, h.with_early);
}
#endif

static void body(job *j)
{
    const blas_arguments *a = j->arguments;
    const bool left = a->side == TG_LEFT;
    const operand A = as_blas_input(j, j->operands[0]), B = j->operands[1];
    const tg_scalar alpha = factor_for_blas(j, a->alpha, B);
    if (A.data)
        CPU_OR_GPU(j, on_cpu(left, scalar_of(B.type, alpha), A, B), on_gpu(j, left, alpha, A, B));
}

void task_trmm(call *c, tg_side side, tg_scalar alpha, view A, view B)
{
    static const codelet trmm = {.name = "trmm", .cpu = body, .gpu = GPU_BODY(body), .rank = 1};
    submit_with_triangle(c, &trmm, side, alpha, A, B);
}

#include "codelets/blas/operands.h"
#include "codelets/elements/element.h"
#include "codelets/solvers/on_copies.h"
#include "codelets/solvers/substitution.h"
#include "runtime/crew.h"

#include <float.h>
#include <limits.h>
#include <math.h>

/* A solve is slower than a product of the same size, so larger triangles than these are halved, which leaves most of
 * the work to GEMM. That does not pay for a few right-hand sides on a core, nor where cuBLAS would take the halves. */
enum { CPU_BASE = 32, GPU_BASE = 512 };
/* Each share of the right-hand sides reads the whole triangle. */
enum { MOST_SHARES = 6, LEAST_SHARE = 64 };

static void on_cpu(bool left, scalar alpha, operand A, operand B)
{
#define CALL(routine, alpha)                                                              \
    routine(CblasColMajor, left ? CblasLeft : CblasRight, cblas_triangle(A), cblas_op(A), \
            A.seen.unit ? CblasUnit : CblasNonUnit, B.rows, B.cols, alpha, A.data, A.ld, B.data, B.ld)
    BY_TYPE(B.type, CALL(cblas_strsm, alpha.s), CALL(cblas_dtrsm, alpha.d), CALL(cblas_ctrsm, &alpha),
            CALL(cblas_ztrsm, &alpha));
#undef CALL
}

#ifdef HAVE_CUDA
static void on_gpu(job *j, bool left, tg_scalar factor, operand A, operand B)
{
    const scalar alpha = scalar_of(B.type, factor);
#define CALL(routine)                                                                                            \
    routine(cublas_for(j), left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, cublas_triangle(A), cublas_op(A),        \
            A.seen.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, B.rows, B.cols, (void *)&alpha, A.data, A.ld, \
            B.data, B.ld)
    if (suits_substitution(left, &A, &B))
        launch_substitution(j, left, alpha.d, &A, &B);
    else if (!substitute_on_copies(j, left, factor, A, B))
        check_cublas(j, BY_TYPE(B.type, CALL(cublasStrsm), CALL(cublasDtrsm), CALL(cublasCtrsm), CALL(cublasZtrsm)));
#undef CALL
}

static int base_on_gpu(const job *j, bool left, operand A, operand B)
{
    /* The products between the halves would follow the option math. */
    if (j->math != MATH_DEFAULT && is_single(B.type) && has_few_right_hand_sides(left, B))
        return INT_MAX;
    const bool has_kernel = suits_substitution(left, &A, &B) || suits_substitution_on_copies(j, left, A, B, GPU_BASE);
    return has_kernel ? GPU_BASE : base_for_math(j, left, A, B);
}
#endif

/* BLAS multiplies by a pivot's reciprocal, which overflows for a subnormal one and comes out as 0 for a huge complex
 * one. This power of two brings such a pivot into range, and is 1 for any other. */
static double lift_for(tg_type type, number pivot)
{
    const double least = is_single(type) ? (double)FLT_MIN : DBL_MIN, size = fabs(pivot.re) + fabs(pivot.im);
    return size > 0 && size < least ? 0x1p56 : size > 1 / least ? 0x1p-4 : 1;
}

static bool has_extreme_pivot(operand A)
{
    for (int d = 0; d < A.rows && !A.seen.unit; d++)
        if (lift_for(A.type, load(&A, d, d)) != 1)
            return true;
    return false;
}

static void divide_in_two_steps(bool left, scalar alpha, operand A, operand B)
{
    const number pivot = load(&A, 0, 0);
    const double lift = lift_for(A.type, pivot);
    scalar divisor = scalar_of(A.type, CMPLX(lift * pivot.re, lift * pivot.im));
    A.data = &divisor;
    A.seen.conjugated = A.seen.transposed = false;
    on_cpu(left, alpha, A, B);
    divisor = scalar_of(A.type, 1 / lift);
    on_cpu(left, scalar_of(A.type, 1), A, B);
}

static void solve(job *j, bool left, tg_scalar alpha, operand A, operand B, int base)
{
    if (A.rows <= base && CPU_OR_GPU(j, has_extreme_pivot(A), false)) {
        if (A.rows == 1)
            divide_in_two_steps(left, scalar_of(B.type, alpha), A, B);
        else
            solve(j, left, alpha, A, B, A.rows / 2);
        return;
    }
    if (A.rows <= base) {
        CPU_OR_GPU(j, on_cpu(left, scalar_of(B.type, alpha), A, B), on_gpu(j, left, alpha, A, B));
        return;
    }
    const triangle_halves h = halves_of_triangle(left, A, B, base);
    solve(j, left, alpha, h.early, h.with_early, base);
    multiply_on_side(j, left, -1, h.between, h.with_early, alpha, h.with_late);
    solve(j, left, 1, h.late, h.with_late, base);
}

void solve_triangle(job *j, bool left, tg_scalar alpha, operand A, operand B)
{
    solve(j, left, factor_for_blas(j, alpha, B), A, B,
          CPU_OR_GPU(j, has_few_right_hand_sides(left, B) ? INT_MAX : CPU_BASE, base_on_gpu(j, left, A, B)));
}

typedef struct {
    job *j;
    operand A;
} shared_solve;

static void solve_share(const void *arg, int first, int end)
{
    const shared_solve *s = arg;
    const blas_arguments *a = s->j->arguments;
    const bool left = a->side == TG_LEFT;
    solve_triangle(s->j, left, a->alpha, s->A, slice(!left, s->j->operands[1], first, end - first));
}

static void body(job *j)
{
    const shared_solve s = {j, as_blas_input(j, j->operands[0])};
    const operand B = j->operands[1];
    const int count = ((const blas_arguments *)j->arguments)->side == TG_LEFT ? B.cols : B.rows;
    if (s.A.data)
        share_loop(j, solve_share, &s, count, (int)divide_up(count, (int64_t)MOST_SHARES * LEAST_SHARE) * LEAST_SHARE);
}

void task_trsm(call *c, tg_side side, tg_scalar alpha, view A, view B)
{
    static const codelet named = {.name = "trsm", .cpu = body, .gpu = GPU_BODY(body), .rank = 1};
    submit_with_triangle(c, &named, side, alpha, A, B);
}

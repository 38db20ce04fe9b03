/* hemm and symm, made of GEMMs, since BLAS's own cannot transpose B. */
#include "codelets/blas/operands.h"
#include "codelets/elements/assign.h"

/* A triangle is halved down to this order, and then written out in full. */
enum { CPU_BASE = 96, GPU_BASE = 1024 };

typedef struct {
    tg_scalar alpha, beta;
    symmetry kind;
    bool left;
} product;

static void multiply_in_full(job *j, const product *p, operand A, operand B, operand C)
{
    const operand full = job_scratch_tile(j, A.type, A.rows, A.rows);
    if (!full.data)
        return;
    operand below = full, above = full;
    below.seen.highest = 0;
    above.seen.lowest = 1;
    copy_operand(j, A, below);
    copy_operand(j, mirrored_operand(p->kind, A), above);
    if (p->kind == HERMITIAN)
        make_diagonal_real(j, full);
    multiply_on_side(j, p->left, p->alpha, full, B, p->beta, C);
    job_free_last_scratch(j);
}

/* A is a lower triangle. */
static void multiply_by_halves(job *j, const product *p, operand A, operand B, operand C, int base)
{
    if (A.rows <= base) {
        multiply_in_full(j, p, A, B, C);
        return;
    }
    const int cut = (int)divide_up(A.rows / 2, base) * base, rest = A.rows - cut;
    const operand B1 = slice(p->left, B, 0, cut), B2 = slice(p->left, B, cut, rest);
    const operand C1 = slice(p->left, C, 0, cut), C2 = slice(p->left, C, cut, rest);
    const operand below = operand_part(A, cut, 0, rest, cut), above = mirrored_operand(p->kind, below);
    multiply_by_halves(j, p, operand_part(A, 0, 0, cut, cut), B1, C1, base);
    multiply_by_halves(j, p, operand_part(A, cut, cut, rest, rest), B2, C2, base);
    multiply_on_side(j, p->left, p->alpha, p->left ? above : below, B2, 1, C1);
    multiply_on_side(j, p->left, p->alpha, p->left ? below : above, B1, 1, C2);
}

static void body(job *j)
{
    const product *p = j->arguments;
    const int base = CPU_OR_GPU(j, CPU_BASE, GPU_BASE);
    operand A = j->operands[0];
    if (A.rows > base)
        A = as_mirrorable_input(j, p->kind, A);
    const operand B = as_blas_input(j, j->operands[1]);
    if (A.data && B.data)
        multiply_by_halves(j, p, look_is_lower(A.seen) ? A : mirrored_operand(p->kind, A), B, j->operands[2], base);
}

void task_hemm(call *c, symmetry kind, tg_side side, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    static const codelet named[] = {[SYMMETRIC] = {.name = "symm", .cpu = body, .gpu = GPU_BODY(body)},
                                    [HERMITIAN] = {.name = "hemm", .cpu = body, .gpu = GPU_BODY(body)}};
    const product p = {alpha, beta, kind, side == TG_LEFT};
    if (C.look.transposed)
        task_hemm(c, kind, p.left ? TG_RIGHT : TG_LEFT, alpha, transposed(A), transposed(B), beta, transposed(C));
    else if (C.look.conjugated)
        task_hemm(c, kind, side, conj(alpha), conjugated(A), conjugated(B), conj(beta), conjugated(C));
    else
        task_submit(c, &(task){&named[kind],
                               {{A, READS}, {B, READS}, {C, mode_for_factor(beta)}},
                               &p,
                               sizeof p,
                               work_on(GEMM, C.type, C.rows, C.cols, A.rows),
                               .addition = beta == 1 ? ADDS : NO_ADDITION});
}

/* A small eigenproblem in one task, by LAPACK or cuSOLVER. It is solved in double, which costs little more at this size
 * and converges where float may not. */
#include "codelets/eigen/small.h"

#include "codelets/blas/operands.h"
#include "codelets/eigen/scaling.h"
#include "codelets/elements/assign.h"
#include "codelets/elements/tally.h"
#include "codelets/solvers/finite.h"

#include <lapacke.h>

typedef struct {
    int first;
    bool is_input;
} arguments;

void solve_by_lapack(const job *j, const small_problem *p)
{
#define CALL(routine) \
    routine(LAPACK_COL_MAJOR, p->has_vectors ? 'V' : 'N', 'L', p->A.rows, p->A.data, p->A.ld, p->values.data)
    const lapack_int info = is_complex(p->A.type) ? CALL(LAPACKE_zheevd) : CALL(LAPACKE_dsyevd);
#undef CALL
    if (info == LAPACK_WORK_MEMORY_ERROR)
        job_fail(j, TG_OUT_OF_MEMORY, NO_ROOM_ON_HOST);
    else if (info)
        job_fail(j, TG_NO_CONVERGENCE, "an eigenvalue was not found");
}

/* It follows the values in memory. */
static operand largest_of(const small_problem *p)
{
    return slice(true, p->values, p->A.rows, 1);
}

/* A job has w, A and perhaps Z. No check shows a bad reflector in cuSOLVER's values alone, so there the couplings
 * that could cause one are dropped. */
static void load_and_normalize(job *j, const small_problem *p)
{
    copy_operand(j, j->operands[1], p->A);
    make_diagonal_real(j, p->A);
    zero_operand(j, slice(true, p->values, 0, p->A.rows + 1));
    measure_operand(j, LARGEST, p->A, p->values);
    measure_operand(j, LARGEST, p->values, largest_of(p));
    rescale(j, (rescaling){p->A, largest_of(p).data, .least_coupling = j->stream && !p->has_vectors ? 0x1p-120 : 0});
}

static void body(job *j)
{
    const arguments *a = j->arguments;
    const operand w = j->operands[0], A = j->operands[1];
    const int n = A.rows;
    const operand wide = job_scratch_tile(j, wide_type(A.type), n, n),
                  numbers = job_scratch_tile(j, TG_DOUBLE, n + 1, 1);
    if (!wide.data || !numbers.data)
        return;
    const small_problem p = {wide, slice(true, numbers, 0, n), j->operand_count > 2};
    const operand wanted = slice(true, p.values, a->first, w.rows);
    load_and_normalize(j, &p);
    CPU_OR_GPU(j, solve_by_lapack(j, &p), solve_by_cusolver(j, &p, load_and_normalize));
    if (p.has_vectors)
        copy_operand(j, slice(false, wide, a->first, w.rows), j->operands[2]);
    rescale(j, (rescaling){wanted, largest_of(&p).data, .limit = largest_of_type(w.type)});
    copy_operand(j, wanted, w);
    if (a->is_input)
        check_finite(j, largest_of(&p));
}

void task_syevd(call *c, view A, bool is_input, int64_t first, view w, view Z)
{
    static const codelet named = {
        .name = "syevd", .cpu = body, .gpu = GPU_BODY(body), .failure = TG_NOT_FINITE, .reason = EIGENVALUES_OVERFLOW};
    const double square = (double)(A.rows * A.rows * type_size(wide_type(A.type)));
    task_submit(c, &(task){&named,
                           {{w, OVERWRITES}, {A, READS}, {Z, Z.storage ? OVERWRITES : UNUSED}},
                           &(arguments){(int)first, is_input},
                           sizeof(arguments),
                           work_on(GEMM, wide_type(A.type), A.rows, A.rows, (Z.storage ? 3 : 1) * A.rows),
                           .first_column = A.rows,
                           .stays_with_output = true,
                           .scratch = {(Z.storage ? 4 : 1) * square, 5 * square}});
}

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

static bool solve_by_lapack(job *j, const small_problem *p)
{
    const operand A = p->A;
    const bool has_vectors = p->has_vectors;
    double *values = p->values.data;
    const int n = A.rows, integers = 3 + 5 * n;
    const int length = has_vectors ? 1 + 6 * n + 2 * n * n : 1 + 66 * n;
    void *elements = job_scratch(j, length * type_size(A.type));
    double *reals = job_scratch(j, is_complex(A.type) ? length * type_size(TG_DOUBLE) : 0);
    lapack_int *indices = job_scratch(j, integers * (int64_t)sizeof *indices);
    if (!elements || !reals || !indices)
        return true;
    const char wanted = has_vectors ? 'V' : 'N';
    return !(is_complex(A.type) ? LAPACKE_zheevd_work(LAPACK_COL_MAJOR, wanted, 'L', n, A.data, A.ld, values, elements,
                                                      length, reals, length, indices, integers)
                                : LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, wanted, 'L', n, A.data, A.ld, values, elements,
                                                      length, indices, integers));
}

/* A job has w, A and perhaps Z. */
static void load_and_normalize(job *j, const small_problem *p)
{
    copy_operand(j, j->operands[1], p->A);
    make_diagonal_real(j, p->A);
    zero_operand(j, slice(true, p->values, 0, p->A.rows + 1));
    measure_operand(j, LARGEST, p->A, p->values);
    measure_operand(j, LARGEST, p->values, p->largest);
    rescale(j, p->largest, 0, p->A);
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
    const small_problem p = {wide, slice(true, numbers, 0, n), slice(true, numbers, n, 1), j->operand_count > 2,
                             load_and_normalize};
    const operand wanted = slice(true, p.values, a->first, w.rows);
    load_and_normalize(j, &p);
    if (!CPU_OR_GPU(j, solve_by_lapack(j, &p), solve_by_cusolver(j, &p)))
        job_fail(j, TG_NO_CONVERGENCE, "an eigenvalue was not found");
    if (p.has_vectors)
        copy_operand(j, slice(false, wide, a->first, w.rows), j->operands[2]);
    rescale(j, p.largest, largest_of_type(w.type), wanted);
    copy_operand(j, wanted, w);
    if (a->is_input)
        check_finite(j, p.largest);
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

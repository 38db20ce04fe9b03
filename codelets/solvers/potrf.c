#include "codelets/solvers/potrf.h"

#include "codelets/leaf.h"
#include "codelets/solvers/substitution.h"

#include <lapacke.h>

static void on_cpu(job *j)
{
    const operand A = j->operands[0];
#define CALL(routine) routine(LAPACK_COL_MAJOR, look_is_lower(A.seen) ? 'L' : 'U', A.rows, A.data, A.ld)
    const int info = BY_TYPE(A.type, CALL(LAPACKE_spotrf_work), CALL(LAPACKE_dpotrf_work), CALL(LAPACKE_cpotrf_work),
                             CALL(LAPACKE_zpotrf_work));
#undef CALL
    *j->info = first_failure(&A, info, 0, 1);
}

#ifdef HAVE_CUDA
static void on_gpu(job *j)
{
    const operand A = j->operands[0];
    if (suits_cholesky(&A)) {
        launch_cholesky(j, &A);
        return;
    }
    cusolverDnHandle_t solver = cusolver_for(j);
    int length = 0;
#define CALL(routine, ...) routine(solver, cublas_triangle(A), A.rows, A.data, A.ld, __VA_ARGS__)
    if (!solver ||
        !check_cusolver(
            j, BY_TYPE(A.type, CALL(cusolverDnSpotrf_bufferSize, &length), CALL(cusolverDnDpotrf_bufferSize, &length),
                       CALL(cusolverDnCpotrf_bufferSize, &length), CALL(cusolverDnZpotrf_bufferSize, &length))))
        return;
    void *workspace = job_scratch(j, length * type_size(A.type));
    int *info = job_scratch(j, sizeof *info);
    if (workspace && info &&
        check_cusolver(j, BY_TYPE(A.type, CALL(cusolverDnSpotrf, workspace, length, info),
                                  CALL(cusolverDnDpotrf, workspace, length, info),
                                  CALL(cusolverDnCpotrf, workspace, length, info),
                                  CALL(cusolverDnZpotrf, workspace, length, info))))
        launch_pivot_check(&A, info, j->info, j->stream);
#undef CALL
}
#endif

void task_potrf(call *c, view A, int64_t first_column)
{
    static const codelet named = {
        .name = "potrf", .cpu = on_cpu, .gpu = GPU_BODY(on_gpu), .rank = 3, .failure = TG_NOT_POSITIVE_DEFINITE};
    /* The factor of a transposed or conjugated matrix is the transposed or conjugated factor. */
    task_submit(c, &(task){.codelet = &named,
                           .operands = {{as_stored(A), UPDATES}},
                           .work = work_on(POTRF, A.type, A.rows, A.rows, 0),
                           .first_column = first_column});
}

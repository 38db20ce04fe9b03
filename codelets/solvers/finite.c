#include "codelets/solvers/finite.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void on_cpu(job *j)
{
    if (!are_finite(j->operands, 0, 1))
        *j->info = INFO_NOT_FINITE;
}

#ifdef HAVE_CUDA
static void on_gpu(job *j)
{
    launch_finite_check(j->operands, j->info, j->stream);
}
#endif

void task_check_finite(call *c, view x)
{
    static const codelet named = {
        .name = "check_finite", .cpu = on_cpu, .gpu = GPU_BODY(on_gpu), .failure = TG_NOT_FINITE};
    task_submit(c, &(task){&named, {{x, READS}}, .work = work_on(ELEMENTWISE, x.type, x.rows, 1, 0)});
}

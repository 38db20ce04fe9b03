#include "codelets/codelets.h"
#include "runtime/task.h"

static void on_cpu(job *j)
{
    const column_measure measure = *(const column_measure *)j->arguments;
    double *totals = j->operands[1].data;
    for (int column = 0; column < j->operands[0].cols; column++)
        totals[column] = combined(measure, totals[column], measure_rows(measure, &j->operands[0], column, 0, 1));
}

#ifdef HAVE_CUDA
static void on_gpu(job *j)
{
    launch_measure(*(const column_measure *)j->arguments, &j->operands[0], j->operands[1].data, j->stream);
}
#endif

void task_measure(call *c, column_measure measure, view A, view totals)
{
    static const codelet named = {.name = "measure", .cpu = on_cpu, .gpu = GPU_BODY(on_gpu)};
    if (!is_empty(A) || A.look.unit)
        task_submit(c, &(task){&named,
                               {{A, READS}, {totals, UPDATES}},
                               &measure,
                               sizeof measure,
                               .work = work_on(ELEMENTWISE, A.type, A.rows, A.cols, 0)});
}

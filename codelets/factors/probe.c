#include "codelets/factors/probe.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void body(job *j)
{
    const column_job given = columns_of(j);
    const probing_step step = *(const probing_step *)j->arguments;
    CPU_OR_GPU(j, step_probes(&given, step), launch_probes(&given, step, j->stream));
}

void task_probe(call *c, probing_step step, view norm, view X, view rcond)
{
    static const codelet named = {.name = "probe", .cpu = body, .gpu = GPU_BODY(body)};
    if (!is_empty(X))
        task_submit(c, &(task){&named,
                               {{X, step == START_PROBES ? OVERWRITES : UPDATES}, {rcond, UPDATES}, {norm, READS}},
                               &step,
                               sizeof step,
                               .work = work_on(ELEMENTWISE, X.type, X.rows, X.cols, 0)});
}

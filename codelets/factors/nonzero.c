#include "codelets/factors/nonzero.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void body(job *j)
{
    const column_job given = columns_of(j);
    CPU_OR_GPU(j, check_nonzero(&given), launch_nonzero_check(&given, j->stream));
}

void task_check_nonzero(call *c, view x)
{
    static const codelet named = {.name = "check_nonzero", .cpu = body, .gpu = GPU_BODY(body), .failure = TG_SINGULAR};
    if (!is_empty(x))
        task_submit(c, &(task){&named, {{x, READS}}, .work = work_on(ELEMENTWISE, x.type, x.rows, 1, 0)});
}

#include "codelets/codelets.h"
#include "runtime/task.h"

#include <string.h>

static void on_cpu(job *j)
{
    memcpy(*(tg_scalar *const *)j->arguments, j->operands[0].data, (size_t)j->operands[0].rows * sizeof(tg_scalar));
}

void task_deliver(call *c, view A, tg_scalar *value)
{
    static const codelet named = {.name = "deliver", .cpu = on_cpu};
    task_submit(
        c, &(task){&named, {{A, READS}}, (void *)&value, sizeof value, .work = work_on(ELEMENTWISE, A.type, 1, 1, 0)});
}

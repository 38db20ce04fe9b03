
#include "codelets/codelets.h"
#include "codelets/elements/element.h"
#include "runtime/task.h"

static void on_cpu(job *j)
{
    const operand *x = j->operands;
    for (int i = 0; i < x->rows && *j->info == 0; i++) {
        const number value = load(x, i, 0);
        if (value.re == 0 && value.im == 0)
            *j->info = i + 1;
    }
}

void task_check_nonzero(call *c, view x)
{
    static const codelet named = {.name = "check_nonzero", .cpu = on_cpu, .failure = TG_SINGULAR};
    if (!is_empty(x))
        task_submit(c, &(task){&named, {{x, READS}}, .work = work_on(ELEMENTWISE, x.type, x.rows, 1, 0)});
}

#include "codelets/solvers/finite.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void on_cpu(const job *j, const operand *x)
{
    if (!are_finite(x, 0, 1))
        *j->info = INFO_NOT_FINITE;
}

void check_finite(const job *j, operand x)
{
    CPU_OR_GPU(j, on_cpu(j, &x), launch_finite_check(&x, j->info, j->stream));
}

static void body(job *j)
{
    check_finite(j, j->operands[0]);
}

static void submit(call *c, const codelet *named, view x)
{
    task_submit(c, &(task){named, {{x, READS}}, .work = work_on(ELEMENTWISE, x.type, x.rows, 1, 0)});
}

void task_check_finite(call *c, view x)
{
    static const codelet named = {.name = "check_finite", .cpu = body, .gpu = GPU_BODY(body), .failure = TG_NOT_FINITE};
    submit(c, &named, x);
}

void task_check_finite_in_passing(call *c, view x)
{
    static const codelet named = {.name = "check_finite", .cpu = body, .gpu = GPU_BODY(body)};
    submit(c, &named, x);
}

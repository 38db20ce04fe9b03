#include "codelets/factors/determinant.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void body(job *j)
{
    const column_job given = columns_of(j);
    const determinant_kind kind = *(const determinant_kind *)j->arguments;
    CPU_OR_GPU(j, multiply_determinant(&given, kind), launch_determinant(&given, kind, j->stream));
}

void task_extend_determinant(call *c, determinant_kind kind, view x, determinant product)
{
    static const codelet named = {.name = "determinant", .cpu = body, .gpu = GPU_BODY(body)};
    if (!is_empty(x))
        task_submit(c, &(task){&named,
                               {{product.log_magnitude, UPDATES}, {product.sign, UPDATES}, {x, READS}},
                               &kind,
                               sizeof kind,
                               .work = work_on(ELEMENTWISE, x.type, x.rows, 1, 0)});
}

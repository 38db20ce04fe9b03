#include "codelets/elements/randomize.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void on_cpu(const operand *A, const noise *how)
{
    for (int j = 0; j < A->cols; j++)
        for (int i = 0; i < A->rows; i++)
            randomize_element(A, how, i, j);
}

static void body(job *j)
{
    CPU_OR_GPU(j, on_cpu(j->operands, j->arguments), launch_randomizing(j->operands, j->arguments, j->stream));
}

void task_randomize(call *c, noise how, view A)
{
    static const codelet named = {.name = "randomize", .cpu = body, .gpu = GPU_BODY(body)};
    if (A.look.transposed)
        how = (noise){how.seed, how.spread, how.relative_spread, how.col, how.row};
    task_submit(c, &(task){&named,
                           {{as_stored(A), how.relative_spread > 0 ? UPDATES : OVERWRITES}},
                           &how,
                           sizeof how,
                           .work = work_on(ELEMENTWISE, A.type, A.rows, A.cols, 0)});
}

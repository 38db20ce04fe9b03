#include "codelets/factors/rank.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void body(job *j)
{
    const column_job given = columns_of(j);
    const rank_limits limits = *(const rank_limits *)j->arguments;
    CPU_OR_GPU(j, judge_rank(&given, limits), launch_rank_check(&given, limits, j->stream));
}

void task_check_rank(call *c, double least_sine, double least_value, view diagonal, view lengths, view solution)
{
    static const codelet named = {.name = "check_rank",
                                  .cpu = body,
                                  .gpu = GPU_BODY(body),
                                  .failure = TG_SINGULAR,
                                  .reason = "depends on the others to working precision: the matrix is rank deficient"};
    const rank_limits l = {least_sine, least_value};
    task_submit(c, &(task){&named,
                           {{diagonal, READS}, {lengths, READS}, {solution, READS}},
                           &l,
                           sizeof l,
                           .work = work_on(ELEMENTWISE, diagonal.type, diagonal.rows, 1, 0)});
}

#include "codelets/factors/filter.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void body(job *j)
{
    const column_job given = columns_of(j);
    const value_filter filter = *(const value_filter *)j->arguments;
    CPU_OR_GPU(j, apply_filter(&given, filter), launch_filter(&given, filter, j->stream));
}

void task_filter_values(call *c, value_filter filter, view values, view divisors, view count)
{
    static const codelet named = {.name = "filter", .cpu = body, .gpu = GPU_BODY(body)};
    if (!is_empty(values))
        task_submit(c, &(task){&named,
                               {{values, READS}, {divisors, OVERWRITES}, {count, OVERWRITES}},
                               &filter,
                               sizeof filter,
                               .work = work_on(ELEMENTWISE, values.type, values.rows, 1, 0)});
}

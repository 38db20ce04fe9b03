/* T = (I + D N)^-1 D, where D has tau on its diagonal and N is V^H V above that. So a tau of 0 is no special case. */
#include "codelets/elements/assignment.h"
#include "codelets/leaf.h"

static void body(job *j)
{
    const operand T = j->operands[0], tau = j->operands[1];
    operand DN = job_scratch_tile(j, T.type, T.rows, T.cols);
    if (!DN.data)
        return;
    strided by_rows = strided_of(tau);
    by_rows.across = 0;
    by_rows.seen = plain_look();
    assign(j, (assignment){.source = strided_of(T),
                           .weights = by_rows,
                           .target = strided_of(DN),
                           .rows = T.rows,
                           .cols = T.cols,
                           .alpha = {1, 0},
                           .weighting = TIMES_WEIGHTS});
    by_rows.seen.lowest = by_rows.seen.highest = 0;
    assign(j,
           (assignment){.source = by_rows, .target = strided_of(T), .rows = T.rows, .cols = T.cols, .alpha = {1, 0}});
    DN = upper_operand(DN);
    DN.seen.unit = true;
    solve_triangle(j, true, 1, DN, T);
}

void task_find_triangle(call *c, view tau, view T)
{
    static const codelet named = {.name = "larft", .cpu = body, .gpu = GPU_BODY(body), .rank = 2};
    task_submit(c, &(task){&named, {{T, UPDATES}, {tau, READS}}, .work = work_on(TRSM, T.type, T.rows, T.cols, 0),
                           .stays_with_output = true});
}

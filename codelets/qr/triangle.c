/* T = D (I + N D)^-1, where D has tau on its diagonal and N is V^H V above that. So a tau of 0 is no special case. */
#include "codelets/elements/assignment.h"
#include "codelets/leaf.h"

static void body(job *j)
{
    const operand T = j->operands[0], tau = j->operands[1];
    operand ND = job_scratch_tile(j, T.type, T.rows, T.cols);
    if (!ND.data)
        return;
    strided by_columns = strided_of(tau);
    by_columns.down = 0;
    by_columns.across = 1;
    by_columns.seen = plain_look();
    assign(j, (assignment){.source = strided_of(T),
                           .weights = by_columns,
                           .target = strided_of(ND),
                           .rows = T.rows,
                           .cols = T.cols,
                           .alpha = {1, 0},
                           .weighting = TIMES_WEIGHTS});
    by_columns.seen.lowest = by_columns.seen.highest = 0;
    assign(j, (assignment){
                  .source = by_columns, .target = strided_of(T), .rows = T.rows, .cols = T.cols, .alpha = {1, 0}});
    ND = upper_operand(ND);
    ND.seen.unit = true;
    solve_triangle(j, false, 1, ND, T);
}

void task_find_triangle(call *c, view tau, view T)
{
    static const codelet named = {.name = "larft", .cpu = body, .gpu = GPU_BODY(body), .rank = 2};
    task_submit(c, &(task){&named,
                           {{T, UPDATES}, {tau, READS}},
                           .work = work_on(TRSM, T.type, T.rows, T.cols, 0),
                           .stays_with_output = true});
}

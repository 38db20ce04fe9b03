#include "codelets/sparse/staging.h"
#include "codelets/sparse/tasks.h"

static void do_nothing(job *j)
{
    (void)j;
}

void task_prefetch_block(call *c, sparse_rows S, int64_t block, bool for_vectors)
{
    static const codelet named = {.name = "prefetch", .cpu = do_nothing, .gpu = GPU_BODY(do_nothing), .is_light = true};
    operand_list list = {0};
    list_block(c, &list, &S.form->blocks[block], for_vectors ? SHORTEST_COLUMNS : LONG_COLUMNS,
               values_of_block(S, block), READS);
    task_submit_on_list(c, (task){&named, .work = work_on(ELEMENTWISE, S.of.outline.type, 1, 1, 0)}, &list);
}

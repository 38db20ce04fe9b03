#include "codelets/solvers/find_moves.h"

#include "runtime/codelet_hooks.h"
#include "runtime/task.h"

#include <string.h>

static void on_cpu(job *j, const move_search *s)
{
    const int top_rows = s->layout.top_rows;
    int *origin = job_scratch(j, s->layout.rows * (int64_t)sizeof *origin);
    memset(s->table, 0, (size_t)(s->ld * (FIRST_LIST + s->layout.dealt.count)) * sizeof *s->table);
    if (!origin)
        return;
    for (int row = 0; row < top_rows; row++)
        origin[row] = row;
    for (int i = 0; i < s->pivot_count; i++)
        origin[swapped_with(s, i)] = swapped_with(s, i);
    for (int i = 0; i < s->pivot_count; i++) {
        const int other = swapped_with(s, i), displaced = origin[i];
        origin[i] = origin[other];
        origin[other] = displaced;
        if (!*j->info && !is_sound_pivot(s, i))
            *j->info = i + 1;
    }
    for (int row = 0; row < top_rows; row++) {
        const int source = origin[row], top_row = source < top_rows ? source : origin[source];
        s->table[DESTINATIONS * s->ld + top_row] = row;
        if (source >= top_rows) {
            int32_t *list = note_partner(s, top_row, source);
            list[list[top_rows]++] = top_row;
        }
    }
}

static void body(job *j)
{
    const operand pivots = j->operands[0], table = j->operands[1];
    const move_search s = {*(const row_layout *)j->arguments, pivots.data, pivots.rows, table.data, table.ld};
    CPU_OR_GPU(j, on_cpu(j, &s), launch_move_search(&s, j->info, j->stream));
}

void task_find_moves(call *c, row_layout layout, view pivots, view table)
{
    static const codelet named = {
        .name = "find_moves", .cpu = body, .gpu = GPU_BODY(body), .rank = 3, .failure = TG_INVALID_ARGUMENT};
    task_submit(c, &(task){.codelet = &named,
                           .operands = {{pivots, READS}, {table, OVERWRITES}},
                           .arguments = &layout,
                           .arguments_size = sizeof layout,
                           .work = work_on(ELEMENTWISE, TG_FLOAT, table.rows, table.cols, 0),
                           .first_column = layout.first_row});
}

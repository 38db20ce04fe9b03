/* Tasks on whole columns of tiles. */
#include "runtime/task.h"

#include <stdlib.h>

/* With no group it takes all rows, and with no strip it only counts the tiles. */
static int list_tiles(const row_group *g, const task_operand columns[], int count, task_operand *strip)
{
    int length = 0;
    for (const task_operand *column = columns; column < columns + count; column++) {
        const view A = column->tile;
        for (piece p = {0}; next_in_group(g ? *g : all_rows(A), &p); length++)
            if (strip)
                strip[length] = (task_operand){part(A, p.row, 0, p.rows, A.cols), column->mode};
    }
    return length;
}

static void submit(call *c, task t, const row_group *g, const task_operand columns[], int count)
{
    if (c->stopped)
        return;
    task_operand *strip = calloc((size_t)list_tiles(g, columns, count, NULL) + 1, sizeof *strip);
    if (!strip) {
        call_out_of_memory(c);
        return;
    }
    t.strip_length = list_tiles(g, columns, count, strip);
    t.strip = strip;
    task_submit(c, &t);
    free(strip);
}

void task_submit_on_strip(call *c, task t, const task_operand columns[], int count)
{
    submit(c, t, NULL, columns, count);
}

void task_submit_on_group(call *c, task t, row_group g, const task_operand columns[], int count)
{
    submit(c, t, &g, columns, count);
}

/* Tasks on whole columns of tiles. */
#include "runtime/conform.h"
#include "runtime/task.h"

#include <stdlib.h>

/* With no strip it only counts them. */
static int list_tiles(const task_operand columns[], int count, task_operand *strip)
{
    int length = 0;
    for (const task_operand *column = columns; column < columns + count; column++) {
        const view A = column->tile;
        for (int64_t row = 0; row < A.rows; row += rows_to_next_cut(A, row), length++)
            if (strip)
                strip[length] = (task_operand){part(A, row, 0, rows_to_next_cut(A, row), A.cols), column->mode};
    }
    return length;
}

void task_submit_on_strip(call *c, task t, const task_operand columns[], int count)
{
    if (c->stopped)
        return;
    task_operand *strip = calloc((size_t)list_tiles(columns, count, NULL) + 1, sizeof *strip);
    if (!strip) {
        call_out_of_memory(c);
        return;
    }
    t.strip_length = list_tiles(columns, count, strip);
    t.strip = strip;
    task_submit(c, &t);
    free(strip);
}

/* Tasks on whole columns of tiles. */
#include "runtime/books.h"
#include "runtime/task.h"

#include <stdlib.h>

static int tiles_in(row_group g)
{
    int count = 0;
    for (piece p = {0}; next_in_group(g, &p);)
        count++;
    return count;
}

static task_operand rows_of(task_operand column, piece p)
{
    return (task_operand){part(column.tile, p.row, 0, p.rows, column.tile.cols), column.mode};
}

/* Gives the task room for its strip_length operands. NULL once the call has stopped. */
static task_operand *new_strip(call *c, task *t)
{
    if (c->stopped)
        return NULL;
    task_operand *strip = call_allocate(c, t->strip_length, sizeof *strip);
    t->strip = strip;
    return strip;
}

void task_submit_on_strip(call *c, task t, const task_operand columns[], int count)
{
    for (int i = 0; i < count && !c->stopped; i++)
        t.strip_length += tiles_in(all_rows(columns[i].tile));
    task_operand *strip = new_strip(c, &t), *next = strip;
    if (!strip)
        return;
    for (int i = 0; i < count; i++)
        for (piece p = {0}; next_in_group(all_rows(columns[i].tile), &p);)
            *next++ = rows_of(columns[i], p);
    task_submit(c, &t);
    free(strip);
}

/* Every rank walks every group, so it does that once for all the columns. */
void task_submit_on_group(call *c, task t, row_group g, const task_operand columns[], int count)
{
    const int length = c->stopped ? 0 : tiles_in(g);
    t.strip_length = length * count;
    task_operand *strip = new_strip(c, &t), *next = strip;
    if (!strip)
        return;
    for (piece p = {0}; next_in_group(g, &p); next++)
        for (int i = 0; i < count; i++)
            next[(ptrdiff_t)i * length] = rows_of(columns[i], p);
    task_submit(c, &t);
    free(strip);
}

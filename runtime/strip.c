/* Tasks on a whole column of tiles. */
#include "runtime/conform.h"
#include "runtime/task.h"

#include <stdlib.h>

void task_submit_on_strip(call *c, task t, view A, access_mode mode)
{
    if (c->stopped)
        return;
    size_t length = 0;
    for (int64_t row = 0; row < A.rows; row += rows_to_next_cut(A, row))
        length++;
    task_operand *strip = calloc(length + 1, sizeof *strip);
    if (!strip) {
        call_out_of_memory(c);
        return;
    }
    for (int64_t row = 0; row < A.rows; row += rows_to_next_cut(A, row))
        strip[t.strip_length++] = (task_operand){part(A, row, 0, rows_to_next_cut(A, row), A.cols), mode};
    t.strip = strip;
    task_submit(c, &t);
    free(strip);
}

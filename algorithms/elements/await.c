#include "algorithms/algorithms.h"
#include "runtime/pause.h"

#include <complex.h>

void await_numbers(call *c, const view numbers[], int count, double values[])
{
    tg_scalar delivered[MOST_AWAITED];
    const view column = temporary(c, TG_DOUBLE, count, 1, count);
    for (int i = 0; i < count; i++) {
        delivered[i] = values[i];
        task_copy(c, numbers[i], part(column, i, 0, 1, 1));
    }
    task_deliver(c, gathered_everywhere(c, column, TG_COMPLEX_DOUBLE), delivered);
    if (!c->stopped)
        call_pause(c, delivered, (size_t)count * sizeof *delivered);
    for (int i = 0; i < count; i++)
        values[i] = creal(delivered[i]);
}

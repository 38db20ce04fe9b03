#include "runtime/schedule.h"

#include "runtime/grid/grid.h"

/* On a grid a step's tasks hold other ranks' tiles, and later steps wait for that memory. So none waits for long. */
static void set_priority(call *c, int64_t step, int64_t due)
{
    if (c->is_routed && step != c->step)
        grid_end_round(c);
    c->step = step;
    const int64_t delay = c->is_routed ? min64(2 * due, 2 * (step + LOOKAHEAD) + 1) : due;
    c->precedence.priority = -(int)min64(delay, 1 << 20);
}

void schedule_in_bulk(call *c, int64_t step, int64_t due)
{
    set_priority(c, step, c->is_routed ? step + LOOKAHEAD : due);
    c->precedence.urgent = false;
}

void schedule(call *c, int64_t step, int64_t due)
{
    set_priority(c, step, due);
    c->precedence.urgent = due <= step + 1;
}

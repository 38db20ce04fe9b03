#include "runtime/schedule.h"

#include "runtime/grid/grid.h"

/* On a grid a step's tasks hold other ranks' tiles, and later steps wait for that memory. So none waits for long. */
static void set_priority(call *c, int64_t step, int64_t due, int64_t patience)
{
    if (c->is_routed && step != c->step)
        grid_end_round(c);
    c->step = step;
    const int64_t delay = c->is_routed ? min64(2 * due, 2 * (step + patience) + 1) : due;
    c->precedence.priority = -(int)min64(delay, 1 << 20);
}

void schedule_in_bulk(call *c, int64_t step, int64_t due)
{
    set_priority(c, step, c->is_routed ? step + LOOKAHEAD : due, LOOKAHEAD);
    c->precedence.urgent = false;
}

void schedule(call *c, int64_t step, int64_t due)
{
    set_priority(c, step, due, LOOKAHEAD);
    c->precedence.urgent = due <= step + 1;
}

void schedule_ahead(call *c, int64_t step, int64_t due)
{
    set_priority(c, step, due, 1);
    c->precedence.urgent = due <= step + 1;
}

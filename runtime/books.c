#include "runtime/books.h"

#include "runtime/grid/grid.h"
#include "runtime/memory.h"
#include "runtime/thread.h"

#include <starpu.h>
#include <stdlib.h>

enum { TASKS_WHEN_SHORT = 64 };
static const double PATIENCE_SECONDS = 30;

bool grids_await_memory(double *first_failure)
{
    if (!grids_are_open())
        return false;
    if (*first_failure == 0)
        *first_failure = seconds_now();
    /* Under a limit, that gives up the addresses which were kept for this. */
    host_memory_find_limits();
    const double waited = seconds_now() - *first_failure;
    nap_after(waited);
    return waited < PATIENCE_SECONDS;
}

bool call_awaits_memory(call *c, double *first_failure)
{
    const bool must_go_on = c->grid && !c->dry && !c->stopped_alone && (c->is_routed || !c->stopped);
    return (must_go_on && grids_await_memory(first_failure)) || call_out_of_memory(c);
}

/* A rank of a grid has judged its room with the others, and can now only let its tasks end before it adds more. */
bool call_covers_books(call *c, int64_t bytes)
{
    if (host_memory_covers_books(bytes, c->temporary_bytes))
        return true;
    if (!c->grid)
        return call_out_of_memory(c);
    TRY_WHILE_GRIDS_WAIT(starpu_task_nsubmitted() <= TASKS_WHEN_SHORT || call_is_gated(c));
    return true;
}

void *call_allocate(call *c, int64_t count, size_t size)
{
    void *memory = NULL;
    TRY_FOR_MEMORY(c, memory = calloc((size_t)max64(count, 1), size));
    return memory;
}

/* Memory for a call's book-keeping. A local call stops when there is none. A rank of a grid would then fall out of
 * step, so it waits for pending tasks, or the program, to free some. */
#ifndef RUNTIME_BOOKS_H
#define RUNTIME_BOOKS_H

#include "runtime/call.h"

/* Zeros, to be freed, also for a count of 0. NULL if it has stopped the call. */
void *call_allocate(call *c, int64_t count, size_t size);
/* Whether StarPU may go on to allocate so much for a task. If not, it has stopped the call. */
bool call_covers_books(call *c, int64_t bytes);

/* Repeats an attempt that is false for lack of memory, until it works or the call is stopped. */
#define TRY_FOR_MEMORY(c, attempt)                                                       \
    for (double first_failure = 0; !(attempt) && call_awaits_memory(c, &first_failure);) \
    continue
bool call_awaits_memory(call *c, double *first_failure);
/* The same where no call tells whether it is for a grid. It gives up at once unless one is open. */
#define TRY_WHILE_GRIDS_WAIT(attempt)                                                 \
    for (double first_failure = 0; !(attempt) && grids_await_memory(&first_failure);) \
    continue
bool grids_await_memory(double *first_failure);

#endif

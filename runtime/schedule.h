/* The order in which an algorithm wants its tasks to run. */
#ifndef RUNTIME_SCHEDULE_H
#define RUNTIME_SCHEDULE_H

#include "runtime/call.h"

/* On a grid, how many steps a task may be put off. */
enum { LOOKAHEAD = 2 };

/* The tasks that follow belong to `step` of an algorithm, and write what step `due` needs. The sooner they are due,
 * the earlier they run: that is the lookahead. On a grid, a rank gets another's tile once in a step. */
void schedule(call *c, int64_t step, int64_t due);
/* The same, for tasks that other ranks wait for. On a grid they go before the bulk of the step before. */
void schedule_ahead(call *c, int64_t step, int64_t due);
/* The same, for tasks that lie on no critical path. */
void schedule_in_bulk(call *c, int64_t step, int64_t due);

#endif

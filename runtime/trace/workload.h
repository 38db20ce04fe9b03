/* The work that a context was given since it last had none, behind tg_progress. A call may take as long to submit as
 * to run, so it first says what it expects, and its tasks are then taken out of that. */
#ifndef RUNTIME_TRACE_WORKLOAD_H
#define RUNTIME_TRACE_WORKLOAD_H

#include "runtime/call.h"

typedef struct {
    _Atomic int64_t given, done;
    double highest_told;
} workload;

/* Of the whole grid, for a call that uses the view. A plan knows better. */
void workload_expect_elements(call *c, view A);
/* The same, for its plan, and for any further part that the plan does not cover. */
void workload_expect(call *c, work w);
/* Returns what to add to `done` at the task's end. */
int64_t workload_add_task(call *c, work w);
void workload_end_call(call *c);
/* With no call pending. */
void workload_clear(workload *w);

#endif

/* The option trace: events in Chrome's JSON format, which Perfetto reads. Any thread may add one. */
#ifndef RUNTIME_TRACE_TIMELINE_H
#define RUNTIME_TRACE_TIMELINE_H

#include "heuristics/share.h"
#include "runtime/trace/event.h"

/* Returns why it failed, or NULL. */
const char *timeline_open(const char *path, turn rank);
/* Before the first event, once the workers have started. */
void timeline_name_rows(void);

void timeline_add_task(const task_event *task);
void timeline_add_call(const call_event *call);
void timeline_add_transfer(const transfer_event *transfer);
/* Returns the errno of a write that has failed since the last time, or 0. */
int timeline_flush(void);

#endif

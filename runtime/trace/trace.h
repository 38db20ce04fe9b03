/* What the runtime tells those who watch it: the options trace, stats and graph, and a profiler. */
#ifndef RUNTIME_TRACE_TRACE_H
#define RUNTIME_TRACE_TRACE_H

#include "runtime/task.h"
#include "runtime/trace/event.h"

struct starpu_task;

/* Under the library's lock, in this order: before the workers start, after, and before they stop. */
tg_status trace_open(const char *routine);
void trace_start(void);
void trace_stop(void);
/* Writes and prints what there is so far. It does not need the library's lock. */
void trace_flush(void);
/* Reports a write that has failed since the last time. */
tg_status trace_check_files(const char *routine);
/* Whether anyone asks how long tasks take. */
bool trace_needs_times(void);

/* Gives the call a number if anyone watches. Only then is the rest called, for it and for its tasks and transfers. */
void trace_begin_call(call *c);
void trace_end_call(const call *c);

/* Before it is submitted. */
void trace_add_task(const call *c, const task *t, struct starpu_task *made, task_event *event);
/* Around its body, on the worker. */
void trace_begin_job(task_event *event, const job *j);
void trace_end_job(task_event *event, const job *j);
/* Once it is done, on a GPU too. */
void trace_finish_task(task_event *event, const job *j);

void trace_add_retiling(tile_handle made, const tile_handle *old, int count);
/* `message` names it alike on the ranks that take part. */
void trace_add_transfer(const char *action, const char *message, tile_handle tile, access_mode mode);
void trace_finish_transfer(transfer_event event);

#endif

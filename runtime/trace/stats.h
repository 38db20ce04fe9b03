/* The option stats: totals over tasks, transfers and workers. Any thread may add to them. */
#ifndef RUNTIME_TRACE_STATS_H
#define RUNTIME_TRACE_STATS_H

#include "heuristics/share.h"
#include "runtime/trace/event.h"

/* Once the workers have started. */
void stats_start(void);
void stats_expect_task(void);
/* One that was expected. Its end is 0 if it never ran. */
void stats_add_task(const task_event *task);
void stats_add_transfer(const transfer_event *transfer);
/* To stderr, unless nothing has happened. The totals then start again. Needs the workers. */
void stats_print(turn rank);

#endif

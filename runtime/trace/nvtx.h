/* Ranges for NVIDIA's profilers, in a domain of Tegula's own. Those of one thread nest. */
#ifndef RUNTIME_TRACE_NVTX_H
#define RUNTIME_TRACE_NVTX_H

#include "runtime/trace/event.h"

/* Whether a profiler listens. If none does, the rest must not be called. */
bool nvtx_open(void);
void nvtx_begin_call(call_label call);
void nvtx_begin_task(const task_event *task);
void nvtx_end(void);

#endif

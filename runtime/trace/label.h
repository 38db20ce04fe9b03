/* Names the tile that a task writes as the caller would. */
#ifndef RUNTIME_TRACE_LABEL_H
#define RUNTIME_TRACE_LABEL_H

#include "runtime/task.h"
#include "runtime/trace/event.h"

tile_label label_output(const call *c, const task *t);

#endif

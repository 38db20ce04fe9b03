/* The option graph: the DAG in Graphviz's format, written as it is submitted. An edge leads from the node that last
 * wrote a tile to each that reads it. */
#ifndef RUNTIME_TRACE_GRAPH_H
#define RUNTIME_TRACE_GRAPH_H

#include "heuristics/share.h"
#include "runtime/tiling.h"
#include "runtime/trace/event.h"

struct starpu_task;

/* Returns why it failed, or NULL. */
const char *graph_open(const char *path, turn rank);

/* Nodes have numbers from 1, which are not used twice. */
void graph_add_task(const task_event *task, struct starpu_task *made);
/* A new tile that is cut out of old ones. */
void graph_add_retiling(int64_t node, tile_handle made, const tile_handle *old, int count);
/* One rank's end of a message, which has the same name on all. */
void graph_add_transfer(int64_t node, const char *action, const char *message, tile_handle tile, bool gives,
                        bool takes);
/* Returns the errno of a write that has failed since the last time, or 0. */
int graph_flush(void);

#endif

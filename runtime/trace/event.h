/* What is known of a task, a call or a transfer. Its strings are static, and its times are those of seconds_now. */
#ifndef RUNTIME_TRACE_EVENT_H
#define RUNTIME_TRACE_EVENT_H

#include "heuristics/model.h"

typedef struct {
    const char *routine;
    int64_t number; /* counts the calls of the process from 1, in all contexts */
} call_label;

/* Such as "copy of " "A" (2, 1). */
typedef struct {
    const char *relation, *matrix;
    int64_t i, j;
} tile_label;

typedef struct task_event {
    const char *codelet;
    call_label call;
    tile_label output;
    int64_t number;
    work work;
    int priority, worker;
    bool is_on_gpu;
    double launched, start, end; /* a GPU starts a task some time after its launch */
} task_event;

typedef struct {
    call_label call;
    double start, end; /* of its submission */
} call_event;

typedef struct {
    const char *action; /* "send" */
    bool is_by_nccl;
    call_label call;
    int peer;
    int64_t bytes_sent;
    double end;
} transfer_event;

#endif

/* What a task carries from its submission to its end, and the functions that StarPU calls with it. */
#ifndef RUNTIME_PAYLOAD_H
#define RUNTIME_PAYLOAD_H

#include "runtime/task.h"

typedef struct {
    int buffer;
    int64_t row, col; /* within the buffer */
    storage *awaits_launch;
} binding;

typedef struct payload {
    const codelet *codelet;
    job job;
    binding *bindings; /* these and the job's operands lie behind the arguments */
    int info;
    int64_t first_column, workload;
    double seconds[PROCESSOR_KINDS];
    bool urgent, open_to_cores, is_heavy;
    struct payload *next_car; /* of its train */
    latch *batch;
    struct task_event *event; /* likewise; NULL unless the call is traced */
    max_align_t arguments[];
} payload;

#define NO_WORKER_FOR_TASK "no worker can run one of its tasks"

/* In one piece, for free. NULL if it has stopped the call. */
payload *payload_create(call *c, const task *t);
/* These run the later cars too. */
void payload_run_on_host(void *buffers[], void *arg);
void payload_run_on_gpu(void *buffers[], void *arg);
/* Of one car. */
void payload_finish(void *arg);

#endif

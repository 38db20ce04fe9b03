/* StarPU's workers spin when they have nothing to do. This pauses them shortly after the last call has ended. */
#ifndef RUNTIME_IDLE_H
#define RUNTIME_IDLE_H

#include <stdbool.h>

/* For a StarPU that is ours alone. `with_gpus` lets cores sleep while every pending task is for a GPU. */
bool idle_start(bool with_gpus);
/* Leaves the workers running. */
void idle_stop(void);

/* Before submitting a task, under a record that has not ended. */
void workers_wake(void);
void workers_may_rest(void);
/* Pauses the workers now, if they may rest. */
void workers_rest(void);
/* Even if they may not. For good. */
void workers_halt(void);
void count_core_tasks(int change);

#endif

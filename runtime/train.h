/* StarPU starts a task only once it has seen the one before it end, which takes longer than a small task runs. So while
 * a light task is pending, those that continue its chain wait here, and then go as one: a train. No train forms while
 * any other task is pending, since its first cars might then wait for long work that only a later one needs. Submitting
 * needs the library's lock. */
#ifndef RUNTIME_TRAIN_H
#define RUNTIME_TRAIN_H

#include "runtime/payload.h"

struct starpu_task;

/* Takes over a light task, whose tiles would take so many bytes on a GPU, and submits it now or with others. */
void train_board(struct starpu_task *t, double gpu_bytes);
/* Before StarPU is given anything else. */
void train_flush(void);
/* Of those that are pending and not light. */
void count_heavy_tasks(int change);

#endif

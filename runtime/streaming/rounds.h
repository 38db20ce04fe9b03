/* Paces the tasks of calls that exceed the GPU's memory. Left alone, StarPU would fetch for every task that is ready,
 * and make room by writing tiles back while a stream waits. So such tasks go in rounds, in the order of submission. A
 * round starts when the second before it is done, and a tile that the next round does not write again is sent back at
 * once, so that its place is free when it is wanted. All of it needs the library's lock. */
#ifndef RUNTIME_STREAMING_ROUNDS_H
#define RUNTIME_STREAMING_ROUNDS_H

#include "runtime/task.h"

/* Without latches, the task goes as it would have. A grid has batches of its own. */
typedef struct {
    latch *round, *earlier_round;
    int priority;
} pace;

/* For a task whose tiles have handles. It may end a round, and submit what that leaves to send back. */
pace pace_task(call *c, const task *t, bool runs_on_gpu);
/* The steps that follow work on another part of the result, and are each meant to fit. */
void begin_streamed_part(const call *c);
void end_rounds(call *c);

#endif

/* Keeps the workers out of the bodies of tasks, and so out of BLAS and CUDA, for a fork or an exit. */
#ifndef RUNTIME_HOLD_H
#define RUNTIME_HOLD_H

/* Waits at most so long for the bodies that run on other threads. */
void hold_tasks(double seconds);
void release_tasks(void);

void enter_task(void);
void leave_task(void);

#endif

/* The option deterministic. With it, whatever bears on rounding follows from the calls alone: never from the scheduler,
 * the cores, a profile, the memory that is free, or where a tile happens to be allocated. */
#ifndef RUNTIME_DETERMINISM_H
#define RUNTIME_DETERMINISM_H

#include "runtime/call.h"

/* As the workers start. gpu_memory is what plans may then count on, whatever is free. */
void determinism_start(bool is_on, int64_t gpu_memory);
bool is_deterministic(void);

/* What this process plans with: the workers' machine, or one that is the same in every run. */
const machine *planned_machine(void);
/* The host memory by which a call may choose between methods. */
int64_t planned_memory(const call *c);

#endif

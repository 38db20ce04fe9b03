/* What the system tells of this machine's CPU cores. */
#ifndef RUNTIME_CORES_H
#define RUNTIME_CORES_H

#include "tegula/heuristics.h"

#include <sched.h>

/* Names a core by the first of its hardware threads. */
size_t core_of(size_t cpu);
/* Returns their number. */
int cores_under(const cpu_set_t *mask, cpu_set_t *cores);
/* The number under this thread's CPU mask. */
int cores_in_mask(void);
/* So many cores like this machine's, without a profile. */
tg_hardware cores_describe(int count);

#endif

/* An estimate, from above, of what a task takes with job_scratch. Only a running task knows that exactly. */
#ifndef RUNTIME_DRY_SCRATCH_H
#define RUNTIME_DRY_SCRATCH_H

#include "runtime/task.h"

double scratch_bytes(const task *t, processor_kind where, math_mode math);

#endif

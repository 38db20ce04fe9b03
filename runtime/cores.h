/* What the system tells of this machine's CPU cores. */
#ifndef RUNTIME_CORES_H
#define RUNTIME_CORES_H

#include "tegula/heuristics.h"

/* Those of this thread's CPU mask. The hardware threads of a core count as one. */
int cores_in_mask(void);
/* So many cores like this machine's, without a profile. */
tg_hardware cores_describe(int count);

#endif

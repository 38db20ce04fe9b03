/* The lock under which calls are submitted, one whole call at a time. It guards storage, and starting and stopping.
 * Nothing that a pending task needs in order to end takes it. */
#ifndef RUNTIME_LIBRARY_H
#define RUNTIME_LIBRARY_H

#include "tegula.h"

void library_lock(void);
void library_unlock(void);
/* Under the lock. Does nothing when the workers are running. */
tg_status library_start(const char *routine);

#endif

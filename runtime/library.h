/* The lock under which calls are submitted, one whole call at a time. It guards storage, and starting and stopping.
 * Nothing that a pending task needs in order to end takes it. A call gives it up while it waits for other ranks. */
#ifndef RUNTIME_LIBRARY_H
#define RUNTIME_LIBRARY_H

#include "tegula.h"

void library_lock(void);
void library_unlock(void);
/* Takes the lock in any case, but refuses a thread that is cut off. */
tg_status library_begin_call(const char *routine);
void library_end_call(void);
/* Under the lock. Does nothing when the workers are running. */
tg_status library_start(const char *routine);
/* Takes the lock once no call is pending. */
void library_lock_when_idle(void);
/* tg_finalize. Not under the lock. */
tg_status library_finalize(const char *routine);

#endif

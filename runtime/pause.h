/* A call whose next tasks depend on a computed number pauses for it, without the library's lock. Meanwhile it holds its
 * matrices, so other threads' calls on those still come after all of it. */
#ifndef RUNTIME_PAUSE_H
#define RUNTIME_PAUSE_H

#include "runtime/call.h"

/* Until the tasks that the call has submitted are done on this rank. They deliver the numbers, which are then the same
 * on all ranks. */
void call_pause(call *c, void *numbers, size_t bytes);
/* Until no paused call holds A, or an earlier argument. */
void wait_until_released(call *c, tg_matrix A);
bool is_held(tg_matrix A);

#endif

/* The thread on which the application's callbacks run, where they are free to block. */
#ifndef RUNTIME_CALLBACKS_H
#define RUNTIME_CALLBACKS_H

#include "tegula.h"

typedef struct callback callback;
struct record;

/* Give one of the two functions. NULL when there is no memory or no thread. Needs the library's lock. */
callback *callback_create(void (*done)(tg_status status, void *arg), void (*release)(void *arg), void *arg);
/* Takes over the callback and one reference to the record, whose outcome it is told. */
void callback_queue(callback *queued, struct record *outcome);
/* So many bytes of host_memory_own are freed once it has run. */
void callback_frees(callback *release, int64_t bytes);
/* While too many are due, unless this is their thread. Without the library's lock. */
void callbacks_wait_for_room(void);
bool callbacks_are_pending(void);
bool on_callback_thread(void);

#endif

/* What lets a call end in order when memory has run out, and keeps callbacks from piling up. */
#ifndef RUNTIME_ROOM_H
#define RUNTIME_ROOM_H

#include "runtime/record.h"
#include "runtime/view.h"

/* The thread's own, so that waiting and freeing need no memory. Nothing may keep it beyond its call, which waits for it
 * with record_end_spare. */
record *record_open_spare(const char *routine);
bool record_is_spare(const record *r);
void record_end_spare(void);

/* For a call that is to write A, so that marks_replace cannot fail. False when memory runs out. */
bool marks_make_room(view A);

/* So many bytes of host_memory_own are freed once it has run. */
void callback_frees(callback *release, int64_t bytes);
/* While too many are due, unless this is their thread. Without the library's lock. */
void callbacks_wait_for_room(void);

#endif

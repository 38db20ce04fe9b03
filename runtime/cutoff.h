/* Where the library can no longer be used: in a child that was forked from a process that used it, and on the threads
 * that are still at work when the process exits. */
#ifndef RUNTIME_CUTOFF_H
#define RUNTIME_CUTOFF_H

#include "tegula.h"

#include <pthread.h>

/* Each public function that has a status starts with this, or with a call. Not under the library's lock. */
tg_status refuse_if_cut_off(const char *routine);
bool thread_is_cut_off(void);
/* Then no state of the library can be trusted, and only what a refusal needs may be touched. */
bool process_is_cut_off(void);

/* reason must be a static string. */
void cut_off_process(const char *reason);
/* At exit. It spares this thread and the callbacks. */
void cut_off_other_threads(void);
/* After that, it spares none. */
void cut_off_all_threads(void);
bool process_is_exiting(void);

/* The process now has what no child inherits: threads of ours, or CUDA. */
void cut_off_children(void);
/* For a lock that can be taken before that. A child finds it free, and is cut off if it was not. */
#define WATCH_AT_FORK(lock)                                   \
    __attribute__((constructor)) static void watch_lock(void) \
    {                                                         \
        watch_at_fork(&(lock));                               \
    }
void watch_at_fork(pthread_mutex_t *lock);

#endif

/* Lets a task on a core share a loop with the workers that have nothing to do. It never waits for one to come. */
#ifndef RUNTIME_CREW_H
#define RUNTIME_CREW_H

#include "runtime/job.h"

typedef void loop_body(const void *arg, int first, int end);

/* Calls body on ranges that make up 0 to count. Only a job that may_share has several, of `share` each, and perhaps on
 * several threads at once. The ranges do not depend on who is idle, so neither does rounding. */
void share_loop(const job *j, loop_body *body, const void *arg, int count, int share);
/* The same, outside a job. */
void share_with_idle_cores(loop_body *body, const void *arg, int count, int share);
/* On an idle worker. Returns whether there was anything to do. */
bool help_with_loop(void);

#endif

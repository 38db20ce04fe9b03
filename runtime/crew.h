/* Lets a task on a core share a loop with the workers that have nothing to do. It never waits for one to come. */
#ifndef RUNTIME_CREW_H
#define RUNTIME_CREW_H

#include <stdbool.h>

/* Calls run(arg, index) for each index below count, on this thread and perhaps on others at once. */
void share_loop(void (*run)(const void *arg, int index), const void *arg, int count);
/* On an idle worker. Returns whether there was anything to do. */
bool help_with_loop(void);

#endif

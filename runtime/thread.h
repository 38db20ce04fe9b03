/* The library's own threads, and its clock. */
#ifndef RUNTIME_THREAD_H
#define RUNTIME_THREAD_H

#include <stdbool.h>

/* Unless *started, starts a thread that lasts as long as the process and takes no signals. Returns *started. */
bool start_thread_once(bool *started, const char *name, void *(*run)(void *));
double seconds_now(void);
void sleep_microseconds(long microseconds);

#endif

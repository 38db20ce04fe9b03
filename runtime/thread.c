#include "runtime/thread.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

bool start_thread_once(bool *started, const char *name, void *(*run)(void *))
{
    if (*started)
        return true;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    *started = pthread_create(&thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (*started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return *started;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void sleep_microseconds(long microseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000 * microseconds}, NULL);
}

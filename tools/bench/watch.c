/* Workspace is given back before a call returns, so its peak has to be seen from another thread. */
#include "tools/bench/bench.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static double (*watched)(void);
static double peak;
static atomic_bool ends;
static pthread_t watcher;

static void *watch(void *unused)
{
    for (; !ends; usleep(1000))
        peak = fmax(peak, watched());
    return unused;
}

void begin_watching(double (*gauge)(void))
{
    watched = gauge;
    peak = gauge();
    ends = false;
    if (pthread_create(&watcher, NULL, watch, NULL))
        give_up("cannot start a thread");
}

double end_watching(void)
{
    ends = true;
    pthread_join(watcher, NULL);
    return fmax(peak, watched());
}

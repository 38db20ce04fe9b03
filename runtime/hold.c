#include "runtime/hold.h"

#include "runtime/thread.h"

#include <stdatomic.h>

static atomic_int holds, running;
static _Thread_local bool is_in_task;

void hold_tasks(double seconds)
{
    holds++;
    for (const double start = seconds_now(); running > is_in_task && seconds_now() - start < seconds;)
        nap_after(seconds_now() - start);
}

void release_tasks(void)
{
    holds--;
}

void enter_task(void)
{
    for (running++; holds > 0; running++) {
        running--;
        for (const double start = seconds_now(); holds > 0;)
            nap_after(seconds_now() - start);
    }
    is_in_task = true;
}

void leave_task(void)
{
    is_in_task = false;
    running--;
}

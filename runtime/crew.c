#include "runtime/crew.h"

#include <sched.h>
#include <stdatomic.h>

/* The loop's owner waits for every index that was taken, so whoever has taken one may read the rest. */
static struct {
    void (*run)(const void *arg, int index);
    const void *arg;
    atomic_int untaken, unfinished;
    atomic_bool has_owner;
} loop;

bool help_with_loop(void)
{
    bool has_helped = false;
    for (int left = loop.untaken; left > 0;) {
        if (!atomic_compare_exchange_weak(&loop.untaken, &left, left - 1))
            continue;
        loop.run(loop.arg, left - 1);
        loop.unfinished--;
        has_helped = true;
        left = loop.untaken;
    }
    return has_helped;
}

void share_loop(void (*run)(const void *arg, int index), const void *arg, int count)
{
    if (count <= 1 || atomic_exchange(&loop.has_owner, true)) {
        for (int index = 0; index < count; index++)
            run(arg, index);
        return;
    }
    loop.run = run;
    loop.arg = arg;
    loop.unfinished = count;
    loop.untaken = count;
    help_with_loop();
    while (loop.unfinished > 0)
        sched_yield();
    loop.has_owner = false;
}

#include "runtime/crew.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct {
    loop_body *body;
    const void *arg;
    int count, share;
} loop;

/* The loop's owner waits for every range that was taken, so whoever has taken one may read the loop. */
static loop on_offer;
static atomic_int untaken, unfinished;
static atomic_bool has_owner;

static void run_range(const loop *l, int index)
{
    const int first = index * l->share;
    l->body(l->arg, first, first + (int)min64(l->share, l->count - first));
}

bool help_with_loop(void)
{
    bool has_helped = false;
    for (int left = untaken; left > 0;) {
        if (!atomic_compare_exchange_weak(&untaken, &left, left - 1))
            continue;
        run_range(&on_offer, left - 1);
        unfinished--;
        has_helped = true;
        left = untaken;
    }
    return has_helped;
}

void share_with_idle_cores(loop_body *body, const void *arg, int count, int share)
{
    if (count <= 0)
        return;
    const loop own = {body, arg, count, share};
    const int ranges = (int)divide_up(count, own.share);
    /* While another loop is on offer, this one goes on alone. */
    int left = ranges;
    while (left == 1 || (left > 1 && atomic_exchange(&has_owner, true)))
        run_range(&own, --left);
    if (left == 0)
        return;
    on_offer = own;
    unfinished = left;
    untaken = left;
    help_with_loop();
    while (unfinished > 0)
        sched_yield();
    has_owner = false;
}

void share_loop(const job *j, loop_body *body, const void *arg, int count, int share)
{
    share_with_idle_cores(body, arg, count, j->may_share ? share : count);
}

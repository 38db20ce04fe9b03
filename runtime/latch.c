#include "runtime/latch.h"

#include <pthread.h>
#include <starpu.h>
#include <stdatomic.h>

struct latch {
    atomic_int references;
    atomic_long count;
    struct starpu_task *fence; /* empty, and made for the first task that is held, which depends on it */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

latch *latch_create(void)
{
    latch *l = malloc(sizeof *l);
    if (l)
        *l = (latch){.references = 2, .count = 1};
    return l;
}

void latch_release(latch *l)
{
    if (l && --l->references == 0)
        free(l);
}

latch *latch_raise(latch *l)
{
    if (l)
        l->count++;
    return l;
}

static void let_pass(struct starpu_task *fence)
{
    if (!fence)
        return;
    starpu_task_end_dep_release(fence);
    starpu_task_set_destroy(fence);
}

void latch_lower(latch *l)
{
    if (!l || --l->count > 0)
        return;
    pthread_mutex_lock(&lock);
    struct starpu_task *fence = l->fence;
    pthread_mutex_unlock(&lock);
    let_pass(fence);
    latch_release(l);
}

bool latch_is_closed(const latch *l)
{
    return l && l->count > 0;
}

static struct starpu_task *submit_fence(void)
{
    struct starpu_task *fence = starpu_task_create();
    fence->name = "tegula_latch";
    fence->destroy = 0;
    starpu_task_end_dep_add(fence, 1);
    /* StarPU refuses a task only when no worker can run it, and this one needs none. */
    return starpu_task_submit(fence) == 0 ? fence : NULL;
}

void latch_hold(latch *l, struct starpu_task *task)
{
    if (!latch_is_closed(l))
        return;
    /* Outside the lock, since submitting may wait for tasks that lower the latch. */
    struct starpu_task *unused = l->fence ? NULL : submit_fence();
    pthread_mutex_lock(&lock);
    if (latch_is_closed(l)) {
        l->fence = unused ? unused : l->fence;
        unused = NULL;
        starpu_task_declare_deps(task, 1, l->fence);
    }
    pthread_mutex_unlock(&lock);
    let_pass(unused);
}

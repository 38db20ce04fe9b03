#include "runtime/thread.h"

#include "runtime/cutoff.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *arg)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const bool started = pthread_create(thread, NULL, run, arg) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started)
        pthread_setname_np(*thread, name);
    return started;
}

bool start_thread_once(bool *started, const char *name, void *(*run)(void *))
{
    pthread_t thread;
    cut_off_children();
    if (!*started && (*started = start_thread(&thread, name, run, NULL)))
        pthread_detach(thread);
    return *started;
}

typedef struct {
    range_body *body;
    void *arg;
    int64_t count, share;
    _Atomic int64_t next;
} ranges;

static void *take_ranges(void *arg)
{
    ranges *r = arg;
    for (int64_t first = 0; (first = atomic_fetch_add(&r->next, r->share)) < r->count;)
        r->body(r->arg, first, r->count - first < r->share ? r->count : first + r->share);
    return NULL;
}

void run_on_threads(int threads, range_body *body, void *arg, int64_t count, int64_t share)
{
    enum { MOST_THREADS = 32 };
    ranges r = {body, arg, count, share, 0};
    pthread_t started[MOST_THREADS];
    int helpers = 0;
    while (helpers + 1 < threads && helpers + 1 < MOST_THREADS && helpers + 1 < count / share &&
           start_thread(&started[helpers], "tegula-ranges", take_ranges, &r))
        helpers++;
    take_ranges(&r);
    while (helpers > 0)
        pthread_join(started[--helpers], NULL);
}

static queue_link *take_next(work_queue *q)
{
    pthread_mutex_lock(&q->lock);
    while (!q->first && q->is_running)
        pthread_cond_wait(&q->arrival, &q->lock);
    queue_link *item = q->first;
    if (item)
        q->first = item->next;
    pthread_mutex_unlock(&q->lock);
    return item;
}

static void *work_off(void *queue)
{
    work_queue *q = queue;
    for (queue_link *item = take_next(q); item; item = take_next(q))
        q->work(q->arg, item);
    return NULL;
}

bool work_queue_start(work_queue *q, const char *name, void (*work)(void *arg, queue_link *item), void *arg)
{
    if (q->is_running)
        return true;
    cut_off_children();
    *q =
        (work_queue){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .work = work, .arg = arg, .is_running = true};
    if (!start_thread(&q->thread, name, work_off, q))
        q->is_running = false;
    return q->is_running;
}

void work_queue_add(work_queue *q, queue_link *item)
{
    item->next = NULL;
    pthread_mutex_lock(&q->lock);
    *(q->first ? &q->last->next : &q->first) = item;
    q->last = item;
    pthread_cond_signal(&q->arrival);
    pthread_mutex_unlock(&q->lock);
}

void work_queue_stop(work_queue *q)
{
    if (!q->is_running)
        return;
    pthread_mutex_lock(&q->lock);
    q->is_running = false;
    pthread_cond_signal(&q->arrival);
    pthread_mutex_unlock(&q->lock);
    pthread_join(q->thread, NULL);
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

void nap_after(double waited)
{
    sleep_microseconds(lround(fmin(1e6 * waited / 8, 250)) + 1);
}

void pause_after(double waited)
{
    if (waited < 1e-3)
        sched_yield();
    else
        nap_after(waited);
}

void ask_for_short_turns(void)
{
    enum { NANOSECONDS = 100000 };
    /* The kernel's sched_attr, which only recent C libraries declare. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) || attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = NANOSECONDS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

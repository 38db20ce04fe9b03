#include "runtime/idle.h"

#include "runtime/blas_threads.h"
#include "runtime/crew.h"
#include "runtime/thread.h"

#include <pthread.h>
#include <sched.h>
#include <starpu.h>
#include <stdatomic.h>

/* Long enough that a loop of small calls does not pay for a wake-up each time. */
enum { LINGER_MICROSECONDS = 2000, CORE_NAP_MICROSECONDS = 100 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static bool managed, paused, cores_may_nap;
static unsigned long wake_count;
static atomic_bool busy;
static atomic_long core_tasks;
static int hook;

static void pause_if_idle(void)
{
    if (managed && !paused && !busy) {
        starpu_pause();
        paused = true;
    }
}

static void resume(void)
{
    if (paused) {
        starpu_resume();
        paused = false;
        pthread_cond_signal(&woken);
    }
}

static void *pause_when_idle(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!managed || paused)
            pthread_cond_wait(&woken, &lock);
        const bool was_busy = busy;
        const unsigned long wakes_before = wake_count;
        pthread_mutex_unlock(&lock);
        sleep_microseconds(LINGER_MICROSECONDS);
        pthread_mutex_lock(&lock);
        if (!was_busy && wake_count == wakes_before)
            pause_if_idle();
    }
    return unused;
}

static unsigned give_way(void *unused)
{
    (void)unused;
    if (help_with_loop())
        return 1;
    if (cores_may_nap && core_tasks == 0)
        sleep_microseconds(CORE_NAP_MICROSECONDS);
    else
        sched_yield();
    return 1;
}

bool idle_start(bool with_gpus)
{
    static bool started;
    if (!start_thread_once(&started, "tegula-idle", pause_when_idle))
        return false;
    cores_may_nap = with_gpus;
    hook = starpu_idle_hook_register(give_way, NULL);
    pthread_mutex_lock(&lock);
    managed = true;
    pthread_cond_signal(&woken);
    pthread_mutex_unlock(&lock);
    return true;
}

void idle_stop(void)
{
    pthread_mutex_lock(&lock);
    resume();
    if (managed)
        starpu_idle_hook_deregister(hook);
    managed = false;
    pthread_mutex_unlock(&lock);
}

void workers_wake(void)
{
    if (busy)
        return;
    pthread_mutex_lock(&lock);
    blas_threads_hold();
    busy = true;
    wake_count++;
    resume();
    pthread_mutex_unlock(&lock);
}

void workers_may_rest(void)
{
    pthread_mutex_lock(&lock);
    if (busy)
        blas_threads_restore();
    busy = false;
    pthread_mutex_unlock(&lock);
}

void workers_rest(void)
{
    pthread_mutex_lock(&lock);
    pause_if_idle();
    pthread_mutex_unlock(&lock);
}

void workers_halt(void)
{
    if (!managed)
        return;
    starpu_pause();
    /* Each worker stops only at the next turn of its loop. */
    sleep_microseconds(10L * LINGER_MICROSECONDS);
}

void count_core_tasks(int change)
{
    core_tasks += change;
}

#include "runtime/callbacks.h"

#include "runtime/record.h"
#include "runtime/thread.h"

#include <pthread.h>
#include <stdlib.h>

struct callback {
    void (*done)(tg_status status, void *arg);
    void (*release)(void *arg);
    void *arg;
    record *outcome;
    callback *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrival = PTHREAD_COND_INITIALIZER;
static callback *first, **end_of_queue = &first;
static _Atomic int64_t pending;
static _Thread_local bool is_callback_thread;

static callback *take_next(void)
{
    pthread_mutex_lock(&lock);
    while (!first)
        pthread_cond_wait(&arrival, &lock);
    callback *next = first;
    first = next->next;
    if (!first)
        end_of_queue = &first;
    pthread_mutex_unlock(&lock);
    return next;
}

static void *run_callbacks(void *unused)
{
    is_callback_thread = true;
    for (;;) {
        callback *next = take_next();
        if (next->done)
            next->done(record_report(next->outcome), next->arg);
        else
            next->release(next->arg);
        record_release(next->outcome);
        free(next);
        pending--;
        progress_announce();
    }
    return unused;
}

callback *callback_create(void (*done)(tg_status status, void *arg), void (*release)(void *arg), void *arg)
{
    static bool started;
    callback *created = start_thread_once(&started, "tegula-callback", run_callbacks) ? malloc(sizeof *created) : NULL;
    if (created)
        *created = (callback){.done = done, .release = release, .arg = arg};
    return created;
}

void callback_queue(callback *queued, record *outcome)
{
    queued->outcome = outcome;
    pending++;
    pthread_mutex_lock(&lock);
    *end_of_queue = queued;
    end_of_queue = &queued->next;
    pthread_cond_signal(&arrival);
    pthread_mutex_unlock(&lock);
}

bool callbacks_are_pending(void)
{
    return pending > 0;
}

bool on_callback_thread(void)
{
    return is_callback_thread;
}

#include "runtime/callbacks.h"

#include "runtime/record.h"
#include "runtime/thread.h"

#include <stdlib.h>

struct callback {
    void (*done)(tg_status status, void *arg);
    void (*release)(void *arg);
    void *arg;
    record *outcome;
    queue_link link;
};

static work_queue queue;
static _Atomic int64_t pending;
static _Thread_local bool is_callback_thread;

static void run_callback(void *unused, queue_link *link)
{
    (void)unused;
    callback *next = OWNER_OF(link, callback, link);
    is_callback_thread = true;
    if (next->done)
        next->done(record_report_to_callback(next->outcome), next->arg);
    else
        next->release(next->arg);
    record_release(next->outcome);
    free(next);
    pending--;
    progress_announce();
}

callback *callback_create(void (*done)(tg_status status, void *arg), void (*release)(void *arg), void *arg)
{
    callback *created =
        work_queue_start(&queue, "tegula-callback", run_callback, NULL) ? malloc(sizeof *created) : NULL;
    if (created)
        *created = (callback){.done = done, .release = release, .arg = arg};
    return created;
}

void callback_queue(callback *queued, record *outcome)
{
    queued->outcome = outcome;
    pending++;
    work_queue_add(&queue, &queued->link);
}

bool callbacks_are_pending(void)
{
    return pending > 0;
}

bool on_callback_thread(void)
{
    return is_callback_thread;
}

#include "runtime/callbacks.h"

#include "runtime/cutoff.h"
#include "runtime/memory.h"
#include "runtime/record.h"
#include "runtime/thread.h"

#include <stdlib.h>

enum { MOST_DUE = 4096 };

struct callback {
    void (*done)(tg_status status, void *arg);
    void (*release)(void *arg);
    void *arg;
    record *outcome;
    int64_t freed_bytes;
    queue_link link;
};

static work_queue queue;
static _Atomic int64_t pending;
/* A release is due once it is queued, since its matrix may live long. */
static _Atomic int64_t due;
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
    host_memory_own(-next->freed_bytes);
    record_release(next->outcome);
    free(next);
    due--;
    pending--;
    progress_announce();
}

callback *callback_create(void (*done)(tg_status status, void *arg), void (*release)(void *arg), void *arg)
{
    callback *created =
        work_queue_start(&queue, "tegula-callback", run_callback, NULL) ? malloc(sizeof *created) : NULL;
    if (created)
        *created = (callback){.done = done, .release = release, .arg = arg};
    due += created && done;
    return created;
}

void callback_frees(callback *release, int64_t bytes)
{
    release->freed_bytes = bytes;
}

void callback_queue(callback *queued, record *outcome)
{
    if (queued->done)
        queued->outcome = outcome;
    else
        record_release(outcome);
    due += !queued->done;
    pending++;
    work_queue_add(&queue, &queued->link);
}

static bool has_room(void *unused)
{
    (void)unused;
    return is_callback_thread || due < MOST_DUE || process_is_cut_off();
}

void callbacks_wait_for_room(void)
{
    progress_wait(has_room, NULL);
}

bool callbacks_are_pending(void)
{
    return pending > 0;
}

bool on_callback_thread(void)
{
    return is_callback_thread;
}

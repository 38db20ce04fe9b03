#include "runtime/gate.h"

#include "runtime/gpu.h"
#include "runtime/latch.h"
#include "runtime/record.h"
#include "runtime/thread.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* Events are polled: a host function in the stream would hold up the application's later work there. */
enum { POLL_MICROSECONDS = 20 };

struct gate {
    atomic_int references;
    latch *latch;
    void *event;
    gate *earlier;
    record *record; /* so that tg_finalize waits */
    gate *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrival = PTHREAD_COND_INITIALIZER;
static gate *closed_gates; /* oldest first */

bool gate_is_closed(const gate *g)
{
    return g && latch_is_closed(g->latch);
}

void gate_release(gate *g)
{
    if (!g || --g->references > 0)
        return;
    latch_release(g->latch);
    free(g);
}

static gate *take_gate_to_open(void)
{
    for (gate **link = &closed_gates; *link; link = &(*link)->next) {
        gate *g = *link;
        if (gate_is_closed(g->earlier) || !gpu_event_has_passed(g->event))
            continue;
        *link = g->next;
        return g;
    }
    return NULL;
}

static void open_gate(gate *g)
{
    latch_lower(g->latch);
    record_step(g->record);
    record_release(g->record);
    gate_release(g->earlier);
    gate_release(g);
}

static void *watch_gates(void *unused)
{
    prctl(PR_SET_TIMERSLACK, 1000UL);
    for (;;) {
        pthread_mutex_lock(&lock);
        while (!closed_gates)
            pthread_cond_wait(&arrival, &lock);
        gate *g = take_gate_to_open();
        pthread_mutex_unlock(&lock);
        if (g)
            open_gate(g);
        else
            sleep_microseconds(POLL_MICROSECONDS);
    }
    return unused;
}

static void start_watching(gate *g)
{
    pthread_mutex_lock(&lock);
    gate **link = &closed_gates;
    while (*link)
        link = &(*link)->next;
    *link = g;
    pthread_cond_signal(&arrival);
    pthread_mutex_unlock(&lock);
}

tg_status gate_extend(gate **g, void *stream, int device, const char **reason)
{
    static bool started;
    if (gpu_stream_is_captured(stream, device)) {
        *reason = "a stream on the matrix's GPU " IS_CAPTURED;
        return TG_UNSUPPORTED;
    }
    void *event = NULL;
    *reason = gpu_mark_stream(stream, device, &event);
    if (!event)
        return *reason ? TG_DEVICE_ERROR : TG_OK;

    gate *created = start_thread_once(&started, "tegula-streams", watch_gates) ? malloc(sizeof *created) : NULL;
    latch *closed = created ? latch_create() : NULL;
    record *r = closed ? record_open(NULL, "tg_after_stream") : NULL;
    if (!r) {
        latch_lower(closed);
        latch_release(closed);
        free(created);
        *reason = "the host is out of memory";
        return TG_OUT_OF_MEMORY;
    }
    *created = (gate){.references = 2, .latch = closed, .event = event, .earlier = *g, .record = r};
    *g = created;
    start_watching(created);
    return TG_OK;
}

void gate_hold(gate *g, struct starpu_task *task)
{
    if (g)
        latch_hold(g->latch, task);
}

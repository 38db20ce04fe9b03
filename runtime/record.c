#include "runtime/record.h"

#include "runtime/context.h"
#include "runtime/cutoff.h"
#include "runtime/error.h"
#include "runtime/idle.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* A call compares its operands with those of the pending calls on the same matrices, so this bounds its cost. */
enum { MOST_PENDING = 4096 };

/* Added to the count of a record whose call waits, so that one atomic step both counts and sees that. */
static const int64_t AWAITED = (int64_t)1 << 48;

typedef struct follower {
    record *record;
    bool inherits;
    struct follower *next;
} follower;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
WATCH_AT_FORK(lock)
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static int64_t last_serial;
static _Atomic int64_t pending, held_bytes;
static _Thread_local record spare;
static _Thread_local bool is_asleep;

static void join_pipeline(pipeline *p, record *r)
{
    r->older = p->newest;
    *(p->newest ? &p->newest->newer : &p->oldest) = r;
    p->newest = r;
    p->oldest_serial = p->oldest->serial;
}

static void leave_pipeline(pipeline *p, const record *r)
{
    *(r->older ? &r->older->newer : &p->oldest) = r->newer;
    *(r->newer ? &r->newer->older : &p->newest) = r->older;
    p->oldest_serial = p->oldest ? p->oldest->serial : 0;
}

static record *open_zeroed(record *r, tg_context *ctx, const char *routine)
{
    r->references = 2; /* the second is given up at the end */
    r->outstanding = 1;
    r->ctx = ctx;
    r->own.routine = routine;
    pthread_mutex_lock(&lock);
    r->serial = ++last_serial;
    pending++;
    if (ctx) {
        ctx->references++;
        join_pipeline(&ctx->pipeline, r);
    }
    pthread_mutex_unlock(&lock);
    return r;
}

record *record_open(tg_context *ctx, const char *routine)
{
    record *r = calloc(1, sizeof *r);
    return r ? open_zeroed(r, ctx, routine) : NULL;
}

record *record_open_spare(const char *routine)
{
    spare = (record){0};
    return open_zeroed(&spare, NULL, routine);
}

bool record_is_spare(const record *r)
{
    return r == &spare;
}

void record_end_spare(void)
{
    record_wait(&spare);
    /* Once the lock is free, the last reference is this thread's. */
    progress_announce();
}

record *record_retain(record *r)
{
    if (r)
        r->references++;
    return r;
}

void record_release(record *r)
{
    if (!r || --r->references > 0)
        return;
    if (r->culprit != r)
        record_release(r->culprit);
    free(r->agreed_reason);
    if (!record_is_spare(r))
        free(r);
}

static void blame(record *r, record *culprit)
{
    record *previous = r->culprit;
    if (!culprit || (previous && previous->serial <= culprit->serial))
        return;
    r->culprit = culprit == r ? r : record_retain(culprit);
    if (previous != r)
        record_release(previous);
}

void record_fail(record *r, tg_status status, int64_t info, const char *reason)
{
    pthread_mutex_lock(&lock);
    if (!r->own.status || info < r->own.info)
        r->own = (failure){status, info, r->own.routine, reason};
    blame(r, r);
    pthread_mutex_unlock(&lock);
}

void record_overrule(record *r, tg_status status, int64_t info, char *reason)
{
    pthread_mutex_lock(&lock);
    r->agreed_reason = reason;
    r->own = (failure){status, info, r->own.routine, reason ? reason : "on one of the ranks"};
    blame(r, r);
    pthread_mutex_unlock(&lock);
}

static void drop_reported(pipeline *p)
{
    int kept = 0;
    for (int i = 0; i < p->unreported_count; i++) {
        if (p->unreported[i]->reported)
            record_release(p->unreported[i]);
        else
            p->unreported[kept++] = p->unreported[i];
    }
    p->unreported_count = kept;
}

static void remember_failure(pipeline *p, record *culprit)
{
    drop_reported(p);
    for (int i = 0; i < p->unreported_count; i++)
        if (p->unreported[i] == culprit)
            return;
    if (p->unreported_count < MOST_UNREPORTED)
        p->unreported[p->unreported_count++] = record_retain(culprit);
}

/* Returns the list of records to end, with the followers that waited only for r added to `rest`. */
static record *end_one(record *r, record *rest)
{
    while (r->followers) {
        follower *f = r->followers;
        r->followers = f->next;
        if (f->inherits)
            blame(f->record, r->culprit);
        if (--f->record->outstanding == 0) {
            f->record->next_to_end = rest;
            rest = f->record;
        }
        free(f);
    }
    if (r->ctx) {
        if (!r->older && !r->newer)
            workload_clear(&r->ctx->workload);
        leave_pipeline(&r->ctx->pipeline, r);
        if (r->culprit)
            remember_failure(&r->ctx->pipeline, r->culprit);
        tg_context_free(r->ctx);
    }
    if (r->callback)
        callback_queue(r->callback, record_retain(r));
    free(r->kept);
    held_bytes -= r->held_bytes;
    if (--pending == 0)
        workers_may_rest();
    r->ended = true;
    record_release(r);
    return rest;
}

void record_step(record *r)
{
    const bool awaits_verdict = r->awaits_verdict;
    const int64_t left = --r->outstanding;
    if ((left == 1 && awaits_verdict) || left == AWAITED + 1 + awaits_verdict)
        progress_announce();
    if (left > 0)
        return;
    pthread_mutex_lock(&lock);
    /* A list, since recursion would go as deep as a pipeline is long. */
    while (r)
        r = end_one(r, r->next_to_end);
    pthread_mutex_unlock(&lock);
    pthread_cond_broadcast(&progress);
}

void record_follow(record *r, record *earlier, bool inherit)
{
    follower *f = earlier->ended ? NULL : malloc(sizeof *f);
    if (!f)
        record_wait(earlier);
    pthread_mutex_lock(&lock);
    if (f && !earlier->ended) {
        *f = (follower){r, inherit, earlier->followers};
        earlier->followers = f;
        f = NULL;
        r->outstanding++;
        r->can_fail |= inherit && earlier->can_fail;
    } else if (inherit && earlier->culprit) {
        blame(r, earlier->culprit);
        r->can_fail = true;
    }
    pthread_mutex_unlock(&lock);
    free(f);
}

void progress_wait(bool (*done)(void *arg), void *arg)
{
    /* Waking from a sleep takes as long as a small task on a GPU. */
    const double spin_until = seconds_now() + 2e-3;
    while (!done(arg)) {
        if (seconds_now() < spin_until) {
            sched_yield();
            continue;
        }
        is_asleep = true;
        pthread_mutex_lock(&lock);
        while (!done(arg))
            pthread_cond_wait(&progress, &lock);
        pthread_mutex_unlock(&lock);
        is_asleep = false;
        return;
    }
}

bool progress_wait_is_interrupted(void)
{
    return is_asleep;
}

void progress_announce(void)
{
    pthread_mutex_lock(&lock);
    pthread_cond_broadcast(&progress);
    pthread_mutex_unlock(&lock);
}

static bool has_ended(void *r)
{
    return ((record *)r)->ended;
}

void record_wait(record *r)
{
    progress_wait(has_ended, r);
}

static bool is_done_here(void *r)
{
    return ((record *)r)->outstanding == 1;
}

void record_wait_until_done_here(record *r)
{
    progress_wait(is_done_here, r);
}

static bool has_caught_up(void *arg)
{
    const record *r = arg;
    return r->outstanding == AWAITED + 1 + r->awaits_verdict;
}

void record_catch_up(record *r)
{
    r->outstanding += AWAITED;
    progress_wait(has_caught_up, r);
    r->outstanding -= AWAITED;
}

bool no_record_is_pending(void *unused)
{
    (void)unused;
    return pending == 0;
}

void record_hold_memory(record *r, int64_t bytes)
{
    r->held_bytes += bytes;
    held_bytes += bytes;
}

static bool has_room(void *unused)
{
    (void)unused;
    return pending < MOST_PENDING && held_bytes <= host_memory_left() / PENDING_MEMORY_DIVISOR;
}

void wait_for_room(void)
{
    progress_wait(has_room, NULL);
}

static tg_status report_failure(record *culprit, bool counts)
{
    const failure f = culprit->own;
    if (counts)
        culprit->reported = true;
    if (f.status == TG_NOT_POSITIVE_DEFINITE)
        return report(f.status, f.info, f.routine, "the leading minor of order %" PRId64 " is not positive definite",
                      f.info);
    if (f.status == TG_SINGULAR && strcmp(f.reason, NO_SPARSE_PIVOT) == 0)
        return report(f.status, f.info, f.routine, "the pivot in row %" PRId64 " %s", f.info, f.reason);
    if (f.status == TG_SINGULAR && *f.reason)
        return report(f.status, f.info, f.routine, "column %" PRId64 " %s", f.info, f.reason);
    if (f.status == TG_SINGULAR)
        return report(f.status, f.info, f.routine, "the pivot in column %" PRId64 " is zero", f.info);
    if (f.status == TG_INVALID_ARGUMENT && f.info > 0)
        return report(f.status, f.info, f.routine, "pivot %" PRId64 " names a row above its own, or past the last",
                      f.info);
    return report(f.status, f.info, f.routine, "%s: %s", tg_status_string(f.status), f.reason);
}

tg_status record_report(record *r)
{
    return r->culprit ? report_failure(r->culprit, true) : TG_OK;
}

tg_status record_report_to_callback(record *r)
{
    return r->culprit ? report_failure(r->culprit, !r->culprit->awaits_verdict) : TG_OK;
}

typedef struct {
    const pipeline *pipeline;
    int64_t last_serial;
} backlog;

static bool is_worked_off(void *arg)
{
    const backlog *calls = arg;
    const int64_t oldest = calls->pipeline->oldest_serial;
    return oldest == 0 || oldest > calls->last_serial;
}

tg_status pipeline_wait(pipeline *p)
{
    pthread_mutex_lock(&lock);
    backlog earlier_calls = {p, last_serial};
    pthread_mutex_unlock(&lock);
    progress_wait(is_worked_off, &earlier_calls);

    pthread_mutex_lock(&lock);
    drop_reported(p);
    record *first = NULL;
    for (int i = 0; i < p->unreported_count; i++)
        if (!first || p->unreported[i]->serial < first->serial)
            first = p->unreported[i];
    record_retain(first);
    pthread_mutex_unlock(&lock);

    const tg_status status = first ? report_failure(first, true) : TG_OK;
    record_release(first);
    return status;
}

void pipeline_forget(pipeline *p)
{
    while (p->unreported_count > 0)
        record_release(p->unreported[--p->unreported_count]);
}

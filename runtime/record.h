/* The life of a call after it has returned. A record ends when its tasks and the records that it follows have, and
 * its outcome is then the earliest failure among its own and those it inherits. */
#ifndef RUNTIME_RECORD_H
#define RUNTIME_RECORD_H

#include "runtime/callbacks.h"
#include "runtime/thread.h"

#include <stdatomic.h>

typedef struct record record;

/* The reason of a TG_SINGULAR that is told by its row. */
#define NO_SPARSE_PIVOT "is zero or missing"

typedef struct {
    tg_status status;
    int64_t info;
    const char *routine, *reason; /* static strings */
} failure;

struct record {
    atomic_int references;
    _Atomic int64_t outstanding; /* tasks, records followed, and one for the call until it returns */
    atomic_bool ended, reported;
    bool can_fail; /* for a numerical reason, here or in a record that it inherits from */
    int64_t serial;
    tg_context *ctx; /* NULL for the library's own records */
    failure own;
    record *culprit; /* whose failure is the outcome so far; it may be this record */
    struct follower *followers;
    record *older, *newer; /* in the pipeline */
    record *next_to_end;
    callback *callback; /* queued at the end */
    int64_t held_bytes; /* of temporaries and freed matrices, which its tasks keep alive */
    void *kept;         /* freed at the end */

    /* Of a call on a grid, whose last outstanding count is the ranks' agreement. */
    bool awaits_verdict;
    queue_link in_verdicts;
    char *agreed_reason;
};

enum { MOST_UNREPORTED = 256 };

/* A context's calls that have not ended, and the failures of those that have. */
typedef struct {
    record *oldest, *newest;
    _Atomic int64_t oldest_serial; /* 0 when there is none */
    record *unreported[MOST_UNREPORTED];
    int unreported_count;
} pipeline;

/* The caller gets one reference, and one outstanding count to give up with record_step. */
record *record_open(tg_context *ctx, const char *routine);
/* The thread's own, so that waiting and freeing need no memory. Nothing may keep it beyond its call, which waits for it
 * with record_end_spare. */
record *record_open_spare(const char *routine);
bool record_is_spare(const record *r);
void record_end_spare(void);
record *record_retain(record *r);
void record_release(record *r);
void record_step(record *r);
void record_follow(record *r, record *earlier, bool inherit);
void record_fail(record *r, tg_status status, int64_t info, const char *reason);
/* Replaces the record's own failure, and takes over the reason, which may be NULL. */
void record_overrule(record *r, tg_status status, int64_t info, char *reason);
void record_hold_memory(record *r, int64_t bytes);
void record_wait(record *r);
/* Until only the verdict is outstanding. */
void record_wait_until_done_here(record *r);
/* Within its call, until all that it has submitted so far is done. */
void record_catch_up(record *r);
/* Of a record that has ended. A failure becomes the thread's last error, and counts as reported. */
tg_status record_report(record *r);
/* The same for a callback. On a grid it does not count, since callbacks run at different times on each rank. */
tg_status record_report_to_callback(record *r);

/* Returns once done(arg) holds. Whoever makes it hold, other than by ending a record, calls progress_announce. */
void progress_wait(bool (*done)(void *arg), void *arg);
/* By a signal's handler, which then must not wait likewise. */
bool progress_wait_is_interrupted(void);
void progress_announce(void);
/* In the form that progress_wait takes. */
bool no_record_is_pending(void *unused);
/* Waits while too many calls are pending, or they hold more than this fraction of the memory that is left. */
enum { PENDING_MEMORY_DIVISOR = 8 };
void wait_for_room(void);

tg_status pipeline_wait(pipeline *p);
void pipeline_forget(pipeline *p);

#endif

#include "runtime/grid/verdicts.h"

#include "runtime/grid/communicators.h"
#include "runtime/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REASON_SIZE = 256, STATUS_BITS = 7, RANK_BITS = 24 };

struct verdicts {
    MPI_Comm comm;
    work_queue queue;
    _Atomic int64_t pending;
};

/* The smallest column wins, as on one rank, and then the lowest status and rank. */
static int64_t precedence(failure f, int rank)
{
    return f.status ? (f.info << STATUS_BITS | f.status) << RANK_BITS | rank : INT64_MAX;
}

static void adopt_failure(const verdicts *v, record *r, int64_t winner)
{
    const int rank = (int)(winner % (1 << RANK_BITS));
    const int64_t status_and_info = winner >> RANK_BITS;
    char reason[REASON_SIZE];
    const char *own = r->own.reason ? r->own.reason : "";
    /* A column that fails is no rank's fault. */
    if (r->own.info > 0)
        snprintf(reason, sizeof reason, "%s", own);
    else
        snprintf(reason, sizeof reason, "%s (on rank %d)", own, rank);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(reason, sizeof reason, MPI_CHAR, rank, v->comm, &request);
    wait_politely(&request);
    record_overrule(r, (tg_status)(status_and_info % (1 << STATUS_BITS)), status_and_info >> STATUS_BITS,
                    strdup(reason));
}

static void judge(void *arg, queue_link *link)
{
    verdicts *v = arg;
    record *r = OWNER_OF(link, record, in_verdicts);
    record_wait_until_done_here(r);
    int rank = 0;
    MPI_Comm_rank(v->comm, &rank);
    int64_t winner = precedence(r->own, rank);
    if (take_least(v->comm, &winner, 1))
        record_fail(r, TG_COMMUNICATION_ERROR, 0, "the ranks could not agree on the outcome");
    else if (winner != INT64_MAX)
        adopt_failure(v, r, winner);
    record_step(r);
    v->pending--;
    progress_announce();
}

verdicts *verdicts_start(const communicators *comms)
{
    verdicts *v = calloc(1, sizeof *v);
    if (!v)
        return NULL;
    v->comm = comms->of[FOR_VERDICTS];
    if (work_queue_start(&v->queue, "tegula-verdicts", judge, v))
        return v;
    free(v);
    return NULL;
}

void verdicts_add(verdicts *v, record *r)
{
    r->awaits_verdict = true;
    r->outstanding++;
    v->pending++;
    work_queue_add(&v->queue, &r->in_verdicts);
}

static bool none_pending(void *v)
{
    return ((verdicts *)v)->pending == 0;
}

void verdicts_wait(verdicts *v)
{
    progress_wait(none_pending, v);
}

void verdicts_stop(verdicts *v)
{
    if (v)
        work_queue_stop(&v->queue);
    free(v);
}

#include "runtime/grid/verdicts.h"

#include "runtime/cutoff.h"
#include "runtime/grid/communicators.h"
#include "runtime/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REASON_SIZE = 256, STATUS_BITS = 7, MAY_BE_AN_EFFECT = 1 << (STATUS_BITS - 1), RANK_BITS = 24 };

struct verdicts {
    MPI_Comm comm;
    work_queue queue;
    _Atomic int64_t pending;
};

/* The smallest column wins, as on one rank, and then the lowest status and rank. But what one rank fails to compute may
 * reach another as a NaN, so such numerical failures come after their possible causes. */
static int64_t precedence(failure f, int rank)
{
    const int64_t lateness = f.status == TG_NOT_FINITE || f.status == TG_NO_CONVERGENCE ? MAY_BE_AN_EFFECT : 0;
    return f.status ? (f.info << STATUS_BITS | lateness | f.status) << RANK_BITS | rank : INT64_MAX;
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
    hear_from(v->comm, rank, reason, sizeof reason);
    record_overrule(r, (tg_status)(status_and_info % MAY_BE_AN_EFFECT), status_and_info >> STATUS_BITS, strdup(reason));
}

static void judge(void *arg, queue_link *link)
{
    verdicts *v = arg;
    record *r = OWNER_OF(link, record, in_verdicts);
    record_wait_until_done_here(r);
    int rank = 0;
    INSIST(MPI_Comm_rank(v->comm, &rank));
    enum { WINNER, ERRORS, COUNT };
    int64_t votes[COUNT] = {precedence(r->own, rank)};
    char reason[MPI_REASON_SIZE];
    if (take_least_or_error(v->comm, votes, COUNT, reason))
        record_overrule(r, TG_COMMUNICATION_ERROR, 0, strdup(reason));
    else if (votes[WINNER] != INT64_MAX)
        adopt_failure(v, r, votes[WINNER]);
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
    mpi_pass_error_to(r);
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
    if (!process_is_cut_off())
        progress_wait(none_pending, v);
}

void verdicts_stop(verdicts *v)
{
    if (v)
        work_queue_stop(&v->queue);
    free(v);
}

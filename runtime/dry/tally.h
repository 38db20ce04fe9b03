/* What the calls of a dry run would take. A call's share joins the total only when it ends well. */
#ifndef RUNTIME_DRY_TALLY_H
#define RUNTIME_DRY_TALLY_H

#include "runtime/task.h"
#include "tegula/dry_run.h"

/* In bytes. */
typedef struct {
    double temporaries, parcels, most_parcels;
    double on_host; /* copies of tiles that live on a GPU */
} rank_memory;

typedef struct {
    double largest;
    int64_t takers;
    double largest_in_turn; /* of the tasks of which one runs at a time */
} scratch_need;

typedef struct {
    work expected;
    int64_t steps; /* that compiling it has taken */
    int64_t tasks;
    double flops, bytes_sent;
    double earlier_temporaries; /* at their most, before some ended */
    scratch_need scratch[PROCESSOR_KINDS];
    rank_memory on_every_rank, *ranks;
    int rank_count;
} call_tally;

typedef struct {
    tg_plan total;
    double temporaries, parcels, most_parcels; /* of the calls since the last wait, which may all be pending */
    call_tally call;
} tally;

void tally_expect(call *c, work w);
/* Refuses a call whose plan has too many tasks to count. */
void tally_check_length(call *c);
/* Before the first task on a grid. Returns whether the call may go on. */
bool tally_ranks(call *c, int count);

/* One on local storage, which runs on the rank of its output. */
void tally_task(call *c, const task *t);
/* One rank's part in it. */
void tally_transfer(call *c, view tile, access_mode mode, int64_t bytes_sent, bool passes_host);
/* `change` is 1 when it is made, and -1 when it is destroyed. */
void tally_parcel(call *c, const storage *parcel, int change);
/* Before some of them end early, with no grid. */
void tally_temporaries(call *c);
/* While the call still has its temporaries. */
void tally_end_call(call *c);
/* The calls so far would have ended. */
void tally_wait(tally *t);

#endif

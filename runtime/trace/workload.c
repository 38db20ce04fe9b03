#include "runtime/trace/workload.h"

#include "runtime/context.h"
#include "runtime/cutoff.h"
#include "runtime/dry/tally.h"

#include <math.h>

/* An element that only passes through memory takes about as long as so many operations of a product. */
static const double FLOPS_FOR_AN_ELEMENT = 64;
/* So that 64 bits hold any sum. */
static const double FLOPS_OF_A_UNIT = 1024;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
WATCH_AT_FORK(lock)

static int64_t units_of(double flops)
{
    return 1 + (int64_t)fmin(flops / FLOPS_OF_A_UNIT, 0x1p56);
}

static void set_expected(call *c, int64_t units)
{
    if (c->ctx && !c->dry && units != c->expected)
        c->ctx->workload.given += units - c->expected;
    c->expected = units;
}

static int64_t share_of_rank(const call *c, double flops)
{
    return units_of(flops / grid_ranks(call_machine(c)));
}

void workload_expect_elements(call *c, view A)
{
    const double elements = (double)A.rows * (double)A.cols / (is_full(A) ? 1 : 2);
    if (!c->expects_arithmetic)
        set_expected(c, max64(c->expected, share_of_rank(c, FLOPS_FOR_AN_ELEMENT * elements)));
}

void workload_expect(call *c, work w)
{
    if (c->stopped || work_flops(w) == 0)
        return;
    if (c->dry)
        tally_expect(c, w);
    set_expected(c, (c->expects_arithmetic ? c->expected : 0) + share_of_rank(c, work_flops(w)));
    c->expects_arithmetic = true;
}

int64_t workload_add_task(call *c, work w)
{
    const double flops = work_flops(w);
    const int64_t units = units_of(flops > 0 ? flops : FLOPS_FOR_AN_ELEMENT * (double)w.m * (double)w.n);
    const int64_t foreseen = flops > 0 || !c->expects_arithmetic ? min64(units, c->expected) : 0;
    c->expected -= foreseen;
    if (c->ctx && units > foreseen)
        c->ctx->workload.given += units - foreseen;
    return units;
}

void workload_end_call(call *c)
{
    set_expected(c, 0);
}

void workload_clear(workload *w)
{
    pthread_mutex_lock(&lock);
    w->given = w->done = 0;
    w->highest_told = 0;
    pthread_mutex_unlock(&lock);
}

double tg_progress(tg_context *ctx)
{
    ctx = context_or_own(ctx);
    if (!ctx)
        return 1;
    workload *w = &ctx->workload;
    double share = 1;
    pthread_mutex_lock(&lock);
    const int64_t done = w->done, given = w->given;
    if (given > 0)
        share = w->highest_told = fmax(w->highest_told, fmin((double)done / (double)given, nextafter(1, 0)));
    pthread_mutex_unlock(&lock);
    return share;
}

/* The tasks that gather a band and chase its bulges. */
#include "codelets/eigen/chase.h"

#include "codelets/elements/assign.h"
#include "codelets/leaf.h"
#include "runtime/crew.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

typedef struct {
    int64_t row, col, width;
} band_piece;

static void gather_body(job *j)
{
    const band_piece *p = j->arguments;
    const operand band = j->operands[0], A = j->operands[1];
    const look kept = {.lowest = -p->width, .highest = 0};
    copy_operand(j, A,
                 (operand){(char *)band.data + (p->col * SKEWED + p->row) * type_size(band.type), band.type, SKEWED,
                           A.rows, A.cols, look_from(kept, p->row, p->col)});
}

void task_gather_band(call *c, view A, int64_t row, int64_t col, int64_t width, view band)
{
    static const codelet named = {.name = "gather_band", .cpu = gather_body, .gpu = GPU_BODY(gather_body)};
    task_submit(c, &(task){&named,
                           {{band, UPDATES}, {A, READS}},
                           &(band_piece){row, col, width},
                           sizeof(band_piece),
                           work_on(ELEMENTWISE, A.type, width, A.cols, 0),
                           .stays_with_output = true});
}

/* One core takes so many sweeps down the band together, while their blocks are in its cache. Longer convoys would
 * leave room on the band for few cores. */
enum { SHARED_CONVOY = 4, LONE_CONVOY = 12 };

typedef struct {
    atomic_int steps; /* of its last sweep */
    char rest_of_cache_line[60];
} convoy_progress;

/* Convoys are taken in order, so one only waits for another that is running. */
typedef struct {
    const chase *chase;
    int length;
    atomic_int *taken;
    convoy_progress *progress;
} shared_chase;

static void keep_reflector(const chase *p, int sweep, int step, number tau, const double *v)
{
    const int64_t top = place_of_reflector(p, sweep, step);
    const element_format format = (element_format)p->reflectors.type;
    for (int i = 0; i < BAND; i++)
        store_as(format, p->reflectors.data, top + i, i == 0 ? tau : load_as((element_format)p->band.type, v, i));
}

static void run_convoy(const shared_chase *s, int convoy)
{
    const chase *p = s->chase;
    const int first = p->first_sweep + convoy * s->length,
              count = (int)min64(s->length, p->sweeps - convoy * s->length);
    const int most_steps = (int)divide_up(p->order - first, BAND);
    double v[LONE_CONVOY][2 * BAND];
    number tau[LONE_CONVOY] = {{0}};
    for (int lead = 0; lead < most_steps + count - 1; lead++) {
        while (convoy > 0 && s->progress[convoy - 1].steps < lead + STEPS_BEHIND)
            sched_yield();
        for (int i = 0; i < count && i <= lead; i++) {
            const int step = lead - i, row = first + i + step * BAND;
            if (row >= p->order)
                continue;
            tau[i] = take_chase_step(&p->band, row, step == 0, tau[i], v[i]);
            if (p->reflectors.data)
                keep_reflector(p, first + i, step, tau[i], v[i]);
        }
        s->progress[convoy].steps = lead - count + 2;
    }
    s->progress[convoy].steps = SWEEP_IS_DONE;
}

static void run_convoys(const void *arg, int first, int end)
{
    const shared_chase *s = arg;
    for (int i = first; i < end; i++)
        run_convoy(s, (*s->taken)++);
}

static void on_cpu(job *j, const chase *p)
{
    const int length = j->may_share ? SHARED_CONVOY : LONE_CONVOY, convoys = (int)divide_up(p->sweeps, length);
    const size_t bytes = (size_t)convoys * sizeof(convoy_progress);
    atomic_int taken = 0;
    convoy_progress *progress = job_scratch(j, (int64_t)bytes);
    if (progress)
        share_loop(j, run_convoys, &(shared_chase){p, length, &taken, memset(progress, 0, bytes)}, convoys, 1);
}

static void body(job *j)
{
    chase p = *(const chase *)j->arguments;
    p.band = j->operands[0];
    if (j->operand_count > 1) {
        p.reflectors = j->operands[1];
        zero_operand(j, p.reflectors);
    }
    if (p.sweeps > 0)
        CPU_OR_GPU(j, on_cpu(j, &p), launch_chase(j, &p));
}

void task_chase(call *c, int64_t order, sweep_batch batch, view band, view reflectors)
{
    static const codelet named = {.name = "chase", .cpu = body, .gpu = GPU_BODY(body), .rank = 3};
    const int first = (int)max64(1, (int64_t)batch.first * BAND), end = (int)min64(order, (int64_t)batch.end * BAND);
    const chase p = {.batch = batch, .order = (int)order, .first_sweep = first, .sweeps = end - first};
    task_submit(c, &(task){&named,
                           {{band, UPDATES}, {reflectors, reflectors.storage ? OVERWRITES : UNUSED}},
                           &p,
                           sizeof p,
                           work_on(GEMM, band.type, order - (first + end) / 2, end - first, 6 * (int64_t)BAND),
                           .stays_with_output = true});
}

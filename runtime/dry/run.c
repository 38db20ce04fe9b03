#include "runtime/dry/run.h"

#include "heuristics/hardware/hardware.h"
#include "heuristics/reserved.h"
#include "runtime/context.h"
#include "runtime/grid/grid.h"
#include "runtime/library.h"
#include "runtime/option_values.h"
#include "runtime/require.h"
#include "runtime/workers.h"
#include "tegula/dry_run.h"

#include <stdlib.h>

enum { MOST_RANKS = 16384, MOST_GPUS_OF_A_RANK = 64 };

void dry_run_free(dry_run *run)
{
    if (!run)
        return;
    shadows_free(&run->shadows);
    grid_release(run->grid);
    free(run);
}

const machine *dry_machine(const call *c)
{
    if (!c->dry || !c->dry->is_described)
        return NULL;
    c->dry->machine.grid = c->grid ? grid_terms_of(c->grid)->machine.grid : describe_grid(1, 1, false);
    return &c->dry->machine;
}

static bool require_hardware(call *c, const char *member, const tg_hardware *hardware, bool is_cpu)
{
    const char *fault = hardware ? hardware_fault(hardware) : NULL;
    return require_that(c, 1, machine, !fault, "has a faulty %s: %s", member, fault) &&
           require_that(c, 1, machine, !hardware || hardware->is_cpu == is_cpu, "has %s as its %s",
                        is_cpu ? "a GPU" : "CPU cores", member);
}

static bool require_machine(call *c, const tg_machine *m)
{
    return require_that(c, 1, machine, IS_UNUSED(m->reserved), "has reserved members that are not zero") &&
           require_hardware(c, "cpu", m->cpu, true) && require_hardware(c, "gpu", m->gpu, false) &&
           require_that(c, 1, machine, m->gpus >= 0 && m->gpus <= MOST_GPUS_OF_A_RANK,
                        "has %d gpus; valid values: 0 to %d", m->gpus, MOST_GPUS_OF_A_RANK) &&
           require_that(c, 1, machine, m->gpu || m->gpus == 0, "has %d gpus, but its gpu is NULL", m->gpus) &&
           require_that(c, 1, machine,
                        m->grid_rows >= 0 && m->grid_cols >= 0 &&
                            max64(m->grid_rows, 1) * max64(m->grid_cols, 1) <= MOST_RANKS,
                        "has a grid of %d x %d; valid sides are from 0, with at most %d ranks in all", m->grid_rows,
                        m->grid_cols, MOST_RANKS);
}

/* StarPU leaves a tenth of a GPU's memory alone. */
static void describe_gpus_of(const tg_machine *given, machine *m)
{
    const int64_t streams = option_number(NULL, OPTION_STREAMS);
    m->processors[ON_GPU] = describe_processor(given->gpu, (int)max64(given->gpus, 1));
    m->streams = streams == AUTO ? DEFAULT_STREAMS : (int)streams;
    m->gpu_memory = given->gpu->memory / 10 * 9;
}

static bool describe(dry_run *run, const tg_context *ctx, const tg_machine *given)
{
    options_refresh();
    tg_hardware cores = {0};
    if (given->cpu)
        cores = *given->cpu;
    else
        tg_hardware_of_cores(TG_ALL_CORES, &cores);
    run->is_described = true;
    run->host_memory = given->cpu && cores.memory > 0 ? cores.memory : INT64_MAX;

    machine *m = &run->machine;
    m->processors[ON_CORE] = m->processors[ON_GPU] = describe_processor(&cores, cores.multiprocessors);
    m->processors[ON_GPU].count = 0;
    if (given->gpu)
        describe_gpus_of(given, m);
    const bool uses_nccl = given->gpu && option_number(ctx, OPTION_NCCL) != TOGGLE_OFF;
    m->grid = describe_grid((int)max64(given->grid_rows, 1), (int)max64(given->grid_cols, 1), uses_nccl);
    return grid_ranks(m) == 1 || (run->grid = grid_describe(m, uses_nccl));
}

static void begin(call *c, tg_context *ctx, const tg_machine *given)
{
    dry_run *run = calloc(1, sizeof *run);
    if (run && (!given || describe(run, ctx, given))) {
        ctx->dry = run;
    } else {
        free(run);
        call_out_of_memory(c);
    }
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* the public name of the argument is that of an inner type */
tg_status tg_dry_run_begin(tg_context *ctx, const tg_machine *machine)
{
    ctx = context_or_own(ctx);
    if (!ctx)
        return report_no_memory(__func__);
    call *c = call_begin_internal(__func__);
    if (ctx->dry)
        call_stop(c, TG_INVALID_ARGUMENT, 0, "the context is in a dry run already; tg_dry_run_end ends it");
    else if (!machine || require_machine(c, machine))
        begin(c, ctx, machine);
    return call_end(c);
}
#pragma GCC diagnostic pop

tg_status tg_dry_run_end(tg_context *ctx, tg_plan *plan)
{
    ctx = context_or_own(ctx);
    if (!ctx)
        return report_no_memory(__func__);
    call *c = call_begin_internal(__func__);
    if (!ctx->dry) {
        call_stop(c, TG_INVALID_ARGUMENT, 0, "the context is not in a dry run; tg_dry_run_begin starts one");
    } else if (require_that(c, 1, plan, plan, "is NULL")) {
        *plan = ctx->dry->tally.total;
        dry_run_free(ctx->dry);
        ctx->dry = NULL;
    }
    return call_end(c);
}

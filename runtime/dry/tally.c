#include "runtime/dry/tally.h"

#include "runtime/dry/run.h"
#include "runtime/dry/scratch.h"
#include "runtime/schedule.h"
#include "runtime/storage.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* About a minute's worth. The second limit is for calls that do more than they planned. */
enum { MOST_PLANNED_TASKS = 100000000, MOST_STEPS = 4 * MOST_PLANNED_TASKS };

static call_tally *tally_of(const call *c)
{
    return &c->dry->tally.call;
}

static rank_memory *memory_of(const call *c, int rank)
{
    call_tally *t = tally_of(c);
    return rank == EVERY_RANK || !t->ranks ? &t->on_every_rank : &t->ranks[rank];
}

/* ---- Its length ---- */

void tally_expect(call *c, work w)
{
    if (work_flops(w) > work_flops(tally_of(c)->expected))
        tally_of(c)->expected = w;
}

void tally_check_length(call *c)
{
    if (c->tile <= 0)
        return;
    const work w = tally_of(c)->expected;
    const work in_tiles = {
        .kind = w.kind, .m = divide_up(w.m, c->tile), .n = divide_up(w.n, c->tile), .k = divide_up(w.k, c->tile)};
    const double tasks = work_flops(in_tiles) / 2;
    if (tasks > MOST_PLANNED_TASKS)
        call_stop(c, TG_UNSUPPORTED, 0,
                  "in tiles of %" PRId64 " it has about %.2g tasks, and a dry run counts at most %.0e in a call; see "
                  "the option tile",
                  c->tile, tasks, (double)MOST_PLANNED_TASKS);
}

static void take_steps(call *c, int64_t count)
{
    tally_of(c)->steps += count;
    if (tally_of(c)->steps > MOST_STEPS)
        call_stop(c, TG_UNSUPPORTED, 0, "it has too many tasks and messages for a dry run; see the option tile");
}

/* ---- Its events ---- */

bool tally_ranks(call *c, int count)
{
    call_tally *t = tally_of(c);
    t->ranks = calloc((size_t)count, sizeof *t->ranks);
    t->rank_count = t->ranks ? count : 0;
    return t->ranks || call_out_of_memory(c);
}

static void bring_to_host(call *c, view tile)
{
    storage *s = tile.storage;
    if (storage_is_on_gpu(s))
        memory_of(c, s->rank)->on_host +=
            view_bytes(stored_tile(s, tile.row / s->tiling.size, tile.col / s->tiling.size));
}

/* Each diagonal tile, or panel, waits for the one before. */
static void add_scratch(scratch_need *need, double bytes, work_kind kind)
{
    if (kind == POTRF || kind == GETRF) {
        need->largest_in_turn = fmax(need->largest_in_turn, bytes);
    } else if (bytes > 0) {
        need->largest = fmax(need->largest, bytes);
        need->takers++;
    }
}

void tally_task(call *c, const task *t)
{
    call_tally *sums = tally_of(c);
    const int count = operand_count(t);
    const bool runs_on_all = sums->ranks && operand_at(t, output_index(t)).tile.storage->rank == EVERY_RANK;
    const int copies = runs_on_all ? sums->rank_count : 1;
    sums->tasks += copies;
    sums->flops += copies * work_flops(t->work);
    for (processor_kind kind = ON_CORE; kind < PROCESSOR_KINDS; kind++)
        add_scratch(&sums->scratch[kind], scratch_bytes(t, kind, c->math), t->work.kind);
    for (int i = 0; !t->codelet->gpu && i < count; i++)
        bring_to_host(c, operand_at(t, i).tile);
    take_steps(c, 1 + t->strip_length);
}

void tally_transfer(call *c, view tile, access_mode mode, int64_t bytes_sent, bool passes_host)
{
    if (c->stopped)
        return;
    task_claim_tile(c, tile, mode);
    tally_of(c)->bytes_sent += (double)bytes_sent;
    if (passes_host)
        bring_to_host(c, tile);
    take_steps(c, 1);
}

void tally_parcel(call *c, const storage *parcel, int change)
{
    rank_memory *m = memory_of(c, parcel->rank);
    m->parcels += change * (double)storage_bytes_here(parcel);
    m->most_parcels = fmax(m->most_parcels, m->parcels);
}

/* ---- Its peak ---- */

/* The local storages that hold its elements, some of which may be NULL. */
static int64_t parts_of(storage *const *s, storage *const **parts)
{
    *parts = (*s)->parts ? (*s)->parts : s;
    return (*s)->parts ? storage_holders(*s) : 1;
}

static void add_temporaries(call *c)
{
    for (storage *s = c->temporaries; s; s = s->next_temporary) {
        storage *const *parts = NULL;
        for (int64_t i = parts_of(&s, &parts); i-- > 0;)
            if (parts[i])
                memory_of(c, parts[i]->rank)->temporaries += parts[i]->tiling.registered_bytes;
    }
}

void tally_temporaries(call *c)
{
    double bytes = 0;
    for (const storage *s = c->temporaries; s; s = s->next_temporary)
        bytes += s->tiling.registered_bytes;
    tally_of(c)->earlier_temporaries = fmax(tally_of(c)->earlier_temporaries, bytes);
}

/* They stay on a GPU from call to call. */
static double copies_of_wrapped_tiles(const dry_run *run)
{
    double sum = 0;
    for (const shadow_link *s = run->shadows; s; s = s->next) {
        storage *const *parts = NULL;
        double fullest = 0;
        for (int64_t i = s->storage->is_wrapped ? parts_of(&s->storage, &parts) : 0; i-- > 0;)
            if (parts[i] && takes_gpu_memory(parts[i]))
                fullest = fmax(fullest, parts[i]->tiling.registered_bytes);
        sum += fullest;
    }
    return sum;
}

static rank_memory at_their_most(const call_tally *t)
{
    rank_memory most = {0};
    for (const rank_memory *m = t->ranks; m && m < t->ranks + t->rank_count; m++) {
        most.temporaries = fmax(most.temporaries, m->temporaries);
        most.most_parcels = fmax(most.most_parcels, m->most_parcels);
        most.on_host = fmax(most.on_host, m->on_host);
    }
    most.temporaries = fmax(most.temporaries + t->on_every_rank.temporaries, t->earlier_temporaries);
    most.on_host += t->on_every_rank.on_host;
    return most;
}

/* A call waits for room while earlier ones hold too much, and its first batch waits for the third before it. */
static double held_by_earlier_calls(const call *c, const tally *t)
{
    return fmin(t->temporaries, (double)call_memory_left(c) / PENDING_MEMORY_DIVISOR) +
           fmin(t->parcels, (LOOKAHEAD + 1) * t->most_parcels);
}

static double scratch_of(scratch_need need, int workers)
{
    return need.largest * (double)min64(need.takers, workers) + need.largest_in_turn;
}

static void add_to_total(call *c, tally *t)
{
    const machine *m = call_machine(c);
    const int gpus = m->processors[ON_GPU].count, cores = m->processors[ON_CORE].count;
    add_temporaries(c);
    const rank_memory own = at_their_most(&t->call);
    const double anywhere = own.temporaries + own.most_parcels + held_by_earlier_calls(c, t);
    /* With no cores in use, the threads of the streams do their work. */
    const double on_host =
        anywhere + own.on_host + scratch_of(t->call.scratch[ON_CORE], cores ? cores : gpus * m->streams);
    const double on_gpu = fmin(anywhere + copies_of_wrapped_tiles(c->dry), fmax((double)m->gpu_memory, 0)) +
                          scratch_of(t->call.scratch[ON_GPU], m->streams);
    tg_plan *total = &t->total;
    if (fmax(fmax(on_host, on_gpu), t->call.bytes_sent + (double)total->bytes_sent) >= 0x1.fp62) {
        call_stop(c, TG_UNSUPPORTED, 0, "its counts of bytes overflow 64 bits");
        return;
    }
    t->temporaries += own.temporaries;
    t->parcels += own.most_parcels;
    t->most_parcels = fmax(t->most_parcels, own.most_parcels);
    total->calls++;
    total->tasks += t->call.tasks;
    total->tile = c->tile;
    total->flops += t->call.flops;
    total->bytes_sent += (int64_t)t->call.bytes_sent;
    total->host_workspace = max64(total->host_workspace, (int64_t)on_host);
    total->gpu_workspace = max64(total->gpu_workspace, gpus ? (int64_t)on_gpu : 0);
    total->seconds += c->seconds;
}

void tally_wait(tally *t)
{
    t->temporaries = t->parcels = t->most_parcels = 0;
}

void tally_end_call(call *c)
{
    tally *t = &c->dry->tally;
    shadows_drop_freed(&c->dry->shadows);
    if (!c->stopped && c->argument_count > 0)
        add_to_total(c, t);
    free(t->call.ranks);
    t->call = (call_tally){0};
}

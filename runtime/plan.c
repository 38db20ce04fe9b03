#include "runtime/plan.h"

#include "runtime/log.h"
#include "runtime/options.h"
#include "runtime/storage.h"

#include <inttypes.h>
#include <math.h>

/* A thin matrix gets long tiles, so that a task is worth its cost. */
enum { LEAST_TILE_ELEMENTS = 128 * 128 };
/* For work by element, smaller blocks of a grid's matrix are worth regrouping. */
enum { LEAST_TILE_IN_PLACE = 64 };

static int64_t tile_option(const call *c)
{
    return min64(option_number(c->ctx, OPTION_TILE), LARGEST_TILE);
}

/* On a grid, only what is so on every rank counts. */
static bool lives_on_gpu(const storage *s)
{
    return s->layout.grid ? s->layout.on_gpus : storage_is_on_gpu(s);
}

static bool has_home(const storage *s)
{
    return s->layout.grid ? s->is_wrapped : s->data != NULL;
}

static double bus_time(const storage *s, double bytes)
{
    return transfer_time(bytes, s->layout.grid ? s->layout.pinned : s->place.pinned);
}

static double bytes_a_rank(const call *c, view A)
{
    return view_bytes(A) / grid_ranks(call_machine(c));
}

static void add_operand(const call *c, problem *p, view A)
{
    const storage *s = A.storage;
    const double bytes = bytes_a_rank(c, A) / (is_full(A) ? 1 : 2);
    p->gpu_only |= lives_on_gpu(s);
    p->resident &= !s->layout.grid && !takes_gpu_memory(s);
    if (has_home(s) && !lives_on_gpu(s))
        p->transfer_time += bus_time(s, bytes);
    const int64_t block = storage_binding_block(s);
    /* One way only: tiles in place have long strides, which cost about as much as an output's way back. */
    if (block > 0)
        p->regrouping_time += redistribution_time(call_machine(c), bytes);
    if (block > 0 && (p->block == 0 || block < p->block))
        p->block = block;
}

static double retiling_time(const call *c, storage *s)
{
    const machine *m = call_machine(c);
    const processor *fastest = &m->processors[has_gpu(c) ? ON_GPU : ON_CORE];
    const double bytes = bytes_a_rank(c, whole(s)), ordering = 2 * fastest->task_latency;
    if (!has_home(s) && bytes > (double)call_memory_left(c))
        return HUGE_VAL;
    if (!has_home(s))
        return ordering + redistribution_time(m, bytes);
    const bool crosses_bus = has_gpu(c) && !lives_on_gpu(s);
    return ordering + (crosses_bus ? 2 * bus_time(s, bytes) : 0);
}

int64_t plan(call *c, work w)
{
    const machine *m = call_machine(c);
    problem p = {.work = w, .resident = true};
    view largest = c->arguments[0].view;
    for (int i = 0; i < c->argument_count; i++) {
        if (is_integer(c->arguments[i].view.type))
            continue;
        add_operand(c, &p, c->arguments[i].view);
        if (view_bytes(c->arguments[i].view) >= view_bytes(largest))
            largest = c->arguments[i].view;
    }
    if (largest.storage->tiling.registered > 0 && !is_scattered(largest.storage)) {
        p.current_tile = largest.storage->tiling.size;
        p.retiling_time = retiling_time(c, largest.storage);
    }
    c->stays_on_host = false;
    workload_expect(c, w);
    const int64_t asked = tile_option(c);
    const int64_t nb = asked == AUTO ? best_tile(m, &p) : asked;
    if (log_is_on(TG_LOG_DECISIONS))
        log_line(TG_LOG_DECISIONS, "%s: tile size %" PRId64 " by the %s, predicted to take %.3g ms", c->routine, nb,
                 asked == AUTO ? "model" : "option", 1e3 * call_time(m, &p, nb));
    return nb;
}

static int64_t tile_for_shape(const call *c, storage *s)
{
    const int64_t asked = tile_option(c), n = max64(1, min64(s->rows, s->cols));
    if (asked != AUTO)
        return asked;
    problem p = {.work = work_on(POTRF, s->type, n, n, 0), .resident = true};
    add_operand(c, &p, lower(part(whole(s), 0, 0, n, n)));
    const int64_t nb = best_tile(call_machine(c), &p);
    return nb < n ? nb : n * divide_up(LEAST_TILE_ELEMENTS, n * n);
}

int64_t natural_tile(const call *c, storage *s)
{
    const int64_t wanted = tile_for_shape(c, s), block = storage_binding_block(s);
    const int64_t in_place = block > 0 ? divisor_near(block, wanted) : wanted;
    return in_place >= max64(min64(wanted, LEAST_TILE_IN_PLACE), wanted / 4) ? in_place : wanted;
}

bool has_gpu(const call *c)
{
    return call_machine(c)->processors[ON_GPU].count > 0;
}

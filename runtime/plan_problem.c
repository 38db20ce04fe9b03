#include "runtime/plan_problem.h"

#include "runtime/determinism.h"
#include "runtime/storage.h"

#include <math.h>

int64_t number_or_zero(const call *c, option_id option)
{
    const int64_t number = option_number(c->ctx, option);
    return number == AUTO ? 0 : number;
}

int64_t tile_option(const call *c)
{
    return min64(number_or_zero(c, OPTION_TILE), LARGEST_TILE);
}

bool lives_on_gpu(const storage *s)
{
    return s->layout.grid ? s->layout.on_gpus : storage_is_on_gpu(s);
}

static bool has_home(const storage *s)
{
    return s->layout.grid ? s->is_wrapped : s->data != NULL;
}

bool is_resident(const call *c, const storage *s)
{
    return !s->layout.grid && storage_is_on_gpu(s) && call_machine(c)->processors[ON_GPU].count == 1;
}

bool is_one_tile(const storage *s)
{
    return s->tiling.size >= max64(s->rows, s->cols);
}

static double time_over_bus(const call *c, const storage *s, double bytes)
{
    return bus_time(call_machine(c), bytes, s->layout.grid ? s->layout.pinned : s->place.pinned);
}

static double bytes_a_rank(const call *c, view A)
{
    return view_bytes(A) / grid_ranks(call_machine(c));
}

void add_operand(const call *c, problem *p, view A)
{
    const storage *s = A.storage;
    const double bytes = bytes_a_rank(c, A) / (is_full(A) ? 1 : 2);
    p->gpu_only |= lives_on_gpu(s);
    p->resident &= is_resident(c, s);
    if (has_home(s) && !lives_on_gpu(s))
        p->transfer_time += time_over_bus(c, s, bytes);
    const int64_t block = storage_binding_block(s);
    /* One way only: tiles in place have long strides, which cost about as much as an output's way back. */
    if (block > 0)
        p->regrouping_time += redistribution_time(call_machine(c), bytes);
    if (block > 0 && (p->block == 0 || block < p->block))
        p->block = block;
}

double retiling_time(const call *c, storage *s)
{
    const machine *m = call_machine(c);
    const processor *fastest = &m->processors[has_gpu(c) ? ON_GPU : ON_CORE];
    const double bytes = bytes_a_rank(c, whole(s)), ordering = 2 * fastest->task_latency;
    if (!has_home(s) && bytes > (double)planned_memory(c))
        return HUGE_VAL;
    if (!has_home(s))
        return ordering + redistribution_time(m, bytes);
    const bool crosses_bus = has_gpu(c) && !lives_on_gpu(s);
    return ordering + (crosses_bus ? 2 * time_over_bus(c, s, bytes) : 0);
}

problem problem_for(const call *c, work w)
{
    problem p = {.work = w, .resident = true};
    view largest = c->arguments[0].view;
    for (int i = 0; i < c->argument_count; i++) {
        const view A = c->arguments[i].view;
        if (is_integer(A.type) && i > 0)
            continue;
        add_operand(c, &p, A);
        if (view_bytes(A) >= view_bytes(largest))
            largest = A;
    }
    storage *s = largest.storage;
    if (s->tiling.registered > 0 && !is_scattered(s)) {
        p.current_tile = s->tiling.size;
        p.is_one_tile = is_one_tile(s);
        p.retiling_time = retiling_time(c, s);
    }
    return p;
}

void adopt_plan(call *c, work w, int64_t tile, double seconds)
{
    c->stays_on_host = false;
    c->tile = tile;
    c->seconds = seconds;
    workload_expect(c, w);
}

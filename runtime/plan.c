#include "runtime/plan.h"

#include "runtime/log.h"
#include "runtime/memory.h"
#include "runtime/options.h"
#include "runtime/storage.h"
#include "runtime/workers.h"

#include <inttypes.h>
#include <math.h>

/* A thin matrix gets long tiles, so that a task is worth its cost. */
enum { LEAST_TILE_ELEMENTS = 128 * 128 };

static int64_t tile_option(const call *c)
{
    return min64(option_number(c->ctx, OPTION_TILE), LARGEST_TILE);
}

static void add_operand(problem *p, view A)
{
    const storage *s = A.storage;
    p->gpu_only |= storage_is_on_gpu(s);
    p->resident &= !takes_gpu_memory(s);
    if (s->data && !storage_is_on_gpu(s))
        p->transfer_time += transfer_time(view_bytes(A) / (is_full(A) ? 1 : 2), s->place.pinned);
}

static double retiling_time(storage *s)
{
    const machine *m = workers_machine();
    const processor *fastest = &m->processors[has_gpu() ? ON_GPU : ON_CORE];
    const double bytes = view_bytes(whole(s)), ordering = 2 * fastest->task_latency;
    if (!s->data && bytes > (double)host_memory_left())
        return HUGE_VAL;
    if (!s->data)
        return ordering + 2 * bytes / fastest->bandwidth / (fastest->count > 0 ? fastest->count : 1);
    const bool crosses_bus = has_gpu() && !storage_is_on_gpu(s);
    return ordering + (crosses_bus ? 2 * transfer_time(bytes, s->place.pinned) : 0);
}

int64_t plan(const call *c, work w)
{
    problem p = {.work = w, .resident = true};
    view largest = c->arguments[0].view;
    for (int i = 0; i < c->argument_count; i++) {
        add_operand(&p, c->arguments[i].view);
        if (view_bytes(c->arguments[i].view) >= view_bytes(largest))
            largest = c->arguments[i].view;
    }
    if (largest.storage->tiling.registered > 0) {
        p.current_tile = largest.storage->tiling.size;
        p.retiling_time = retiling_time(largest.storage);
    }
    const int64_t asked = tile_option(c);
    const int64_t nb = asked == AUTO ? best_tile(workers_machine(), &p) : asked;
    if (log_is_on(TG_LOG_DECISIONS))
        log_line(TG_LOG_DECISIONS, "%s: tile size %" PRId64 " by the %s, predicted to take %.3g ms", c->routine, nb,
                 asked == AUTO ? "model" : "option", 1e3 * call_time(workers_machine(), &p, nb));
    return nb;
}

int64_t natural_tile(const call *c, storage *s)
{
    const int64_t asked = tile_option(c), n = max64(1, min64(s->rows, s->cols));
    if (asked != AUTO)
        return asked;
    problem p = {.work = work_on(POTRF, s->type, n, n, 0), .resident = true};
    add_operand(&p, lower(part(whole(s), 0, 0, n, n)));
    const int64_t nb = best_tile(workers_machine(), &p);
    return nb < n ? nb : n * divide_up(LEAST_TILE_ELEMENTS, n * n);
}

bool has_gpu(void)
{
    return workers_machine()->processors[ON_GPU].count > 0;
}

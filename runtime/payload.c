#include "runtime/payload.h"

#include "runtime/books.h"
#include "runtime/context.h"
#include "runtime/determinism.h"
#include "runtime/gpu_loss.h"
#include "runtime/hold.h"
#include "runtime/idle.h"
#include "runtime/lane.h"
#include "runtime/memory.h"
#include "runtime/storage.h"
#include "runtime/trace/trace.h"
#include "runtime/train.h"

#include <starpu.h>
#include <string.h>

payload *payload_create(call *c, const task *t)
{
    /* Few tasks are the first to use more tiles than their named operands. */
    if (!call_covers_books(c, BYTES_OF_A_TASK + MOST_OPERANDS * BYTES_OF_A_HANDLE))
        return NULL;
    const size_t count = (size_t)operand_count(t),
                 slots = (t->arguments_size + sizeof(max_align_t) - 1) / sizeof(max_align_t);
    payload *p = call_allocate(c, 1,
                               sizeof *p + slots * sizeof(max_align_t) + count * (sizeof(binding) + sizeof(operand)) +
                                   (c->traced_as ? sizeof(task_event) : 0));
    if (!p)
        return NULL;
    p->bindings = (void *)(p->arguments + slots);
    p->job.operands = (void *)(p->bindings + count);
    p->event = c->traced_as ? (void *)(p->job.operands + count) : NULL;
    p->codelet = t->codelet;
    p->first_column = t->first_column;
    p->urgent = c->precedence.urgent;
    p->job.record = c->record;
    p->job.math = c->math;
    if (t->arguments_size > 0)
        p->job.arguments = memcpy(p->arguments, t->arguments, t->arguments_size);
    return p;
}

static void bind_operands(payload *p, void *buffers[])
{
    p->job.worker = starpu_worker_get_id();
    for (int i = 0; i < p->job.operand_count; i++) {
        const binding *b = &p->bindings[i];
        const struct starpu_matrix_interface *memory = buffers[b->buffer];
        operand *o = &p->job.operands[i];
        o->ld = (int)memory->ld;
        o->data = tile_memory(memory) + (b->col * o->ld + b->row) * type_size(o->type);
    }
}

static void announce_launch(const payload *p)
{
    for (int i = 0; i < p->job.operand_count; i++)
        if (p->bindings[i].awaits_launch && --p->bindings[i].awaits_launch->unlaunched == 0)
            progress_announce();
}

static void run_body(void (*body)(job *j), payload *p)
{
    job *j = &p->job;
    if (p->event)
        trace_begin_job(p->event, j);
    enter_task();
    body(j);
    leave_task();
    if (p->event)
        trace_end_job(p->event, j);
    while (j->scratch_count > 0)
        job_free_last_scratch(j);
}

void payload_run_on_host(void *buffers[], void *arg)
{
    /* A loop that is cut into shares rounds differently, whether or not another core helps. */
    const bool cuts_loops = is_deterministic() || starpu_cpu_worker_get_count() > 1;
    for (payload *p = arg; p; p = p->next_car) {
        bind_operands(p, buffers);
        p->job.info = &p->info;
        p->job.may_share = (p->urgent || p->codelet->shares_loops) && cuts_loops;
        run_body(p->codelet->cpu, p);
        announce_launch(p);
    }
}

void payload_run_on_gpu(void *buffers[], void *arg)
{
    for (payload *p = arg; p; p = p->next_car) {
        bind_operands(p, buffers);
        /* cuBLAS promises the same bits only where a handle keeps to one stream. */
        lane_begin(&p->job, p->urgent && !is_deterministic());
        run_body(p->codelet->gpu, p);
        const char *fault = lane_end(&p->job);
        if (fault)
            job_fail(&p->job, TG_DEVICE_ERROR, fault);
        announce_launch(p);
    }
}

void payload_finish(void *arg)
{
    const payload *p = arg;
    record *r = p->job.record;
    if (gpu_loss())
        record_fail(r, TG_DEVICE_ERROR, 0, gpu_loss());
    if (p->job.info && *p->job.info == INFO_NOT_FINITE)
        record_fail(r, TG_NOT_FINITE, 0, "the matrix holds a NaN or an infinity, or its factors overflow");
    else if (p->job.info && *p->job.info)
        record_fail(r, p->codelet->failure, p->first_column + *p->job.info,
                    p->codelet->reason ? p->codelet->reason : "");
    if (p->event)
        trace_finish_task(p->event, &p->job);
    if (r->ctx) {
        r->ctx->counts[p->job.stream ? TG_TASKS_ON_GPU : TG_TASKS_ON_CPU]++;
        r->ctx->workload.done += p->workload;
    }
    if (p->open_to_cores)
        count_core_tasks(-1);
    if (p->is_heavy)
        count_heavy_tasks(-1);
    latch_lower(p->batch);
    record_step(r);
}

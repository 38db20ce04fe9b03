#include "runtime/call.h"

#include "runtime/books.h"
#include "runtime/conform.h"
#include "runtime/context.h"
#include "runtime/cutoff.h"
#include "runtime/determinism.h"
#include "runtime/dry/run.h"
#include "runtime/gate.h"
#include "runtime/grid/grid.h"
#include "runtime/library.h"
#include "runtime/log.h"
#include "runtime/memory.h"
#include "runtime/storage.h"
#include "runtime/streaming/rounds.h"
#include "runtime/trace/trace.h"
#include "runtime/workers.h"

#include <inttypes.h>
#include <string.h>

static _Thread_local call current;

static record *open_record(tg_context *ctx, const char *routine)
{
    record *r = NULL;
    TRY_WHILE_GRIDS_WAIT((r = record_open(ctx, routine)) || !ctx);
    return r || ctx ? r : record_open_spare(routine);
}

static call *begin(tg_context *ctx, const char *routine)
{
    const tg_status refusal = library_begin_call(routine);
    call *c = &current;
    *c = refusal ? (call){.routine = routine, .refusal = refusal, .stopped = true}
                 : (call){.routine = routine, .ctx = ctx, .record = open_record(ctx, routine)};
    if (!refusal)
        host_memory_follow_limits();
    if (!c->record)
        call_out_of_memory(c);
    return c;
}

call *call_begin_internal(const char *routine)
{
    return begin(NULL, routine);
}

call *call_begin_refused(const char *routine, tg_status status)
{
    call *c = begin(NULL, routine);
    if (status) {
        c->refusal = status;
        c->stopped = true;
    }
    return c;
}

static call *prepare(call *c)
{
    if (!c->ctx)
        call_out_of_memory(c);
    if (!c->stopped && !dry_machine(c)) {
        c->refusal = library_start(c->routine);
        c->stopped = c->stopped_alone = c->refusal != TG_OK;
    }
    c->math = (math_mode)option_number(c->ctx, OPTION_MATH);
    return c;
}

call *call_begin_for_real(tg_context *ctx, const char *routine)
{
    if (process_is_cut_off())
        return call_begin_internal(routine);
    wait_for_room();
    TRY_WHILE_GRIDS_WAIT(ctx = context_or_own(ctx));
    call *c = prepare(begin(ctx, routine));
    trace_begin_call(c);
    return c;
}

/* The record of a dry call stays out of the context's pipeline. */
call *call_begin(tg_context *ctx, const char *routine)
{
    if (!context_is_dry(ctx) || thread_is_cut_off())
        return call_begin_for_real(ctx, routine);
    call *c = begin(NULL, routine);
    c->ctx = context_or_own(ctx);
    c->dry = c->ctx->dry;
    if (!c->dry)
        call_stop(c, TG_INVALID_ARGUMENT, 0, "another thread has ended the context's dry run meanwhile");
    return prepare(c);
}

bool call_has_stopped(void)
{
    return current.stopped;
}

dry_run *current_dry_run(void)
{
    return current.dry;
}

bool call_stop(call *c, tg_status status, int64_t info, const char *reason, ...)
{
    if (c->stopped)
        return false;
    c->stopped = true;
    if (c->has_written && !c->dry) {
        record_fail(c->record, status, 0, "some of the call's tasks could not be submitted");
        return false;
    }
    va_list arguments;
    va_start(arguments, reason);
    c->refusal = vreport(status, info, c->routine, reason, arguments);
    va_end(arguments);
    return false;
}

bool call_out_of_memory(call *c)
{
    c->stopped_alone |= !c->stopped;
    return call_stop(c, TG_OUT_OF_MEMORY, 0, "the host is out of memory");
}

void call_fail_here(call *c, tg_status status, const char *reason)
{
    if (c->is_routed && !c->dry)
        record_fail(c->record, status, 0, reason);
    else
        call_stop(c, status, 0, "%s", reason);
}

void call_fail(call *c, tg_status status, int64_t info, const char *reason)
{
    if (c->stopped || c->dry)
        return;
    c->record->can_fail = true;
    record_fail(c->record, status, info, reason);
}

void call_note(call *c, const char *name, tg_scalar value)
{
    if (c->note_count < MOST_NOTES)
        c->notes[c->note_count++] = (note){name, value};
}

const machine *call_machine(const call *c)
{
    const machine *described = dry_machine(c);
    if (described)
        return described;
    return c->grid ? &grid_terms_of(c->grid)->machine : planned_machine();
}

int64_t call_memory_left(const call *c)
{
    if (c->dry && c->dry->is_described)
        return c->dry->host_memory;
    return c->grid ? grid_terms_of(c->grid)->memory_left : host_memory_left();
}

void call_queue_gate(call *c, gate **g, void *stream, int device)
{
    const char *reason = NULL;
    const tg_status status = c->dry ? TG_OK : gate_extend(g, stream, device, &reason);
    if (status && c->is_routed)
        call_fail_here(c, status, reason);
    else if (status)
        call_stop(c, status, 0, "cannot follow the stream: %s", reason);
}

bool call_is_gated(const call *c)
{
    bool is_gated = c->ctx && !c->dry && gate_is_closed(c->ctx->gate);
    for (int i = 0; i < c->use_count; i++)
        is_gated |= gate_is_closed(c->uses[i].view.storage->gate);
    return is_gated;
}

bool call_may_submit(call *c)
{
    if (c->grid && !c->is_routed) {
        grid_check_call(c);
        if (!c->stopped)
            (c->dry ? grid_begin_dry_routing : grid_begin_routing)(c);
    }
    return !c->stopped;
}

void call_use(call *c, view A, access_mode mode)
{
    storage *s = A.storage;
    if (c->dry)
        tally_check_length(c);
    if (!call_may_submit(c))
        return;
    if (c->use_count == MOST_ARGUMENTS) {
        call_stop(c, TG_UNSUPPORTED, 0, "it has too many operands");
        return;
    }
    TRY_FOR_MEMORY(c, !(mode & OVERWRITES) || c->dry || marks_make_room(A));
    if (c->stopped)
        return;
    if (s->place.gpu != NO_GPU && !s->in_use) {
        call_queue_gate(c, &s->gate, NULL, s->place.gpu);
        s->in_use = !c->stopped;
    }
    s->version += (mode & OVERWRITES) != 0;
    c->uses[c->use_count++] = (use){.view = A, .mode = mode};
    workload_expect_elements(c, A);
}

void call_measure_gpu_memory(call *c)
{
    if (!c->knows_gpu_memory && !dry_machine(c))
        refresh_gpu_memory();
    c->knows_gpu_memory = true;
}

static void log_call(const call *c)
{
    if (!c->ctx || !log_is_on(TG_LOG_CALLS))
        return;
    char text[MESSAGE_SIZE / 2] = "";
    for (int i = 0; i < c->argument_count; i++) {
        const view A = c->arguments[i].view;
        const size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, "%s%s: %" PRId64 " x %" PRId64 " %s", i ? ", " : "",
                 c->arguments[i].name, A.rows, A.cols, type_name(A.type));
    }
    log_line(TG_LOG_CALLS, "%s(%s)%s", c->routine, text, c->dry ? " in a dry run" : "");
}

static void pass_on_failures(call *c)
{
    if (!c->has_written)
        return;
    for (int i = 0; i < c->use_count; i++)
        if (c->uses[i].mode & READS)
            marks_follow(c->record, c->uses[i].view);
    for (int i = 0; i < c->use_count; i++)
        if (c->uses[i].mode & OVERWRITES)
            marks_replace(c->uses[i].view, c->record);
}

tg_status call_end(call *c)
{
    if (c->grid && c->ctx)
        grid_check_call(c);
    copy_back_stand_ins(c);
    if (c->is_routed)
        grid_end_routing(c);
    end_rounds(c);
    if (c->grid && c->ctx && c->stopped_alone)
        grid_abandon(c);
    log_call(c);
    if (c->dry)
        tally_end_call(c);
    else
        pass_on_failures(c);
    storage_destroy_list(&c->temporaries);
    workload_end_call(c);
    if (c->traced_as)
        trace_end_call(c);
    const tg_status status = c->refusal;
    if (c->record)
        record_step(c->record);
    if (record_is_spare(c->record))
        record_end_spare();
    record_release(c->record);
    c->dry = NULL;
    library_end_call();
    return status;
}

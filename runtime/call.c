#include "runtime/call.h"

#include "runtime/conform.h"
#include "runtime/context.h"
#include "runtime/gate.h"
#include "runtime/library.h"
#include "runtime/log.h"
#include "runtime/memory.h"
#include "runtime/storage.h"
#include "runtime/workers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* There is one at a time. */
static call current;

static call *begin(tg_context *ctx, const char *routine)
{
    library_lock();
    call *c = &current;
    *c = (call){.routine = routine, .ctx = ctx, .record = record_open(ctx, routine)};
    if (!c->record)
        call_out_of_memory(c);
    return c;
}

call *call_begin_internal(const char *routine)
{
    return begin(NULL, routine);
}

call *call_begin(tg_context *ctx, const char *routine)
{
    wait_for_room();
    call *c = begin(context_or_own(ctx), routine);
    if (!c->ctx)
        call_out_of_memory(c);
    if (!c->stopped) {
        c->refusal = library_start(routine);
        c->stopped = c->refusal != TG_OK;
    }
    return c;
}

bool call_stop(call *c, tg_status status, int64_t info, const char *reason, ...)
{
    if (c->stopped)
        return false;
    c->stopped = true;
    if (c->has_written) {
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
    return call_stop(c, TG_OUT_OF_MEMORY, 0, "the host is out of memory");
}

void call_queue_gate(call *c, gate **g, void *stream, int device)
{
    const char *reason = NULL;
    const tg_status status = gate_extend(g, stream, device, &reason);
    if (status)
        call_stop(c, status, 0, "cannot follow the stream: %s", reason);
}

use *call_use(call *c, view A, access_mode mode)
{
    storage *s = A.storage;
    if (c->stopped)
        return NULL;
    if (c->use_count == MOST_ARGUMENTS) {
        call_stop(c, TG_UNSUPPORTED, 0, "it has too many operands");
        return NULL;
    }
    if (s->place.gpu != NO_GPU && !s->in_use) {
        call_queue_gate(c, &s->gate, NULL, s->place.gpu);
        s->in_use = !c->stopped;
    }
    c->uses[c->use_count] = (use){.view = A, .mode = mode};
    return &c->uses[c->use_count++];
}

void call_measure_gpu_memory(call *c)
{
    if (!c->knows_gpu_memory)
        refresh_gpu_memory();
    c->knows_gpu_memory = true;
}

view temporary(call *c, tg_type type, int64_t rows, int64_t cols, int64_t nb)
{
    const view nothing = {.type = type, .rows = rows, .cols = cols, .look = plain_look()};
    c->temporary_bytes += view_bytes(nothing);
    if (c->temporary_bytes > (double)host_memory_left())
        call_stop(c, TG_OUT_OF_MEMORY, 0, "its workspace takes %.3g GB, and %.3g GB are left", c->temporary_bytes / 1e9,
                  (double)host_memory_left() / 1e9);
    storage *s = c->stopped ? NULL : storage_create(type, rows, cols);
    if (!s) {
        call_out_of_memory(c);
        return nothing;
    }
    call_measure_gpu_memory(c);
    record_hold_memory(c->record, (int64_t)view_bytes(nothing));
    s->is_temporary = true;
    s->next_temporary = c->temporaries;
    c->temporaries = s;
    if (!tiling_create(&s->tiling, rows, cols, max64(nb, 1)))
        call_out_of_memory(c);
    return whole(s);
}

const void *call_keep(call *c, const void *data, size_t size)
{
    c->record->kept = malloc(size);
    if (!c->record->kept)
        call_out_of_memory(c);
    return c->record->kept ? memcpy(c->record->kept, data, size) : NULL;
}

void schedule_in_bulk(call *c, int64_t due)
{
    c->priority = -(int)min64(due, 1 << 20);
    c->urgent = false;
}

void schedule(call *c, int64_t step, int64_t due)
{
    schedule_in_bulk(c, due);
    c->urgent = due <= step + 1;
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
    log_line(TG_LOG_CALLS, "%s(%s)", c->routine, text);
}

static void pass_on_failures(call *c)
{
    if (!c->has_written)
        return;
    for (int i = 0; i < c->use_count; i++)
        if (c->uses[i].mode & READS)
            marks_follow(c->record, c->uses[i].view);
    for (int i = 0; i < c->use_count; i++)
        if ((c->uses[i].mode & OVERWRITES) && !marks_replace(c->uses[i].view, c->record))
            record_fail(c->record, TG_OUT_OF_MEMORY, 0, "the call could not be recorded");
}

tg_status call_end(call *c)
{
    copy_back_stand_ins(c);
    log_call(c);
    pass_on_failures(c);
    while (c->temporaries) {
        storage *s = c->temporaries;
        c->temporaries = s->next_temporary;
        storage_destroy(s);
    }
    const tg_status status = c->refusal;
    if (c->record)
        record_step(c->record);
    record_release(c->record);
    library_unlock();
    return status;
}

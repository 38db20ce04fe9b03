#include "runtime/context.h"

#include "runtime/cutoff.h"
#include "runtime/dry/run.h"
#include "runtime/gate.h"
#include "runtime/gpu.h"
#include "runtime/grid/grid.h"
#include "runtime/library.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_key_t own_context;

static tg_context *new_context(void)
{
    tg_context *ctx = calloc(1, sizeof *ctx);
    if (ctx)
        ctx->references = 1;
    return ctx;
}

tg_status tg_context_create(tg_context **ctx)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    if (!ctx)
        return report_argument(TG_INVALID_ARGUMENT, __func__, 1, ctx, "is NULL");
    tg_context *created = new_context();
    if (!created)
        return report_no_memory(__func__);
    *ctx = created;
    return TG_OK;
}

void tg_context_free(tg_context *ctx)
{
    if (!ctx || process_is_cut_off() || --ctx->references > 0)
        return;
    option_values_free(&ctx->options);
    pipeline_forget(&ctx->pipeline);
    gate_release(ctx->gate);
    dry_run_free(ctx->dry);
    grid_release(ctx->grid);
    free(ctx);
}

static void free_own_context(void *ctx)
{
    tg_context_free(ctx);
}

static void create_key(void)
{
    pthread_key_create(&own_context, free_own_context);
}

tg_context *context_or_own(tg_context *ctx)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (ctx)
        return ctx;
    pthread_once(&once, create_key);
    ctx = pthread_getspecific(own_context);
    if (!ctx) {
        ctx = new_context();
        pthread_setspecific(own_context, ctx);
    }
    return ctx;
}

tg_grid *context_grid(tg_context *ctx)
{
    ctx = context_or_own(ctx);
    library_lock();
    tg_grid *grid = ctx ? ctx->grid : NULL;
    library_unlock();
    return grid;
}

bool context_is_dry(tg_context *ctx)
{
    ctx = context_or_own(ctx);
    return ctx && ctx->dry;
}

tg_status context_refuse_if_dry(tg_context *ctx, const char *routine)
{
    return context_is_dry(ctx) ? report(TG_UNSUPPORTED, 0, routine,
                                        "the context is in a dry run, which moves no elements; call it before "
                                        "tg_dry_run_begin, after tg_dry_run_end or on another context")
                               : TG_OK;
}

tg_status tg_after_stream(tg_context *ctx, void *stream)
{
    /* Before the workers start, since CUDA refuses their allocations during a capture. */
    if (gpu_stream_is_captured(stream, CURRENT_GPU))
        return report_argument(TG_UNSUPPORTED, __func__, 1, stream, IS_CAPTURED);
    call *c = call_begin(ctx, __func__);
    if (!c->stopped && gpu_count() > 0)
        call_queue_gate(c, &c->ctx->gate, stream, CURRENT_GPU);
    return call_end(c);
}

tg_status tg_wait(tg_context *ctx)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    ctx = context_or_own(ctx);
    if (ctx && ctx->dry) {
        library_lock();
        if (ctx->dry)
            tally_wait(&ctx->dry->tally);
        library_unlock();
    }
    return ctx ? pipeline_wait(&ctx->pipeline) : report_no_memory(__func__);
}

int64_t tg_count(tg_context *ctx, tg_counter counter)
{
    ctx = context_or_own(ctx);
    return ctx && (unsigned)counter < COUNT_OF(ctx->counts) ? ctx->counts[counter] : 0;
}

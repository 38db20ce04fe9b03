/* Contexts, which live until they are freed and their last call has ended. */
#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include "runtime/grid/layout.h"
#include "runtime/options.h"
#include "runtime/record.h"
#include "runtime/trace/workload.h"

struct tg_context {
    atomic_int references;
    option_values options;
    pipeline pipeline;
    workload workload;
    struct gate *gate;           /* from tg_after_stream; guarded by the library's lock */
    tg_grid *grid;               /* from tg_set_grid; likewise */
    struct dry_run *_Atomic dry; /* changes under that lock */
    _Atomic int64_t counts[TG_BYTES_SENT_BY_NCCL + 1];
};

/* NULL only when memory runs out. */
tg_context *context_or_own(tg_context *ctx);
/* The grid that it carries, even if that was freed. Takes the library's lock. */
tg_grid *context_grid(tg_context *ctx);

bool context_is_dry(tg_context *ctx);
/* For what a dry run cannot do: TG_OK, unless ctx is in one. */
tg_status context_refuse_if_dry(tg_context *ctx, const char *routine);

#endif

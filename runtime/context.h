/* Contexts, which live until they are freed and their last call has ended. */
#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include "runtime/options.h"
#include "runtime/record.h"

struct tg_context {
    atomic_int references;
    option_values options;
    pipeline pipeline;
    struct gate *gate; /* from tg_after_stream; guarded by the library's lock */
    _Atomic int64_t counts[TG_TASKS_ON_GPU + 1];
};

/* NULL only when memory runs out. */
tg_context *context_or_own(tg_context *ctx);

#endif

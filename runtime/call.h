/* A call while it is being submitted. It holds the library's lock, owns its temporaries and keeps its first error,
 * after which everything done with it does nothing: algorithms need no clean-up. */
#ifndef RUNTIME_CALL_H
#define RUNTIME_CALL_H

#include "runtime/error.h"
#include "runtime/gate.h"
#include "runtime/record.h"
#include "runtime/view.h"

enum { MOST_ARGUMENTS = 8 };

typedef enum { UNUSED, READS, OVERWRITES, UPDATES = READS | OVERWRITES } access_mode;

/* For an output whose old values are multiplied by a factor. */
static inline access_mode mode_for_factor(tg_scalar factor)
{
    return factor == 0 ? OVERWRITES : UPDATES;
}

typedef struct {
    view view;
    access_mode mode;
    view stand_in; /* the temporary to copy back from; without storage when there is none */
} use;

typedef struct {
    view view;
    int position;
    const char *name;
} matrix_argument;

typedef struct call {
    const char *routine;
    tg_context *ctx;
    record *record;
    tg_status refusal;
    bool stopped, has_written, knows_gpu_memory;
    bool stays_on_gpu; /* an argument lives on one */
    int priority;
    bool urgent;

    matrix_argument arguments[MOST_ARGUMENTS];
    use uses[MOST_ARGUMENTS];
    int argument_count, use_count;
    storage *temporaries;
    double temporary_bytes;
} call;

/* Starts the workers if need be. Never NULL. */
call *call_begin(tg_context *ctx, const char *routine);
/* For the library's own work: outside any context's pipeline, and without starting the workers. */
call *call_begin_internal(const char *routine);
tg_status call_end(call *c);

/* Refuses the call or, once it has submitted a write, makes it fail like a task. Returns false. */
bool call_stop(call *c, tg_status status, int64_t info, const char *reason, ...) PRINTF_LIKE(4);
bool call_out_of_memory(call *c);

/* Says that the call reads or writes a view of the application's, whose failure it then inherits or replaces.
 * NULL once the call has stopped. */
use *call_use(call *c, view A, access_mode mode);
void call_queue_gate(call *c, gate **g, void *stream, int device);
/* Before tiles are sent to a GPU: StarPU would wait for ever for memory that the application has taken. */
void call_measure_gpu_memory(call *c);
/* Zeros, in tiles of size nb, that last until the call's tasks are done. */
view temporary(call *c, tg_type type, int64_t rows, int64_t cols, int64_t nb);
/* A copy that lasts as long. Once in a call. */
const void *call_keep(call *c, const void *data, size_t size);

/* The tasks that follow belong to `step` of an algorithm, and write what step `due` needs. The sooner they are due,
 * the earlier they run: that is the lookahead. */
void schedule(call *c, int64_t step, int64_t due);
/* The same, for tasks that lie on no critical path. */
void schedule_in_bulk(call *c, int64_t due);

#endif

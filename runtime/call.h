/* A call while it is being submitted. It holds the library's lock, owns its temporaries and keeps its first error,
 * after which everything done with it does nothing: algorithms need no clean-up. */
#ifndef RUNTIME_CALL_H
#define RUNTIME_CALL_H

#include "heuristics/model.h"
#include "runtime/error.h"
#include "runtime/gate.h"
#include "runtime/grid/layout.h"
#include "runtime/latch.h"
#include "runtime/record.h"
#include "runtime/view.h"

enum { MOST_ARGUMENTS = 8, MOST_NOTES = 12 };

typedef enum { UNUSED, READS, OVERWRITES, UPDATES = READS | OVERWRITES } access_mode;

/* For an output whose old values are multiplied by a factor. */
static inline access_mode mode_for_factor(tg_scalar factor)
{
    return factor == 0 ? OVERWRITES : UPDATES;
}

/* For the span of a batch, whose gaps are kept. */
static inline access_mode mode_for_batch(view_batch A, access_mode mode)
{
    return mode == OVERWRITES && A.span.rows * A.span.cols != A.count * A.rows * A.cols ? UPDATES : mode;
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

typedef struct {
    const char *name;
    tg_scalar value;
} note;

typedef struct {
    int priority;
    bool urgent;
} precedence;

typedef struct call {
    const char *routine;
    tg_context *ctx;
    struct dry_run *dry; /* NULL for a real call */
    record *record;
    tg_status refusal;
    bool stopped, has_written, knows_gpu_memory;
    bool stays_on_gpu;   /* an argument lives on one, or is streamed through it */
    bool stays_on_cores; /* for the tasks at hand */
    math_mode math;
    precedence precedence;
    int64_t step;
    int64_t tile;   /* as planned */
    double seconds; /* as predicted */

    matrix_argument arguments[MOST_ARGUMENTS];
    use uses[MOST_ARGUMENTS];
    note notes[MOST_NOTES];
    int argument_count, use_count, note_count;
    storage *temporaries;
    double temporary_bytes;

    tg_grid *grid;      /* of the first matrix */
    bool stopped_alone; /* for a reason that the other ranks may not have */
    bool is_checked, is_routed;
    bool sums_in_half;  /* in an all-reduce */
    bool stays_on_host; /* it works by element on wrapped host memory */
    latch *batch, *earlier_batch;
    struct traffic *traffic;
    struct depots *depots;
    struct pending_sum *sums;
    const struct task *being_routed;

    int64_t traced_as; /* its number, or 0 when nobody watches */
    double began;
    int64_t expected; /* of its context's workload, and not yet submitted */
    bool expects_arithmetic;
} call;

/* Starts the workers if need be. Never NULL. */
call *call_begin(tg_context *ctx, const char *routine);
/* The same, also while ctx is in a dry run. */
call *call_begin_for_real(tg_context *ctx, const char *routine);
/* For the library's own work: outside any context's pipeline, and without starting the workers. */
call *call_begin_internal(const char *routine);
/* The same, for a call that has failed already with the thread's last error, unless status is TG_OK. */
call *call_begin_refused(const char *routine, tg_status status);
tg_status call_end(call *c);
/* Of the call that this thread is making. */
bool call_has_stopped(void);
/* Its dry run, or NULL if it is real or there is none. */
struct dry_run *current_dry_run(void);

/* Refuses the call or, once it has submitted a write, makes it fail like a task. Returns false. */
bool call_stop(call *c, tg_status status, int64_t info, const char *reason, ...) PRINTF_LIKE(4);
bool call_out_of_memory(call *c);
/* For what goes wrong on this rank alone. A call on a grid goes on, to keep in step, and fails on all at its end.
 * reason must be a static string. */
void call_fail_here(call *c, tg_status status, const char *reason);
/* For a numerical failure that every rank has seen. The call goes on. reason must be a static string. */
void call_fail(call *c, tg_status status, int64_t info, const char *reason);
/* An argument other than a matrix, on which the ranks of a grid must agree. */
void call_note(call *c, const char *name, tg_scalar value);
/* What a plan may count on. On a grid, it is the same on every rank. */
const machine *call_machine(const call *c);
int64_t call_memory_left(const call *c);

/* Every algorithm comes through here before its first task, by way of call_use or a temporary. */
bool call_may_submit(call *c);
/* Says that the call reads or writes a view of the application's, whose failure it then inherits or replaces. */
void call_use(call *c, view A, access_mode mode);
void call_queue_gate(call *c, gate **g, void *stream, int device);
/* Whether its tasks wait for one of the application's streams. */
bool call_is_gated(const call *c);
/* Before tiles are sent to a GPU: StarPU would wait for ever for memory that the application has taken. */
void call_measure_gpu_memory(call *c);

/* ---- What a call owns, in temporaries.c ---- */

/* Dry storage in a dry call. NULL if it has stopped the call. */
storage *call_storage(call *c, tg_type type, int64_t rows, int64_t cols);
/* Zeros, in tiles of size nb and on the call's grid, that last until the call's tasks are done. */
view temporary(call *c, tg_type type, int64_t rows, int64_t cols, int64_t nb);
/* The same, stored and seen like A. */
view temporary_like(call *c, view A, tg_type type, int64_t nb);
view temporary_on(call *c, tg_grid *grid, tg_type type, int64_t rows, int64_t cols, int64_t nb);
/* One tile, on the rank that holds the first element of A. */
view temporary_beside(call *c, view A, tg_type type, int64_t rows, int64_t cols);
/* One tile, on each rank of the call's grid in turn. */
view temporary_in_turn(call *c, int64_t turn, tg_type type, int64_t rows, int64_t cols);
/* All on one rank of the call's grid. */
view temporary_at(call *c, int grid_row, int grid_col, tg_type type, int64_t rows, int64_t cols, int64_t nb);
/* With a copy on every rank. A task that only adds to it runs where its inputs lie, and an all-reduce sums those up. */
view temporary_everywhere(call *c, tg_type type, int64_t rows, int64_t cols, int64_t nb);
/* Stops the call unless each rank has room for so much beside its temporaries. For those that follow its first write.
 */
void expect_workspace(call *c, double more_bytes);
/* Ends those made since `last` was the newest, once their tasks have run. On a grid they last until the call's end,
 * since its messages may refer to them. */
void drop_temporaries_after(call *c, const storage *last);
/* A copy that lasts as long. Once in a call. */
const void *call_keep(call *c, const void *data, size_t size);

#endif

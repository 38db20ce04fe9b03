/* The one place where tasks are handed to StarPU. */
#ifndef RUNTIME_TASK_H
#define RUNTIME_TASK_H

#include "heuristics/model.h"
#include "runtime/call.h"
#include "runtime/job.h"
#include "runtime/row_groups.h"
#include "runtime/tiling.h"

#ifdef HAVE_CUDA
#define GPU_BODY(function) function
#define CPU_OR_GPU(j, on_cpu, on_gpu) ((j)->stream ? (on_gpu) : (on_cpu))
#else
#define GPU_BODY(function) NULL
#define CPU_OR_GPU(j, on_cpu, on_gpu) ((void)(j), (on_cpu))
#endif

enum { RANKS = 4, MOST_OPERANDS = 4 };
/* The tallest matrix has fewer of the largest tiles. */
enum { LONGEST_STRIP = 1 << 16 };

typedef struct {
    const char *name;
    void (*cpu)(job *j), (*gpu)(job *j);
    int rank;            /* below RANKS; among tasks that are due together, the higher runs first */
    tg_status failure;   /* what a job's info means. tg_sync_stream waits for a codelet that has one */
    const char *reason;  /* what is wrong with that column, unless its pivot is */
    bool is_light;       /* one pass over memory, which may go in a train */
    bool shares_loops;   /* with idle cores, even if it is not urgent */
    bool has_reflectors; /* a dry run counts the scratch memory of their products */
} codelet;

typedef struct {
    view tile;
    access_mode mode;
} task_operand;

/* Whether a task only adds to its output, so that ranks may each add to zeros of their own. */
typedef enum { NO_ADDITION, ADDS, ADDS_HERMITIAN } addition;

typedef struct task {
    const codelet *codelet;
    task_operand operands[MOST_OPERANDS];
    const void *arguments; /* copied */
    size_t arguments_size;
    work work;
    int64_t first_column; /* added to a job's info */
    addition addition;
    bool stays_with_output;    /* on a grid */
    const task_operand *strip; /* more operands, each in another tile. The job has them after the others */
    int strip_length;
    double scratch[PROCESSOR_KINDS]; /* in bytes, for a dry run, where its work does not tell */
} task;

int operand_count(const task *t);
task_operand operand_at(const task *t, int index);
/* Of the first operand that it writes, or 0 if it writes none. */
int output_index(const task *t);

work work_on(work_kind kind, tg_type type, int64_t m, int64_t n, int64_t k);
/* Unlike work_on, it knows narrow types and the option math. */
arithmetic arithmetic_for(const call *c, tg_type type);
void task_submit(call *c, const task *t);
/* With the tiles of the columns as its strip. Those of each lie one below another. */
void task_submit_on_strip(call *c, task t, const task_operand columns[], int count);
/* The same with the group's rows of each. */
void task_submit_on_group(call *c, task t, row_group g, const task_operand columns[], int count);

/* The handle of a whole tile, for a transfer. One that is to be overwritten is held back like a task. */
tile_handle task_claim_tile(call *c, view tile, access_mode mode);

/* Tasks that only order and move tiles, for the runtime's own use. */
/* Waits for the tile's writers, and with `exclusive` for its readers, and brings it to the node, if one is given. */
void task_fetch(call *c, tile_handle handle, int node, bool exclusive);
/* Holds a tile back until the writers of the others are done. */
void task_after(call *c, tile_handle held, int home, const tile_handle *others, int count);

#endif

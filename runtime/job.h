/* A running task, as the body of a codelet sees it. */
#ifndef RUNTIME_JOB_H
#define RUNTIME_JOB_H

#include "heuristics/model.h"
#include "runtime/look.h"

enum { MOST_SCRATCH = 6 };
/* A job's info, in place of a column. */
enum { INFO_NOT_FINITE = -1 };

/* A tile in the memory of the worker. Its sizes are as seen. */
typedef struct {
    void *data;
    tg_type type;
    int ld, rows, cols;
    look seen;
} operand;

typedef struct {
    operand *operands;
    int operand_count;
    const void *arguments;
    void *stream; /* NULL on a CPU core */
    int worker;
    math_mode math;
    bool may_share; /* its loops with idle cores, since it runs on a core and others wait for it */
    int *info;      /* starts at 0; a codelet that can fail, or its kernel, puts the column there, counted from 1 */
    bool needs_no_info;
    int shares; /* above 1, its products take only such a part of the GPU */
    void *scratch[MOST_SCRATCH];
    int scratch_count;
    struct record *record;
} job;

/* Memory where the job runs, for as long as it runs. NULL, with the call marked as failed, when there is none. */
C_LINKAGE void *job_scratch(job *j, int64_t bytes);
/* For a faster way that the job can do without, so NULL is no failure. A GPU keeps that much mapped for each of its
 * streams from then on. */
void *job_optional_scratch(job *j, int64_t bytes);
/* Gives the latest back early. On a GPU, the kernels launched so far may still use it. */
C_LINKAGE void job_free_last_scratch(job *j);
/* A plain operand in such memory. */
operand job_scratch_tile(job *j, tg_type type, int rows, int cols);
/* How many tasks, itself among them, its GPU can run side by side just now. */
int job_company(const job *j);
/* reason must be a static string. */
void job_fail(const job *j, tg_status status, const char *reason);

#endif

#include "runtime/job.h"

#include "runtime/determinism.h"
#include "runtime/lane.h"
#include "runtime/record.h"
#include "runtime/workers.h"

#include <starpu.h>
#include <stdlib.h>

static void *allocate(job *j, int64_t bytes, bool is_needed)
{
    const size_t size = (size_t)max64(bytes, 1);
    void *memory = NULL;
    if (j->scratch_count < MOST_SCRATCH)
        memory = j->stream ? lane_allocate(j, size, is_needed) : malloc(size);
    if (memory)
        j->scratch[j->scratch_count++] = memory;
    return memory;
}

void *job_optional_scratch(job *j, int64_t bytes)
{
    void *memory = allocate(j, bytes, false);
    if (memory && j->stream)
        lane_keep_for_each(j, (size_t)bytes);
    return memory;
}

void *job_scratch(job *j, int64_t bytes)
{
    void *memory = allocate(j, bytes, true);
    if (!memory)
        job_fail(j, TG_OUT_OF_MEMORY,
                 j->stream ? "no room on the GPU for a task's workspace" : "no room for a task's workspace");
    return memory;
}

void job_free_last_scratch(job *j)
{
    void *memory = j->scratch[--j->scratch_count];
    if (j->stream)
        lane_free(j, memory);
    else
        free(memory);
}

operand job_scratch_tile(job *j, tg_type type, int rows, int cols)
{
    return (operand){job_scratch(j, type_size(type) * rows * cols), type, rows, rows, cols, plain_look()};
}

int job_company(const job *j)
{
    const machine *m = workers_machine();
    if (!j->stream || is_deterministic())
        return 1;
    return clamped(starpu_task_nready() / m->processors[ON_GPU].count, 1, m->streams);
}

void job_fail(const job *j, tg_status status, const char *reason)
{
    record_fail(j->record, status, 0, reason);
}

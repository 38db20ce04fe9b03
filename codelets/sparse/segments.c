#include "codelets/elements/assignment.h"
#include "codelets/sparse/launches.h"
#include "codelets/sparse/moves.h"
#include "runtime/books.h"
#include "runtime/codelet_hooks.h"
#include "runtime/task.h"

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#include <stdlib.h>

/* Up to so many, a GPU launches a copy for each. */
enum { FEW_SEGMENTS = 2 };

typedef struct {
    int count;
    bool adds;
    segment segments[];
} arguments;

static strided from_row(operand A, int64_t row)
{
    strided rows = strided_of(A);
    rows.data = (char *)A.data + offset_in(&A, row, 0) * type_size(A.type);
    rows.seen = look_from(A.seen, row, 0);
    return rows;
}

static void copy_each(job *j)
{
    const arguments *a = j->arguments;
    for (const segment *s = a->segments; s < a->segments + a->count; s++)
        assign(j, (assignment){.source = from_row(j->operands[1], s->from),
                               .target = from_row(j->operands[0], s->to),
                               .rows = s->rows,
                               .cols = j->operands[0].cols,
                               .alpha = {1, 0},
                               .beta = {a->adds, 0}});
}

#ifdef HAVE_CUDA
static void on_gpu(job *j)
{
    const arguments *a = j->arguments;
    if (a->count <= FEW_SEGMENTS) {
        copy_each(j);
        return;
    }
    const int64_t bytes = a->count * (int64_t)sizeof(segment);
    const segment last = a->segments[a->count - 1];
    segment *table = job_scratch(j, bytes);
    if (!table)
        return;
    launch_upload(table, a->segments, bytes, j->stream);
    if (cudaPeekAtLastError() == cudaSuccess)
        launch_segment_copy(
            &(segment_copy){j->operands[1], j->operands[0], table, a->count, last.before + last.rows, a->adds},
            j->stream);
}
#endif

void task_copy_segments(call *c, const segment *segments, int count, bool adds, view A, view B)
{
    static const codelet named = {.name = "rows", .cpu = copy_each, .gpu = GPU_BODY(on_gpu)};
    const size_t size = sizeof(arguments) + (size_t)count * sizeof *segments;
    arguments *a = call_allocate(c, 1, size);
    if (!a)
        return;
    *a = (arguments){count, adds};
    memcpy(a->segments, segments, (size_t)count * sizeof *segments);
    const segment last = segments[count - 1];
    const int64_t rows = last.before + last.rows;
    B = part(B, 0, 0, last.to + last.rows, B.cols);
    task_submit(c, &(task){&named,
                           {{B, adds || rows < B.rows ? UPDATES : OVERWRITES}, {A, READS}},
                           a,
                           size,
                           .work = work_on(ELEMENTWISE, B.type, rows, B.cols, 0)});
    free(a);
}

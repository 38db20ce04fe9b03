#include "codelets/codelets.h"
#include "codelets/elements/assign.h"
#include "runtime/task.h"

typedef struct {
    tg_generator generator;
    int64_t row, col;
    int by_row, by_col; /* which operands those are; 0 for none */
} arguments;

static void body(job *j)
{
    const arguments *a = j->arguments;
    const operand A = j->operands[0], none = {0};
    const bool is_plain = !A.seen.transposed && !A.seen.conjugated && look_keeps_all(A.seen, A.rows, A.cols);
    const operand filled = is_plain ? A : job_scratch_tile(j, A.type, A.rows, A.cols);
    if (!filled.data)
        return;
    const operand by_row = a->by_row ? j->operands[a->by_row] : none,
                  by_col = a->by_col ? j->operands[a->by_col] : none;
    const tg_tile tile = {.data = filled.data,
                          .stream = j->stream,
                          .ld = filled.ld,
                          .row = a->row,
                          .col = a->col,
                          .rows = A.rows,
                          .cols = A.cols,
                          .by_row = by_row.data,
                          .by_col = by_col.data,
                          .ld_by_row = by_row.ld,
                          .ld_by_col = by_col.ld};
    (j->stream ? a->generator.gpu : a->generator.cpu)(&tile, a->generator.arg);
    if (!is_plain)
        copy_operand(j, filled, A);
}

void task_generate(call *c, const tg_generator *generator, view by_row, view by_col, int64_t row, int64_t col, view A)
{
    static const codelet on_cpu = {.name = "generate", .cpu = body},
                         on_gpu = {.name = "generate", .gpu = GPU_BODY(body)},
                         on_either = {.name = "generate", .cpu = body, .gpu = GPU_BODY(body)};
    arguments a = {.generator = *generator, .row = row, .col = col};
    task t = {.codelet = !generator->gpu  ? &on_cpu
                         : generator->cpu ? &on_either
                                          : &on_gpu,
              .operands = {{A, OVERWRITES}},
              .arguments = &a,
              .arguments_size = sizeof a,
              .work = work_on(ELEMENTWISE, A.type, A.rows, A.cols, 0)};
    int count = 1;
    if (by_row.storage) {
        a.by_row = count;
        t.operands[count++] = (task_operand){by_row, READS};
    }
    if (by_col.storage) {
        a.by_col = count;
        t.operands[count] = (task_operand){by_col, READS};
    }
    task_submit(c, &t);
}

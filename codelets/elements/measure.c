#include "codelets/codelets.h"
#include "codelets/elements/tally.h"
#include "runtime/task.h"

/* A transposed tile is read in strips of rows that stay in the cache. */
enum { STRIP_ROWS = 4 * RUN_LENGTH };

static void on_cpu(const measurement *m)
{
    const int64_t strip = m->tile.down > 1 || m->other.down > 1 ? STRIP_ROWS : m->rows;
    for (int64_t first = 0; first < m->rows; first += strip) {
        const int64_t end = min64(first + strip, m->rows);
        for (int64_t j = 0; j < m->cols; j++)
            extend_total(
                m, j, m->has_im ? tally_of_rows(m, j, first, 1, end, true) : tally_of_rows(m, j, first, 1, end, false));
    }
}

static void extend_totals(const job *j, column_measure measure, operand A, operand B, operand totals)
{
    const measurement m = {.measure = measure,
                           .tile = strided_of(A),
                           .other = strided_of(B),
                           .rows = A.rows,
                           .cols = A.cols,
                           .totals = totals,
                           .has_im = is_complex(A.type) || is_complex(B.type)};
    CPU_OR_GPU(j, on_cpu(&m), launch_measurement(&m, j->stream));
}

void measure_operand(const job *j, column_measure measure, operand A, operand totals)
{
    extend_totals(j, measure, A, A, totals);
}

static void body(job *j)
{
    extend_totals(j, *(const column_measure *)j->arguments, j->operands[0], j->operands[j->operand_count - 2],
                  j->operands[j->operand_count - 1]);
}

void task_measure(call *c, column_measure measure, view A, view totals)
{
    static const codelet named = {.name = "measure", .cpu = body, .gpu = GPU_BODY(body)};
    if (!is_all_zeros(A))
        task_submit(c, &(task){&named,
                               {{A, READS}, {totals, UPDATES}},
                               &measure,
                               sizeof measure,
                               .work = work_on(ELEMENTWISE, A.type, A.rows, A.cols, 0)});
}

void task_dot(call *c, view A, view B, view totals)
{
    static const codelet named = {.name = "dot", .cpu = body, .gpu = GPU_BODY(body)};
    const column_measure measure = PRODUCTS;
    if (!is_all_zeros(A) && !is_all_zeros(B))
        task_submit(c, &(task){&named,
                               {{A, READS}, {B, READS}, {totals, UPDATES}},
                               &measure,
                               sizeof measure,
                               .work = work_on(ELEMENTWISE, A.type, A.rows, A.cols, 0)});
}

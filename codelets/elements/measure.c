#include "codelets/codelets.h"
#include "codelets/elements/tally.h"
#include "runtime/conform.h"
#include "runtime/lane.h"
#include "runtime/task.h"

/* A transposed tile is read in strips of rows that stay in the cache. */
enum { STRIP_ROWS = 4 * RUN_LENGTH };

static void on_cpu(const measurement *m)
{
    const int64_t strip = (m->tile.down > 1 || m->other.down > 1) && !m->replaces ? STRIP_ROWS : m->rows;
    for (int64_t first = 0; first < m->rows; first += strip) {
        const int64_t end = min64(first + strip, m->rows);
        for (int64_t j = 0; j < m->cols; j++)
            extend_total(
                m, j, m->has_im ? tally_of_rows(m, j, first, 1, end, true) : tally_of_rows(m, j, first, 1, end, false));
    }
}

#ifdef HAVE_CUDA
static void on_gpu(const job *j, const measurement *m)
{
    const int parts = parts_of_a_column(m);
    tally *of_parts = parts > 1 ? lane_allocate(j, (size_t)(parts * m->cols) * sizeof *of_parts, false) : NULL;
    launch_measurement(m, of_parts ? parts : 1, of_parts, j->stream);
    if (of_parts)
        lane_free(j, of_parts);
}
#endif

typedef struct {
    column_measure measure;
    bool replaces;
} arguments;

static void extend_totals(const job *j, arguments how, operand A, operand B, operand totals)
{
    const measurement m = {.measure = how.measure,
                           .tile = strided_of(A),
                           .other = strided_of(B),
                           .rows = A.rows,
                           .cols = A.cols,
                           .totals = totals,
                           .replaces = how.replaces,
                           .has_im = is_complex(A.type) || is_complex(B.type)};
    CPU_OR_GPU(j, on_cpu(&m), on_gpu(j, &m));
}

void measure_operand(const job *j, column_measure measure, operand A, operand totals)
{
    extend_totals(j, (arguments){measure, false}, A, A, totals);
}

static void body(job *j)
{
    extend_totals(j, *(const arguments *)j->arguments, j->operands[0], j->operands[j->operand_count - 2],
                  j->operands[j->operand_count - 1]);
}

static void submit(call *c, arguments how, view A, view B, view totals)
{
    static const codelet measure = {.name = "measure", .cpu = body, .gpu = GPU_BODY(body), .is_light = true},
                         dot = {.name = "dot", .cpu = body, .gpu = GPU_BODY(body), .is_light = true};
    const bool is_dot = how.measure == PRODUCTS;
    task t = {is_dot ? &dot : &measure,
              {{A, READS}, {B, READS}},
              &how,
              sizeof how,
              .work = work_on(ELEMENTWISE, A.type, A.rows, A.cols, 0)};
    t.operands[is_dot ? 2 : 1] = (task_operand){totals, how.replaces ? OVERWRITES : UPDATES};
    task_submit(c, &t);
}

void task_measure(call *c, column_measure measure, view A, view totals)
{
    if (!is_all_zeros(A))
        submit(c, (arguments){measure, false}, A, A, totals);
}

void task_dot(call *c, view A, view B, view totals)
{
    if (!is_all_zeros(A) && !is_all_zeros(B))
        submit(c, (arguments){PRODUCTS, false}, A, B, totals);
}

static bool is_column_in_a_tile(view A)
{
    return A.cols == 1 && A.rows > 0 && rows_to_next_cut(A, 0) == A.rows;
}

bool task_measure_column(call *c, column_measure measure, view A, view B, view result)
{
    if (c->stopped || c->grid || !is_column_in_a_tile(A) || !is_column_in_a_tile(B) || result.look.conjugated)
        return false;
    submit(c, (arguments){measure, true}, A, B, result);
    return true;
}

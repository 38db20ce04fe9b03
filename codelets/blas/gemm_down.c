/* A product on a column of tiles. Where they lie in one array, a core is faster on several at once: it packs B once,
 * and its runs through memory are longer. */
#include "codelets/leaf.h"
#include "runtime/conform.h"
#include "runtime/plan.h"
#include "runtime/storage.h"

enum { MOST_ROWS = 2048, TASKS_FOR_A_CORE = 4 };

static void body(job *j)
{
    const blas_arguments *a = j->arguments;
    const int length = j->operand_count / 2;
    const operand *of_A = j->operands + 1, *of_C = of_A + length;
    for (int next = 0; next < length;) {
        operand A = of_A[next], C = of_C[next];
        for (next++; next < length && continues(A, of_A[next]) && continues(C, of_C[next]); next++)
            A.rows = C.rows += of_C[next].rows;
        multiply(j, a->alpha, A, j->operands[0], 1, C);
    }
}

static bool lies_plainly_in_an_array(view A)
{
    return A.storage->data && !A.look.transposed && !A.look.conjugated;
}

/* Taking the column for one of a square's, enough tasks are left for all cores. */
static int64_t tiles_in_a_task(const call *c, view A, view B, view C)
{
    if (has_gpu(c) || c->precedence.urgent || B.look.conjugated || !lies_plainly_in_an_array(A) ||
        !lies_plainly_in_an_array(C))
        return 1;
    const int64_t size = C.storage->tiling.size, count = divide_up(C.rows, size);
    const int64_t cores = call_machine(c)->processors[ON_CORE].count;
    return max64(1, min64(MOST_ROWS / size, count * count / (TASKS_FOR_A_CORE * cores)));
}

void task_gemm_down(call *c, tg_scalar alpha, view A, view B, view C)
{
    static const codelet named = {.name = "gemm", .cpu = body};
    if (c->stopped)
        return;
    const int64_t height = tiles_in_a_task(c, A, B, C);
    for (int64_t row = 0, rows = 0; row < C.rows; row += rows) {
        rows = min64(rows_to_next_cut(C, row) + (height - 1) * C.storage->tiling.size, C.rows - row);
        const view left = part(A, row, 0, rows, A.cols), result = part(C, row, 0, rows, C.cols);
        if (height == 1)
            task_gemm(c, alpha, left, B, 1, result);
        else
            task_submit_on_strip(c,
                                 (task){&named,
                                        {{B, READS}},
                                        &(blas_arguments){.alpha = alpha},
                                        sizeof(blas_arguments),
                                        .work = work_on(GEMM, C.type, rows, C.cols, A.cols)},
                                 (task_operand[]){{left, READS}, {result, UPDATES}}, 2);
    }
}

#include "codelets/qr/panel.h"

#include "codelets/blas/operands.h"
#include "codelets/elements/assign.h"
#include "codelets/qr/products.h"

#include "runtime/books.h"

#include <stdlib.h>

static operand columns_of(const qr_panel *p, int first, int end)
{
    /* From the top, though V starts with zeros: a GPU then chooses kernels for few shapes. */
    return operand_part(p->A, 0, first, p->A.rows, end - first);
}

static operand triangle_of(const qr_panel *p, int first, int end)
{
    return operand_part(p->T, first, first, end - first, end - first);
}

/* Without `joins`, T is right only on its diagonal. */
static void factor(const qr_panel *p, int first, int end, bool joins)
{
    job *j = p->j;
    const int base = CPU_OR_GPU(j, QR_LEAF_ON_CPU, widest_qr_leaf_on_gpu(p->A.type));
    if (end - first <= base) {
        CPU_OR_GPU(j, factor_qr_leaf_on_cpu(p, first, end - first), launch_qr_leaf(p, first, end - first));
        return;
    }
    const int middle = first + (int)divide_up((end - first) / 2, base) * base;
    const operand left = columns_of(p, first, middle), right = columns_of(p, middle, end);
    const operand between = operand_part(p->T, first, middle, middle - first, end - middle);
    const operand W = operand_part(p->spare, 0, 0, between.rows, between.cols);
    factor(p, first, middle, true);
    project(j, (paired_strips){&left, &right, 1}, 0, between);
    multiply(j, 1, mirrored_operand(HERMITIAN, triangle_of(p, first, middle)), between, 0, W);
    subtract_products(j, (paired_strips){&left, &right, 1}, W);
    factor(p, middle, end, joins);
    if (!joins)
        return;
    project(j, (paired_strips){&left, &right, 1}, 0, between);
    multiply(j, 1, triangle_of(p, first, middle), between, 0, W);
    multiply(j, -1, W, triangle_of(p, middle, end), 0, between);
}

static void factor_whole(job *j, operand A)
{
    const int n = A.cols;
    const operand squares = job_scratch_tile(j, A.type, n, 2 * n);
    qr_panel p = {j, A, operand_part(squares, 0, 0, n, n), j->operands[0], operand_part(squares, 0, n, n, n), NULL, 0};
    if (!squares.data || !CPU_OR_GPU(j, true, open_qr_mail(&p)))
        return;
    zero_operand(j, p.T);
    factor(&p, 0, n, *(const bool *)j->arguments);
    copy_operand(j, p.R, upper_operand(operand_part(A, 0, 0, n, n)));
}

static void body(job *j)
{
    operand *blocks = j->operands + 1;
    const int count = join_neighbours(blocks, j->operand_count - 1);
    if (count == 1 && !blocks->seen.transposed && !blocks->seen.conjugated) {
        factor_whole(j, *blocks);
        return;
    }
    const operand packed = pack_strip(j, blocks, count);
    if (!packed.data)
        return;
    factor_whole(j, packed);
    unpack_strip(j, packed, blocks, count);
}

static task panel_task(view T, const bool *needs_triangle, int64_t rows)
{
    static const codelet named = {
        .name = "geqrf", .cpu = body, .gpu = GPU_BODY(body), .rank = 3, .failure = TG_NOT_FINITE};
    return (task){&named,
                  {{T, OVERWRITES}},
                  needs_triangle,
                  sizeof *needs_triangle,
                  work_on(GEQRF, T.type, rows, T.cols, 0),
                  .stays_with_output = true};
}

void task_geqrf(call *c, const view stacked[], int count, bool needs_triangle, view T)
{
    task_operand *columns = call_allocate(c, count, sizeof *columns);
    int64_t rows = 0;
    for (int i = 0; columns && i < count; rows += stacked[i++].rows)
        columns[i] = (task_operand){stacked[i], UPDATES};
    if (columns)
        task_submit_on_strip(c, panel_task(T, &needs_triangle, rows), columns, count);
    free(columns);
}

void task_geqrf_of_group(call *c, row_group g, view A, view T)
{
    task_submit_on_group(c, panel_task(T, &(bool){true}, rows_in(g)), g, &(task_operand){A, UPDATES}, 1);
}

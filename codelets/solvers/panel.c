#include "codelets/solvers/panel.h"

#include "codelets/elements/assign.h"
#include "codelets/leaf.h"
#include "runtime/crew.h"

#include <stdlib.h>

/* On a GPU every kernel counts. So within this many leaves, each updates the rest at once, which needs no solve. */
enum { GPU_LEAVES_IN_A_ROW = 8 };
enum { ROWS_OF_A_SHARE = 512 };

typedef struct {
    const panel *p;
    int first, middle, end; /* the columns from middle to end lose the products of those before */
    int share;
} update;

static void update_share(const void *arg, int index)
{
    const update *u = arg;
    const int inner = u->middle - u->first, cols = u->end - u->middle;
    const operand U = operand_part(u->p->blocks[0], u->first, u->middle, inner, cols);
    int64_t begin = (int64_t)index * u->share, end = begin + u->share;
    begin = max64(begin, u->middle);
    for (const operand *A = u->p->blocks; end > 0 && A < u->p->blocks + u->p->block_count; A++) {
        const int row = (int)max64(begin, 0), rows = (int)(min64(end, A->rows) - row);
        if (rows > 0)
            multiply(u->p->j, -1, operand_part(*A, row, u->first, rows, inner), U, 1,
                     operand_part(*A, row, u->middle, rows, cols));
        begin -= A->rows;
        end -= A->rows;
    }
}

static void update_rows_below(const panel *p, int first, int middle, int end)
{
    const update u = {p, first, middle, end, p->j->stream ? p->rows : ROWS_OF_A_SHARE};
    if (middle < end)
        share_loop(update_share, &u, (int)divide_up(p->rows, u.share));
}

static void solve_rows_of_u(const panel *p, int first, int middle, int end)
{
    const int order = middle - first;
    operand L = operand_part(p->blocks[0], first, first, order, order);
    L.seen = (look){.lowest = -OPEN_BAND, .unit = true};
    solve_triangle(p->j, true, 1, L, operand_part(p->blocks[0], first, middle, order, end - middle));
}

#ifdef HAVE_CUDA
static void factor_leaves_on_gpu(const panel *p, int first, int end)
{
    for (int middle = first; first < end; first = middle) {
        middle = (int)min64(first + widest_gpu_leaf(p, first), end);
        launch_leaf(p, first, middle - first, end);
        update_rows_below(p, first, middle, end);
    }
}
#endif

static void factor(const panel *p, int first, int end)
{
    const int base =
        CPU_OR_GPU(p->j, CPU_LEAF,
                   (getenv("X_LEAVES") ? atoi(getenv("X_LEAVES")) : GPU_LEAVES_IN_A_ROW) * widest_gpu_leaf(p, first));
    if (end - first <= base) {
        CPU_OR_GPU(p->j, factor_leaf_on_cpu(p, first, end - first), factor_leaves_on_gpu(p, first, end));
        return;
    }
    const int middle = first + (int)divide_up((end - first) / 2, base) * base;
    factor(p, first, middle);
    solve_rows_of_u(p, first, middle, end);
    update_rows_below(p, first, middle, end);
    factor(p, middle, end);
}

static void factor_whole(panel *p)
{
    const int order = (int)min64(p->rows, p->cols);
    if (!CPU_OR_GPU(p->j, true, open_mailbox(p)))
        return;
    factor(p, 0, order);
    if (order < p->cols)
        solve_rows_of_u(p, 0, order, p->cols);
}

static void factor_packed(panel p)
{
    const operand *blocks = p.blocks, *end = blocks + p.block_count;
    const operand packed = job_scratch_tile(p.j, blocks->type, p.rows, p.cols);
    if (!packed.data)
        return;
    int row = 0;
    for (const operand *A = blocks; A < end; row += A++->rows)
        copy_operand(p.j, *A, operand_part(packed, row, 0, A->rows, p.cols));
    p.blocks = &packed;
    p.block_count = 1;
    factor_whole(&p);
    row = 0;
    for (const operand *A = blocks; A < end; row += A++->rows)
        copy_operand(p.j, operand_part(packed, row, 0, A->rows, p.cols), *A);
}

static void body(job *j)
{
    const bool has_pivots = is_integer(j->operands[0].type);
    operand *blocks = j->operands + has_pivots;
    panel p = {.j = j,
               .blocks = blocks,
               .block_count = join_neighbours(blocks, j->operand_count - has_pivots),
               .cols = blocks->cols,
               .pivots = has_pivots ? j->operands[0].data : NULL,
               .first_row = *(const int *)j->arguments};
    for (int i = 0; i < p.block_count; i++)
        p.rows += blocks[i].rows;
    if (blocks->seen.transposed || (j->stream && p.block_count > 1))
        factor_packed(p);
    else
        factor_whole(&p);
}

void task_getrf(call *c, view A, int64_t first_row, view pivots)
{
    static const codelet named = {
        .name = "getrf", .cpu = body, .gpu = GPU_BODY(body), .rank = 3, .failure = TG_SINGULAR};
    /* The factors of a conjugated matrix are the conjugated factors. */
    A.look.conjugated = false;
    task_submit_on_strip(c,
                         (task){.codelet = &named,
                                .operands = {{pivots, pivots.storage ? OVERWRITES : UNUSED}},
                                .arguments = &(int){(int)first_row},
                                .arguments_size = sizeof(int),
                                .work = work_on(GETRF, A.type, A.rows, A.cols, 0),
                                .first_column = first_row,
                                .stays_with_output = true},
                         A, UPDATES);
}

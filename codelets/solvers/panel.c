#include "codelets/solvers/panel.h"

#include "codelets/leaf.h"
#include "runtime/crew.h"

/* On a GPU every kernel counts. So within this many leaves, each updates the rest at once, which needs no solve. */
enum { GPU_LEAVES_IN_A_ROW = 8 };
enum { ROWS_OF_A_SHARE = 512, COLUMNS_OF_A_SHARE = 32 };

/* The columns from `first` to `middle` are factored, and those from there to `end` are next. */
typedef struct {
    const panel *p;
    int first, middle, end;
} halves;

static void update_rows(const void *arg, int first, int end)
{
    const halves *h = arg;
    const int inner = h->middle - h->first, cols = h->end - h->middle;
    const operand U = operand_part(h->p->blocks[0], h->first, h->middle, inner, cols);
    first += h->middle;
    end += h->middle;
    for (const operand *A = h->p->blocks; end > 0; A++) {
        const int row = (int)max64(first, 0), rows = (int)min64(end, A->rows) - row;
        if (rows > 0)
            multiply(h->p->j, -1, operand_part(*A, row, h->first, rows, inner), U, 1,
                     operand_part(*A, row, h->middle, rows, cols));
        first -= A->rows;
        end -= A->rows;
    }
}

static void update_rows_below(const halves *h)
{
    if (h->middle < h->end)
        share_loop(h->p->j, update_rows, h, h->p->rows - h->middle, ROWS_OF_A_SHARE);
}

static void swap_and_solve_right(const void *arg, int first, int end)
{
    const halves *h = arg;
    const int order = h->middle - h->first;
    operand L = operand_part(h->p->blocks[0], h->first, h->first, order, order);
    L.seen = (look){.lowest = -OPEN_BAND, .unit = true};
    swap_on_cpu(h->p, h->first, h->middle, h->middle + first, h->middle + end);
    solve_triangle(h->p->j, true, 1, L, operand_part(h->p->blocks[0], h->first, h->middle + first, order, end - first));
}

static void solve_rows_of_u(const halves *h)
{
    share_loop(h->p->j, swap_and_solve_right, h, h->end - h->middle, COLUMNS_OF_A_SHARE);
}

static void swap_left(const void *arg, int first, int end)
{
    const halves *h = arg;
    swap_on_cpu(h->p, h->middle, h->end, h->first + first, h->first + end);
}

#ifdef HAVE_CUDA
static void factor_leaves_on_gpu(const panel *p, int first, int end)
{
    for (int middle = first; first < end; first = middle) {
        middle = (int)min64(first + widest_gpu_leaf(p, first), end);
        launch_leaf(p, first, middle - first, end);
        update_rows_below(&(halves){p, first, middle, end});
    }
}
#endif

static void factor(const panel *p, int first, int end)
{
    const int base = CPU_OR_GPU(p->j, CPU_LEAF, GPU_LEAVES_IN_A_ROW * widest_gpu_leaf(p, first));
    if (end - first <= base) {
        CPU_OR_GPU(p->j, factor_leaf_on_cpu(p, first, end - first), factor_leaves_on_gpu(p, first, end));
        return;
    }
    const halves h = {p, first, first + (int)divide_up((end - first) / 2, base) * base, end};
    factor(p, first, h.middle);
    solve_rows_of_u(&h);
    update_rows_below(&h);
    factor(p, h.middle, end);
    share_loop(p->j, swap_left, &h, h.middle - first, COLUMNS_OF_A_SHARE);
}

static void factor_whole(panel *p)
{
    const int order = (int)min64(p->rows, p->cols);
    if (!CPU_OR_GPU(p->j, true, open_mailbox(p)))
        return;
    factor(p, 0, order);
    solve_rows_of_u(&(halves){p, 0, order, p->cols});
}

static void factor_packed(panel p)
{
    const operand packed = pack_strip(p.j, p.blocks, p.block_count);
    if (!packed.data)
        return;
    panel in_one_block = p;
    in_one_block.blocks = &packed;
    in_one_block.block_count = 1;
    factor_whole(&in_one_block);
    unpack_strip(p.j, packed, p.blocks, p.block_count);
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
                         &(task_operand){A, UPDATES}, 1);
}

#include "codelets/solvers/thin_swaps.h"

#include "codelets/leaf.h"
#include "runtime/conform.h"

#include <string.h>

typedef struct {
    direction way;
    int tiles_down;
} arguments;

static void swap_elements(void *a, void *b, size_t size)
{
    scalar held;
    memcpy(&held, a, size);
    memcpy(a, b, size);
    memcpy(b, &held, size);
}

static void on_cpu(const job *j, const swap_list *l)
{
    for (int step = 0; step < l->rows; step++) {
        const int row = l->way == FORWARD ? step : l->rows - 1 - step, other = partner_of(l, row);
        if (other == UNSOUND && (!*j->info || row < *j->info))
            *j->info = row + 1;
        for (int col = 0; other > row && col < l->cols; col++)
            swap_elements(element_of(&l->B, row, col), element_of(&l->B, other, col), (size_t)l->B.element_size);
    }
}

/* Returns its rows. */
static int list_blocks(operand strip[], int length, block_column *A)
{
    int rows = 0;
    length = join_neighbours(strip, length);
    A->element_size = (int)type_size(strip->type);
    for (int i = 0; i < length; rows += strip[i++].rows)
        A->blocks[i] = row_block_of(strip[i], rows);
    return rows;
}

static void body(job *j)
{
    const arguments *a = j->arguments;
    swap_list l = {.cols = j->operands->cols, .way = a->way};
    l.rows = list_blocks(j->operands, a->tiles_down, &l.B);
    list_blocks(j->operands + a->tiles_down, j->operand_count - a->tiles_down, &l.pivots);
    CPU_OR_GPU(j, on_cpu(j, &l), launch_thin_swaps(j, &l));
}

static bool has_few_tiles(view A)
{
    int64_t row = 0;
    for (int count = 0; count < BLOCKS_AT_ONCE && row < A.rows; count++)
        row += rows_to_next_cut(A, row);
    return row == A.rows;
}

bool suits_thin_swaps(const call *c, view pivots, tiles B)
{
    return !c->stopped && !c->grid && !is_empty(B.whole) && B.whole.cols <= THIN_COLUMNS && B.nt == 1 &&
           B.mt <= BLOCKS_AT_ONCE && has_few_tiles(pivots);
}

void task_thin_swaps(call *c, view pivots, direction way, tiles B)
{
    static const codelet named = {
        .name = "thin_swaps", .cpu = body, .gpu = GPU_BODY(body), .rank = 2, .failure = TG_INVALID_ARGUMENT};
    task_submit_on_strip(c,
                         (task){.codelet = &named,
                                .arguments = &(arguments){way, (int)B.mt},
                                .arguments_size = sizeof(arguments),
                                .work = work_on(ROW_MOVES, B.whole.type, B.whole.rows, B.whole.cols, 0)},
                         (task_operand[]){{B.whole, UPDATES}, {pivots, READS}}, 2);
}

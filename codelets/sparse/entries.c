#include "codelets/sparse/moves.h"
#include "codelets/sparse/staging.h"
#include "codelets/sparse/tasks.h"
#include "runtime/crew.h"

enum { ROWS_OF_A_SHARE = 1 << 13 };

typedef struct {
    listed_block S;
    int64_t row, col;
    entry_move how;
} arguments;

static void transfer_rows(const void *arg, int first, int end)
{
    for (int i = first; i < end; i++)
        transfer_row(arg, i);
}

static void body(job *j)
{
    const arguments *a = j->arguments;
    entry_transfer t = {.A = j->operands[0],
                        .row = a->row,
                        .col = a->col,
                        .is_column = a->how != ADD_TO_DENSE,
                        .takes = a->how == TAKE_FROM_COLUMN};
    if (!stage_block(j, &a->S, a->S.values.type, true, &t.S))
        return;
    CPU_OR_GPU(j, share_loop(j, transfer_rows, &t, t.A.rows, ROWS_OF_A_SHARE), launch_entry_transfer(&t, j->stream));
    if (t.takes)
        unstage(j, &a->S.values, &t.S.values);
}

void task_move_entries(call *c, entry_move how, sparse_rows S, int64_t block, int64_t row, int64_t col, view A)
{
    static const codelet named = {
        .name = "entries", .cpu = body, .gpu = GPU_BODY(body), .is_light = true, .shares_loops = true};
    row_block *b = &S.form->blocks[block];
    const bool misses = how == ADD_TO_DENSE && (col >= b->first_col + b->cols || col + A.cols <= b->first_col);
    if (misses || is_empty(A) || S.form->rows.offsets[row] == S.form->rows.offsets[row + A.rows])
        return;
    arguments a = {.row = row - b->first_row, .col = col, .how = how};
    operand_list list = {0};
    list_batch(c, &list, alone(A), how == TAKE_FROM_COLUMN ? READS : UPDATES);
    a.S = list_block(c, &list, b, how == ADD_TO_DENSE ? LONG_COLUMNS : NO_COLUMNS, values_of_block(S, block),
                     how == TAKE_FROM_COLUMN ? UPDATES : READS);
    const int64_t entries = S.form->rows.offsets[row + A.rows] - S.form->rows.offsets[row];
    task_submit_on_list(c,
                        (task){&named, .arguments = &a, .arguments_size = sizeof a,
                               .work = work_on(ELEMENTWISE, A.type, entries, 1, 0)},
                        &list);
}

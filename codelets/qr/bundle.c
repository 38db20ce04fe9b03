/* The tasks that apply reflectors to several columns of small tiles at once. In ScaLAPACK's arrays those of a rank are
 * one block, and so take one product. Only cores run them, since a GPU gets large tiles. */
#include "codelets/blas/operands.h"
#include "codelets/elements/assign.h"
#include "codelets/qr/products.h"

/* Its job has the stack, and then the tiles. */
static void stack_body(job *j)
{
    const bool has_top = *(const bool *)j->arguments;
    for (int i = 1, row = 0; i < j->operand_count; row += j->operands[i++].rows) {
        const operand V = j->operands[i];
        copy_operand(j, has_top && i == 1 ? unit_lower_operand(V) : V, slice(true, j->operands[0], row, V.rows));
    }
}

void task_stack_reflectors(call *c, row_group g, view V, view stack)
{
    static const codelet named = {.name = "stack", .cpu = stack_body, .rank = 2};
    if (c->stopped)
        return;
    if (stack.look.conjugated) {
        V = conjugated(V);
        stack = conjugated(stack);
    }
    const bool has_top = first_in_group(g).row == 0;
    task_submit_on_group(c,
                         (task){&named,
                                {{stack, OVERWRITES}},
                                &has_top,
                                sizeof has_top,
                                work_on(ELEMENTWISE, V.type, stack.rows, stack.cols, 0),
                                .stays_with_output = true},
                         g, &(task_operand){V, READS}, 1);
}

typedef struct {
    bool subtracts;
    int columns;
} arguments;

static bool continues_to_the_right(const operand left[], const operand right[], int length)
{
    for (int i = 0; i < length; i++)
        if (!continues(mirrored_operand(SYMMETRIC, left[i]), mirrored_operand(SYMMETRIC, right[i])))
            return false;
    return true;
}

static void subtract_from_column(job *j, const operand C[], int length, operand W)
{
    for (int i = 0, row = 0; i < length; row += C[i++].rows) {
        const operand V = slice(true, j->operands[1], row, C[i].rows);
        subtract_products(j, (paired_strips){&V, &C[i], 1}, W);
    }
}

/* With a wide C, BLAS is faster at C^H V than at V^H C. */
static void project_column(job *j, const operand C[], int length, operand W)
{
    const bool turns = W.cols > W.rows && !W.seen.transposed;
    const operand result = turns ? job_scratch_tile(j, W.type, W.cols, W.rows) : W;
    if (!result.data)
        return;
    for (int i = 0, row = 0; i < length; row += C[i++].rows) {
        const operand V = slice(true, j->operands[1], row, C[i].rows);
        project(j, turns ? (paired_strips){&C[i], &V, 1} : (paired_strips){&V, &C[i], 1}, i > 0, result);
    }
    if (turns) {
        copy_operand(j, mirrored_operand(HERMITIAN, result), W);
        job_free_last_scratch(j);
    }
}

/* Its job has W, the stack, and then one column of tiles after another. */
static void body(job *j)
{
    const arguments *a = j->arguments;
    const int length = (j->operand_count - 2) / a->columns;
    const operand *end = j->operands + j->operand_count;
    operand *next = j->operands + 2;
    for (int col = 0; next < end;) {
        operand *C = next;
        for (next += length; next < end && continues_to_the_right(C, next, length); next += length)
            for (int i = 0; i < length; i++)
                C[i].cols += next[i].cols;
        const operand W = slice(false, j->operands[0], col, C->cols);
        (a->subtracts ? subtract_from_column : project_column)(j, C, join_neighbours(C, length), W);
        col += C->cols;
    }
}

static void submit(call *c, const codelet *named, bool subtracts, row_group g, view V, const bundle *C, view W)
{
    if (c->stopped)
        return;
    task_operand columns[MOST_IN_A_BUNDLE];
    for (int i = 0; i < C->count; i++)
        columns[i] =
            (task_operand){W.look.conjugated ? conjugated(C->columns[i]) : C->columns[i], subtracts ? UPDATES : READS};
    if (W.look.conjugated) {
        V = conjugated(V);
        W = conjugated(W);
    }
    const arguments a = {subtracts, C->count};
    task_submit_on_group(c,
                         (task){named,
                                {{W, subtracts ? READS : OVERWRITES}, {V, READS}},
                                &a,
                                sizeof a,
                                work_on(GEMM, V.type, subtracts ? V.rows : V.cols, W.cols, subtracts ? V.cols : V.rows),
                                .stays_with_output = true},
                         g, columns, C->count);
}

void task_project_bundle(call *c, row_group g, view stack, const bundle *C, view W)
{
    static const codelet named = {.name = "project", .cpu = body, .rank = 1, .has_reflectors = true};
    submit(c, &named, false, g, stack, C, W);
}

void task_subtract_from_bundle(call *c, row_group g, view stack, view W, const bundle *C)
{
    static const codelet named = {.name = "reflect", .cpu = body, .has_reflectors = true};
    submit(c, &named, true, g, stack, C, W);
}

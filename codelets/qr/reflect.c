/* The tasks that apply a panel's reflectors to a group of tiles. Each has W, the tiles of V, and then those of C. */
#include "codelets/blas/operands.h"
#include "codelets/elements/assign.h"
#include "codelets/qr/products.h"

typedef enum { PROJECT, PROJECT_REFLECTORS, SUBTRACT } action;

typedef struct {
    action action;
    bool has_top; /* the first tile starts with R in place of V's ones and zeros */
} arguments;

/* Joins the pairs that are neighbours in memory on both sides. */
static paired_strips joined(operand *V, operand *C, int length)
{
    int count = 0;
    for (int i = 0; i < length; i++) {
        if (count > 0 && continues(V[count - 1], V[i]) && continues(C[count - 1], C[i])) {
            V[count - 1].rows = C[count - 1].rows = V[count - 1].rows + V[i].rows;
        } else if (V[i].rows > 0) {
            V[count] = V[i];
            C[count++] = C[i];
        }
    }
    return (paired_strips){V, C, count};
}

static void apply(job *j, paired_strips s, tg_scalar beta)
{
    if (s.length > 0 && ((const arguments *)j->arguments)->action == SUBTRACT)
        subtract_products(j, s, j->operands[0]);
    else if (s.length > 0)
        project(j, s, beta, j->operands[0]);
}

static void body(job *j)
{
    const arguments *a = j->arguments;
    const bool has_C = a->action != PROJECT_REFLECTORS;
    const int length = (j->operand_count - 1) / (has_C ? 2 : 1), width = j->operands[1].cols;
    operand *V = j->operands + 1, *C = has_C ? V + length : V;
    if (a->has_top) {
        const operand top = job_scratch_tile(j, V->type, width, width), of_C = has_C ? slice(true, *C, 0, width) : top;
        if (!top.data)
            return;
        copy_operand(j, unit_lower_operand(slice(true, *V, 0, width)), top);
        apply(j, (paired_strips){&top, &of_C, 1}, 0);
        const int rest = V->rows - width;
        *V = slice(true, *V, width, rest);
        *C = has_C ? slice(true, *C, width, rest) : *V;
    }
    apply(j, joined(V, C, length), a->has_top);
}

static void submit(call *c, const codelet *named, action what, row_group g, view V, view C, view W)
{
    const int64_t rows = c->stopped ? 0 : rows_in(g);
    if (rows == 0)
        return;
    const bool subtracts = what == SUBTRACT;
    const arguments a = {what, first_in_group(g).row == 0};
    if (W.look.conjugated) {
        V = conjugated(V);
        C = conjugated(C);
        W = conjugated(W);
    }
    const task_operand columns[] = {{V, READS}, {C, subtracts ? UPDATES : READS}};
    task_submit_on_group(c,
                         (task){named,
                                {{W, subtracts ? READS : OVERWRITES}},
                                &a,
                                sizeof a,
                                work_on(GEMM, V.type, subtracts ? rows : V.cols, C.cols, subtracts ? V.cols : rows),
                                .stays_with_output = !subtracts},
                         g, columns, what == PROJECT_REFLECTORS ? 1 : 2);
}

static const codelet projection = {
    .name = "project", .cpu = body, .gpu = GPU_BODY(body), .rank = 1, .has_reflectors = true};

void task_project(call *c, row_group g, view V, view C, view W)
{
    submit(c, &projection, PROJECT, g, V, C, W);
}

void task_project_reflectors(call *c, row_group g, view V, view W)
{
    submit(c, &projection, PROJECT_REFLECTORS, g, V, V, W);
}

void task_subtract_reflected(call *c, row_group g, view V, view W, view C)
{
    static const codelet named = {.name = "reflect", .cpu = body, .gpu = GPU_BODY(body), .has_reflectors = true};
    submit(c, &named, SUBTRACT, g, V, C, W);
}

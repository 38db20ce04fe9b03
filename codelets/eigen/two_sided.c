/* With Q = I - V T V^H and Y = A V, Q^H A Q is A - V W^H - W V^H. These tasks find W = Y T + V M. */
#include "codelets/blas/operands.h"
#include "codelets/elements/assign.h"

#include "runtime/books.h"

#include <stdlib.h>

/* Its job has M, T and the terms. */
static void weights_body(job *j)
{
    const operand M = j->operands[0], T = j->operands[1], between = job_scratch_tile(j, M.type, M.rows, M.cols);
    if (!between.data)
        return;
    for (int i = 2; i < j->operand_count; i++)
        multiply(j, 1, j->operands[i], T, i > 2, between);
    multiply(j, -0.5, mirrored_operand(HERMITIAN, T), between, 0, M);
}

void task_weigh_reflectors(call *c, const view terms[], int count, view T, view M)
{
    static const codelet named = {.name = "weigh", .cpu = weights_body, .gpu = GPU_BODY(weights_body), .rank = 2};
    task_operand *strip = call_allocate(c, count, sizeof *strip);
    if (!strip)
        return;
    for (int i = 0; i < count; i++)
        strip[i] = (task_operand){terms[i], READS};
    task_submit(c, &(task){&named,
                           {{M, OVERWRITES}, {T, READS}},
                           .work = work_on(GEMM, M.type, M.rows, M.cols, (count + 1) * M.rows),
                           .stays_with_output = true,
                           .strip = strip,
                           .strip_length = count});
    free(strip);
}

static void pair_body(job *j)
{
    const operand P = j->operands[0], Y = j->operands[1];
    const operand V = slice(false, P, 0, Y.cols), W = slice(false, P, Y.cols, Y.cols);
    multiply(j, 1, Y, j->operands[2], 0, W);
    multiply(j, 1, V, j->operands[3], 1, W);
    copy_operand(j, V, slice(false, P, 2 * Y.cols, Y.cols));
}

void task_pair_reflectors(call *c, view Y, view T, view M, view P)
{
    static const codelet named = {.name = "pair", .cpu = pair_body, .gpu = GPU_BODY(pair_body), .rank = 2};
    task_submit(c, &(task){&named,
                           {{P, UPDATES}, {Y, READS}, {T, READS}, {M, READS}},
                           .work = work_on(GEMM, Y.type, Y.rows, Y.cols, 2 * Y.cols),
                           .stays_with_output = true});
}

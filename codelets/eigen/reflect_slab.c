#include "codelets/blas/operands.h"

/* Of a slab's columns, as many are taken at once as keep the products at their full rate. */
enum { MOST_COLUMNS = 8192 };

static void body(job *j)
{
    const operand Z = j->operands[0], V = j->operands[1], T = j->operands[2];
    const int at_once = (int)divide_up(Z.cols, divide_up(Z.cols, MOST_COLUMNS));
    const operand room = job_scratch_tile(j, Z.type, V.cols, 2 * at_once);
    for (int col = 0; room.data && col < Z.cols; col += at_once) {
        const operand C = slice(false, Z, col, (int)min64(at_once, Z.cols - col));
        const operand projected = slice(false, room, 0, C.cols), weighed = slice(false, room, at_once, C.cols);
        multiply(j, 1, mirrored_operand(HERMITIAN, V), C, 0, projected);
        multiply(j, 1, T, projected, 0, weighed);
        multiply(j, -1, V, weighed, 1, C);
    }
}

void task_reflect_slab(call *c, view V, view T, view Z)
{
    static const codelet named = {.name = "reflect_slab", .cpu = body, .gpu = GPU_BODY(body)};
    const double scratch = 2 * view_bytes(part(Z, 0, 0, V.cols, min64(Z.cols, MOST_COLUMNS)));
    task_submit(c, &(task){&named,
                           {{Z, UPDATES}, {V, READS}, {T, READS}},
                           .work = work_on(GEMM, Z.type, Z.rows, Z.cols, 2 * V.cols),
                           .stays_with_output = true,
                           .scratch = {scratch, scratch}});
}

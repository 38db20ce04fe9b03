#include "codelets/eigen/sweeps.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void body(job *j)
{
    sweep_product p = *(const sweep_product *)j->arguments;
    p.slab = j->operands[0];
    p.reflectors = j->operands[1];
    CPU_OR_GPU(j, apply_sweeps_on_core(j, &p), launch_sweep_product(j, &p));
}

void task_apply_sweeps(call *c, sweep_batch batch, bool adjoint_of_q, view reflectors, view slab)
{
    static const codelet named = {.name = "apply_sweeps", .cpu = body, .gpu = GPU_BODY(body)};
    const sweep_product p = {.batch = batch, .adjoint = adjoint_of_q};
    const int64_t rows = (int64_t)blocks_before(batch, batch.end) * BAND;
    task_submit(c, &(task){&named,
                           {{slab, UPDATES}, {reflectors, READS}},
                           &p,
                           sizeof p,
                           work_on(GEMM, slab.type, rows, slab.cols, 2 * (int64_t)BAND),
                           .stays_with_output = true,
                           .scratch = {(double)scratch_on_core(slab.type, slab.cols),
                                       (double)bytes_of_packets(batch, slab.type)}});
}

#include "codelets/eigen/sweeps.h"

#include "codelets/blas/operands.h"
#include "codelets/elements/assign.h"

#include <lapacke.h>
#include <string.h>

/* On a core, so many reflectors of a block are applied at once. More would make the products faster, but longer. */
enum { AT_ONCE = 16, SPAN = BAND + AT_ONCE };

/* I - Y V^H */
typedef struct {
    operand V, adjoint_of_V, T, Y, tau, W;
} block_reflector;

static char *address_in(operand A, int64_t offset)
{
    return (char *)A.data + offset * type_size(A.type);
}

static void prepare(job *j, const sweep_product *p, const block_reflector *h, int block, int first)
{
    const size_t size = (size_t)type_size(h->V.type);
    const scalar one = scalar_of(h->V.type, 1);
    for (int col = 0; col < AT_ONCE; col++) {
        const char *stored = address_in(p->reflectors, reflector_at(&p->reflectors, block, first + col));
        char *top = address_in(h->V, (int64_t)col * (SPAN + 1));
        memcpy(address_in(h->tau, col), stored, size);
        memcpy(top, stored, BAND * size);
        memcpy(top, &one, size);
    }
#define CALL(routine) \
    routine(LAPACK_COL_MAJOR, 'F', 'C', SPAN, AT_ONCE, h->V.data, SPAN, h->tau.data, h->T.data, AT_ONCE)
    BY_TYPE(h->V.type, CALL(LAPACKE_slarft_work), CALL(LAPACKE_dlarft_work), CALL(LAPACKE_clarft_work),
            CALL(LAPACKE_zlarft_work));
#undef CALL
    multiply(j, 1, h->V, p->adjoint ? mirrored_operand(HERMITIAN, h->T) : h->T, 0, h->Y);
    copy_operand(j, mirrored_operand(HERMITIAN, h->V), h->adjoint_of_V);
}

static void apply_block(job *j, const sweep_product *p, const block_reflector *h, int block, int top)
{
    for (int turn = 0; turn < BAND; turn += AT_ONCE) {
        const int first = p->adjoint ? turn : BAND - AT_ONCE - turn;
        const int rows = (int)min64(SPAN, p->slab.rows - top - first);
        const operand Z = slice(true, p->slab, top + first, rows);
        prepare(j, p, h, block, first);
        multiply(j, 1, slice(false, h->adjoint_of_V, 0, rows), Z, 0, h->W);
        multiply(j, -1, slice(true, h->Y, 0, rows), h->W, 1, Z);
    }
}

static void on_cpu(job *j, const sweep_product *p)
{
    const tg_type type = p->slab.type;
    const block_reflector h = {
        job_scratch_tile(j, type, SPAN, AT_ONCE),    job_scratch_tile(j, type, AT_ONCE, SPAN),
        job_scratch_tile(j, type, AT_ONCE, AT_ONCE), job_scratch_tile(j, type, SPAN, AT_ONCE),
        job_scratch_tile(j, type, AT_ONCE, 1),       job_scratch_tile(j, type, AT_ONCE, p->slab.cols)};
    if (!h.V.data || !h.adjoint_of_V.data || !h.T.data || !h.Y.data || !h.tau.data || !h.W.data)
        return;
    zero_operand(j, h.V);
    zero_operand(j, h.T);
    const sweep_batch b = p->batch;
    for (int turn = 0; turn < b.end - b.first; turn++) {
        const int group = p->adjoint ? b.first + turn : b.end - 1 - turn, steps = b.groups - group;
        for (int done = 0; done < steps; done++) {
            const int step = p->adjoint ? steps - 1 - done : done;
            apply_block(j, p, &h, block_of_step(b, group, step), (group + step) * BAND);
        }
    }
}

static void body(job *j)
{
    sweep_product p = *(const sweep_product *)j->arguments;
    p.slab = j->operands[0];
    p.reflectors = j->operands[1];
    CPU_OR_GPU(j, on_cpu(j, &p), launch_sweep_product(j, &p));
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
                           .scratch = {(double)((slab.cols + 4 * (int64_t)SPAN) * AT_ONCE * type_size(slab.type)),
                                       (double)bytes_of_packets(batch, slab.type)}});
}

#include "codelets/elements/regroup.h"

#include "runtime/codelet_hooks.h"
#include "runtime/task.h"

#include <string.h>

static bool moves_bytes(const regrouping_job *r)
{
    const look from = r->source.seen, to = r->target.seen;
    return r->source.type == r->target.type && !from.transposed && !to.transposed && from.conjugated == to.conjugated &&
           !from.unit;
}

static bool holds_run(const look *seen, int64_t i, int64_t j, int64_t length)
{
    return in_band(seen, i, j) && in_band(seen, i + length - 1, j);
}

static char *address(const operand *A, int64_t i, int64_t j)
{
    return (char *)A->data + (j * A->ld + i) * type_size(A->type);
}

static void regroup_column(const regrouping_job *r, int64_t packed_j)
{
    const spacing down = r->how.rows;
    const int64_t j = spaced_index(r->how.cols, packed_j);
    int64_t i = down.start, length = down.gap == 0 ? r->rows : down.block - down.phase;
    for (int64_t packed_i = 0; packed_i < r->rows; packed_i += length, i += length + down.gap, length = down.block) {
        length = min64(length, r->rows - packed_i);
        if (moves_bytes(r) && holds_run(&r->source.seen, i, j, length) && holds_run(&r->target.seen, i, j, length))
            memcpy(r->how.target_is_packed ? address(&r->target, packed_i, packed_j) : address(&r->target, i, j),
                   r->how.source_is_packed ? address(&r->source, packed_i, packed_j) : address(&r->source, i, j),
                   (size_t)(length * type_size(r->target.type)));
        else
            for (int64_t k = 0; k < length; k++)
                regroup_element(r, packed_i + k, packed_j, i + k, j);
    }
}

static void on_cpu(const regrouping_job *r)
{
    for (int64_t packed_j = 0; packed_j < r->cols; packed_j++)
        regroup_column(r, packed_j);
}

static void body(job *j)
{
    regrouping_job r = {*(const regrouping *)j->arguments, j->operands[0], j->operands[1], .one = {1, 0}};
    r.source.seen = r.how.source;
    r.target.seen = r.how.target;
    r.rows = (r.how.source_is_packed ? r.source : r.target).rows;
    r.cols = (r.how.source_is_packed ? r.source : r.target).cols;
    r.conjugates = r.source.seen.conjugated != r.target.seen.conjugated;
    r.source_format = (element_format)r.source.type;
    r.target_format = (element_format)r.target.type;
    if (r.source.type == r.target.type && !r.conjugates) {
        r.source_format = r.target_format = exact_format(r.source.type);
        r.one = exact_one(r.source.type);
    }
    CPU_OR_GPU(j, on_cpu(&r), launch_regrouping(&r, j->stream));
}

void task_regroup(call *c, regrouping how, view A, view B)
{
    static const codelet named = {.name = "regroup", .cpu = body, .gpu = GPU_BODY(body)};
    const view packed = how.source_is_packed ? A : B;
    const int64_t rows = spaced_index(how.rows, packed.rows - 1) + 1,
                  cols = spaced_index(how.cols, packed.cols - 1) + 1;
    const bool fills_target = how.target_is_packed && look_keeps_all(how.target, rows, cols);
    task_submit(c, &(task){.codelet = &named,
                           .operands = {{A, READS}, {B, fills_target ? OVERWRITES : UPDATES}},
                           .arguments = &how,
                           .arguments_size = sizeof how,
                           .work = work_on(ELEMENTWISE, B.type, packed.rows, packed.cols, 0)});
}

#include "codelets/sparse/on_cores.h"
#include "codelets/sparse/tasks.h"

#include <math.h>

typedef struct {
    sparse_block S;
    int64_t members;
} softmax;

ALWAYS_INLINE void normalize(element_format format, void *values, int64_t first, int64_t end)
{
    double largest = -HUGE_VAL, sum = 0;
    for (int64_t e = first; e < end; e++) {
        const double value = load_as(format, values, e).re;
        largest = value > largest ? value : largest;
    }
    for (int64_t e = first; e < end; e++) {
        const double power = exp(load_as(format, values, e).re - largest);
        store_as(format, values, e, make_number(power, 0));
        sum += power;
    }
    for (int64_t e = first; e < end; e++)
        store_as(format, values, e, make_number(load_as(format, values, e).re / sum, 0));
}

/* A split row is done whole, with its first piece. */
static void normalize_chunks(const void *arg, int first, int end)
{
    const softmax *s = arg;
    const dense_array *values = &s->S.values;
    for (int64_t index = 0; index < s->members; index++) {
        for (const chunk *c = s->S.chunks + first; c < s->S.chunks + end; c++) {
            for (int64_t row = c->row; c->entry == s->S.offsets[c->row] && row < end_row_of(*c); row++) {
                const int64_t start = index * values->stride;
                if (values->type == TG_FLOAT)
                    normalize(TG_FLOAT, values->data, start + s->S.offsets[row], start + s->S.offsets[row + 1]);
                else
                    normalize(TG_DOUBLE, values->data, start + s->S.offsets[row], start + s->S.offsets[row + 1]);
            }
        }
    }
}

static void body(job *j)
{
    const listed_block *listed = j->arguments;
    softmax s = {.members = listed->values.members};
    if (!stage_block(j, listed, type_in_job(j, listed->values.type), true, &s.S))
        return;
    CPU_OR_GPU(j, share_loop(j, normalize_chunks, &s, s.S.sizes.chunks, chunks_of_a_share(s.S.sizes, 8 * s.members)),
               launch_softmax(&s.S, s.members, j->stream));
    unstage(j, &listed->values, &s.S.values);
}

void task_softmax(call *c, sparse_rows S, int64_t block)
{
    static const codelet named = {
        .name = "softmax", .cpu = body, .gpu = GPU_BODY(body), .is_light = true, .shares_loops = true};
    const view_batch values = values_of_block(S, block);
    if (values.rows == 0)
        return;
    operand_list list = {0};
    const listed_block listed = list_block(c, &list, &S.form->blocks[block], NO_COLUMNS, values, UPDATES);
    task_submit_on_list(c,
                        (task){&named, .arguments = &listed, .arguments_size = sizeof listed,
                               .work = work_on(ELEMENTWISE, values.span.type, values.rows, values.count, 0)},
                        &list);
}

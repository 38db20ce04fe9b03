#include "codelets/sparse/moves.h"
#include "codelets/sparse/staging.h"
#include "runtime/codelet_hooks.h"
#include "runtime/crew.h"

enum { VALUES_OF_A_SHARE = 1 << 16 };

typedef struct {
    listed_batch sources, values, ordered;
    int64_t first_value, first_ordered; /* within their first tiles */
    bool gathers, conjugates;
} arguments;

static tiled_values tiles_of(const job *j, const listed_batch *A, int64_t first)
{
    tiled_values found = {.first = first, .stride = A->down};
    for (int k = 0; k < A->count; k++)
        found.tiles[k] = (char *)j->operands[A->first + k].data - (k == 0 ? first * type_size(A->type) : 0);
    return found;
}

static void reorder_entries(const void *arg, int first, int end)
{
    const reordering *r = arg;
    for (int64_t index = 0; index < r->members; index++)
        for (int64_t entry = first; entry < end; entry++)
            reorder_value(r, index, entry);
}

static void body(job *j)
{
    const arguments *a = j->arguments;
    const tg_type type = a->ordered.type;
    const reordering r = {.values = tiles_of(j, &a->values, a->first_value),
                          .ordered = tiles_of(j, &a->ordered, a->first_ordered),
                          .sources = a->sources.count > 0 ? j->operands[a->sources.first].data : NULL,
                          .entries = a->ordered.rows,
                          .members = a->ordered.members,
                          .format = a->conjugates ? (element_format)type : exact_format(type),
                          .one = a->conjugates ? make_number(1, 0) : exact_one(type),
                          .gathers = a->gathers,
                          .conjugates = a->conjugates};
    CPU_OR_GPU(j, share_loop(j, reorder_entries, &r, (int)r.entries, (int)divide_up(VALUES_OF_A_SHARE, r.members)),
               launch_reordering(&r, j->stream));
}

static void submit(call *c, const codelet *named, bool gathers, view sources, view_batch values, view_batch ordered)
{
    arguments a = {.first_value = values.span.row % VALUE_TILE,
                   .first_ordered = ordered.span.row % VALUE_TILE,
                   .gathers = gathers,
                   .conjugates = values.span.look.conjugated != ordered.span.look.conjugated};
    operand_list list = {0};
    a.ordered = list_batch(c, &list, ordered, gathers ? OVERWRITES : READS);
    a.values = list_batch(c, &list, values, gathers ? READS : UPDATES);
    a.sources = list_batch(c, &list, alone(sources), READS);
    task_submit_on_list(c,
                        (task){named, .arguments = &a, .arguments_size = sizeof a,
                               .work = work_on(ELEMENTWISE, ordered.span.type, ordered.rows, ordered.count, 0)},
                        &list);
}

void task_gather_values(call *c, view sources, view_batch values, view_batch ordered)
{
    static const codelet named = {
        .name = "gather", .cpu = body, .gpu = GPU_BODY(body), .is_light = true, .shares_loops = true};
    submit(c, &named, true, sources, values, ordered);
}

void task_scatter_values(call *c, view sources, view_batch ordered, view_batch values)
{
    static const codelet named = {
        .name = "scatter", .cpu = body, .gpu = GPU_BODY(body), .is_light = true, .shares_loops = true};
    submit(c, &named, false, sources, values, ordered);
}

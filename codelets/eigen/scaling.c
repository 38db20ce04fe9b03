#include "codelets/eigen/scaling.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

static void on_cpu(const rescaling *r)
{
    for (int col = 0; col < r->A.cols; col++)
        rescale_column(r, col, 0, 1);
}

void rescale(const job *j, rescaling r)
{
    r.info = j->info;
    CPU_OR_GPU(j, on_cpu(&r), launch_rescaling(&r, j->stream));
}

static void body(job *j)
{
    rescaling r = *(const rescaling *)j->arguments;
    r.A = j->operands[0];
    r.largest = j->operands[1].data;
    rescale(j, r);
}

static void submit(call *c, const codelet *named, rescaling how, int64_t order, view largest, view A)
{
    if (!is_empty(A))
        task_submit(c, &(task){named,
                               {{as_stored(A), UPDATES}, {largest, READS}},
                               &how,
                               sizeof how,
                               work_on(ELEMENTWISE, A.type, A.rows, A.cols, 0),
                               .first_column = order,
                               .stays_with_output = true});
}

void task_normalize(call *c, view largest, view A)
{
    static const codelet named = {.name = "normalize", .cpu = body, .gpu = GPU_BODY(body)};
    submit(c, &named, (rescaling){0}, 0, largest, A);
}

void task_restore_scale(call *c, result_kind kind, view largest, tg_type result_type, int64_t order, view A)
{
#define FAILING_AS(text)                                                                                        \
    {                                                                                                           \
        .name = "restore_scale", .cpu = body, .gpu = GPU_BODY(body), .failure = TG_NOT_FINITE, .reason = (text) \
    }
    static const codelet named[] = {[EIGENVALUES] = FAILING_AS(EIGENVALUES_OVERFLOW),
                                    [SINGULAR_VALUES] = FAILING_AS("the singular values overflow"),
                                    [OTHER_RESULT] = FAILING_AS("the result overflows")};
#undef FAILING_AS
    const rescaling how = {.limit = largest_of_type(result_type), .is_negated = kind == SINGULAR_VALUES};
    submit(c, &named[kind], how, order, largest, A);
}

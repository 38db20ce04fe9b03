#include "codelets/sparse/launches.h"
#include "codelets/sparse/staging.h"
#include "codelets/sparse/tasks.h"

#include <complex.h>

typedef struct {
    listed_block S;
    listed_batch A, B;
    int64_t first_col;
    number alpha, beta;
    bool adds;
} arguments;

static void body(job *j)
{
    const arguments *a = j->arguments;
    const tg_type of_factors = type_in_job(j, a->A.type);
    sampled_product p = {
        .depth = a->A.cols, .members = a->S.values.members, .alpha = a->alpha, .beta = a->beta, .adds = a->adds};
    if (!stage_block(j, &a->S, type_in_job(j, a->S.values.type), a->adds, &p.S) ||
        !stage(j, &a->A, BY_ROWS, of_factors, true, &p.A) || !stage(j, &a->B, BY_ROWS, of_factors, true, &p.B))
        return;
    p.B = starting_at_row(p.B, a->first_col);
    CPU_OR_GPU(j, sample_on_cores(j, &p), launch_sample(&p, j->stream));
    unstage(j, &a->S.values, &p.S.values);
}

void task_sample(call *c, tg_scalar alpha, view_batch A, view_batch B, tg_scalar beta, sparse_rows S, int64_t block)
{
    static const codelet named = {
        .name = "sddmm", .cpu = body, .gpu = GPU_BODY(body), .is_light = true, .shares_loops = true};
    row_block *b = &S.form->blocks[block];
    if (b->sizes.entries == 0)
        return;
    const view_batch values = values_of_block(S, block);
    arguments a = {.first_col = b->first_col,
                   .alpha = {creal(alpha), cimag(alpha)},
                   .beta = {creal(beta), cimag(beta)},
                   .adds = beta != 0};
    operand_list list = {0};
    a.S = list_block(c, &list, b, LONG_COLUMNS, values, mode_for_factor(beta));
    a.A = list_batch(c, &list, rows_of_each(A, b->first_row, b->sizes.rows), READS);
    a.B = list_batch(c, &list, rows_of_each(B, b->first_col, b->cols), READS);
    const tg_type of_sums = widened_type(A.span.type);
    task_submit_on_list(c,
                        (task){&named, .arguments = &a, .arguments_size = sizeof a,
                               .work = work_on(SPARSE_PRODUCT, of_sums, values.count * values.rows, A.cols, 0)},
                        &list);
}

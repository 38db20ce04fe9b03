/* The tasks that find the eigenvalues. They never touch a vector. */
#include "codelets/tridiagonal/merge.h"

#include "codelets/codelets.h"
#include "runtime/crew.h"
#include "runtime/task.h"

/* A division takes as long as so many steps of a product. */
enum { STEPS_FOR_A_TERM = 64, TERMS_OF_A_SHARE = 1 << 16 };

static const char NO_CONVERGENCE[] = "an eigenvalue of the tridiagonal matrix was not found";

typedef struct {
    level level;
    merge_phase phase;
    int first_row;
} arguments;

typedef struct {
    merge_job job;
    merge_phase phase;
    int first;
} shared_phase;

static void solve_leaves(const void *arg, int first, int end)
{
    for (int node = first; node < end; node++)
        solve_leaf(arg, node);
}

static void leaves_body(job *j)
{
    const merge_job m = {.level = *(const level *)j->arguments,
                         .result = table_in(j->operands[0], 0, 0),
                         .own = table_in(j->operands[1], 0, 0),
                         .T = table_in(j->operands[2], 0, 0),
                         .info = j->info};
    CPU_OR_GPU(j, share_loop(j, solve_leaves, &m, 1 << m.level.depth, 1), launch_leaves(&m, j->stream));
}

void task_solve_leaves(call *c, level leaves, view T, view vectors, view table_of_leaves)
{
    static const codelet named = {.name = "steqr",
                                  .cpu = leaves_body,
                                  .gpu = GPU_BODY(leaves_body),
                                  .failure = TG_NO_CONVERGENCE,
                                  .reason = NO_CONVERGENCE};
    task_submit(c, &(task){&named,
                           {{table_of_leaves, OVERWRITES}, {vectors, OVERWRITES}, {T, READS}},
                           &leaves,
                           sizeof leaves,
                           work_on(GEMM, TG_DOUBLE, T.rows, LARGEST_LEAF, 8 * (int64_t)LARGEST_LEAF),
                           .first_column = T.rows,
                           .stays_with_output = true});
}

static void take_steps(const void *arg, int first, int end)
{
    const shared_phase *p = arg;
    for (int index = first; index < end; index++)
        take_merge_step(&p->job, p->phase, p->first + index);
}

static int terms_for_a_row(level l, merge_phase phase)
{
    return is_done_by_rows(phase) ? 1 + (l.order >> l.depth) : 1;
}

static void phase_body(job *j)
{
    const arguments *a = j->arguments;
    const shared_phase p = {{a->level, table_in(j->operands[3], 0, 0), table_in(j->operands[2], 0, 0),
                             table_in(j->operands[1], 0, 0),
                             table_in(j->operands[0], a->first_row, (int)first_field_of(a->phase)), j->info},
                            a->phase,
                            a->first_row};
    const int count = a->phase == DEFLATING ? 1 << a->level.depth : j->operands[0].rows;
    CPU_OR_GPU(j, share_loop(j, take_steps, &p, count, 1 + TERMS_OF_A_SHARE / terms_for_a_row(a->level, a->phase)),
               launch_merge_phase(&p.job, a->phase, a->first_row, count, j->stream));
}

void task_merge(call *c, merge_phase phase, merge_tables tables, int64_t first_row, view result)
{
#define NAMED(text)                                                                                   \
    {                                                                                                 \
        .name = (text), .cpu = phase_body, .gpu = GPU_BODY(phase_body), .failure = TG_NO_CONVERGENCE, \
        .reason = NO_CONVERGENCE                                                                      \
    }
    static const codelet named[MERGE_PHASES] = {NAMED("rank_poles"), NAMED("sort_poles"), NAMED("deflate"),
                                                NAMED("find_roots"), NAMED("correct_z"),  NAMED("vector_norms")};
#undef NAMED
    const arguments a = {tables.level, phase, (int)first_row};
    task_submit(c, &(task){&named[phase],
                           {{result, OVERWRITES}, {tables.own, READS}, {tables.children, READS}, {tables.T, READS}},
                           &a,
                           sizeof a,
                           work_on(GEMM, TG_DOUBLE, result.rows, terms_for_a_row(a.level, phase), STEPS_FOR_A_TERM),
                           .first_column = tables.T.rows,
                           .stays_with_output = true});
}

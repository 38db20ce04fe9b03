/* The plans of calls that have several stages. */
#include "runtime/log.h"
#include "runtime/plan_problem.h"

#include <inttypes.h>
#include <math.h>

static int64_t tile_option_for_spectrum(const call *c, int64_t order)
{
    return tile_option(c) ? max64(tile_option(c), divide_up(2 * order, LONGEST_STRIP)) : 0;
}

static work work_of_spectrum(tg_type type, int64_t order, int64_t vectors)
{
    return work_on(GEMM, type, order, order, 2 * order / 3 + 3 * vectors);
}

spectrum_plan plan_spectrum(call *c, view A, int64_t vectors, bool may_be_one_task)
{
    problem p = problem_for(c, work_on(GEMM, A.type, A.rows, A.rows, 0));
    p.asked.tile = tile_option_for_spectrum(c, A.rows);
    const spectrum_plan planned = best_spectrum_plan(call_machine(c), &p, vectors, may_be_one_task);
    adopt_plan(c, work_of_spectrum(A.type, A.rows, vectors), planned.tile, planned.seconds);
    log_line(TG_LOG_DECISIONS, "%s: tile size %" PRId64 " by the %s, %s, predicted to take %.3g ms", c->routine,
             planned.tile,
             !p.asked.tile                  ? "model"
             : p.asked.tile == planned.tile ? "option"
                                            : "option, rounded",
             planned.is_one_task ? "in one task" : "in two stages", 1e3 * planned.seconds);
    return planned;
}

static void add_work(call *c, work w)
{
    const problem p = problem_for(c, w);
    workload_expect(c, w);
    c->seconds += call_time(call_machine(c), &p, (cutting){.tile = c->tile, .split = 1});
}

spectrum_plan plan_generalized_spectrum(call *c, view A, int64_t vectors, bool is_factored)
{
    const spectrum_plan planned = plan_spectrum(c, A, vectors, true);
    add_work(c, work_on(TRSM, A.type, A.rows, A.rows + vectors, 0));
    if (!is_factored)
        add_work(c, work_on(POTRF, A.type, A.rows, A.rows, 0));
    return planned;
}

static problem problem_of_stage(const call *c, work w)
{
    const problem of_call = problem_for(c, w);
    return (problem){w, .asked.tile = tile_option(c), .gpu_only = of_call.gpu_only, .resident = of_call.resident};
}

cutting cutting_for_stage(const call *c, work w)
{
    problem p = problem_of_stage(c, w);
    p.most_sums = w.k / max64(w.m, 1);
    return best_cutting(call_machine(c), &p);
}

spectrum_plan expect_spectrum(call *c, tg_type type, int64_t order, int64_t vectors, int64_t nb)
{
    problem p = problem_of_stage(c, work_on(GEMM, type, order, order, 0));
    p.asked.tile = tile_option_for_spectrum(c, order);
    p.current_tile = nb;
    p.is_one_tile = nb >= order;
    const spectrum_plan planned = best_spectrum_plan(call_machine(c), &p, vectors, true);
    workload_expect(c, work_of_spectrum(type, order, vectors));
    c->seconds += planned.seconds;
    return planned;
}

void expect_stage(call *c, work w, int64_t nb, int times)
{
    const problem p = problem_of_stage(c, w);
    for (int i = 0; i < times; i++)
        workload_expect(c, w);
    c->seconds += times * call_time(call_machine(c), &p, (cutting){.tile = nb, .split = 1});
}

/* A GPU takes its rows at once if they fit, so that X^T X is one tile and one all-reduce. */
cutting plan_schulz(call *c, work all, view X, int ranks_alone)
{
    machine m = *call_machine(c);
    const int64_t n = X.cols, rows = divide_up(X.rows, ranks_alone);
    problem p = problem_of_stage(c, work_on(GEMM, X.type, n, n, rows));
    p.work.arithmetic = all.arithmetic;
    p.most_sums = ranks_alone > 1 ? 1 : rows / n;
    p.largest_tile = max64(LARGEST_TILE, n <= LARGEST_TILE && !c->grid ? largest_common_tile(c) : 0);
    if (ranks_alone > 1)
        m.grid = describe_grid(1, 1, false);
    const int64_t longest = n <= LARGEST_TILE ? min64(UINT32_MAX / n, UNCUT - 1) : 0;
    if (ranks_alone > 1 && !p.asked.tile && has_gpu(c) &&
        fits_on_gpu(&m, 3 * (double)(max64(rows, n) * n) * sizeof(double)))
        p.asked.tile = min64(max64(X.rows, n), longest);
    const cutting cut = best_cutting(&m, &p);
    const double share_of_gram = (double)rows * ranks_alone / (double)max64(all.k, 1);
    plan_in_tiles(c, all, cut.tile, call_time(&m, &p, cut) / fmin(share_of_gram, 1));
    return cut;
}

bool suits_one_gpu_task(const call *c, double scratch_bytes)
{
    const view A = c->arguments[0].view;
    const int64_t side = max64(A.rows, A.cols);
    if (c->grid || !has_gpu(c) || side > largest_common_tile(c) || (tile_option(c) && tile_option(c) < side))
        return false;
    return problem_for(c, (work){0}).resident || fits_on_gpu(call_machine(c), 2 * view_bytes(A) + scratch_bytes);
}

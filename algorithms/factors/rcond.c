/* Hager's method from two starts at once. It takes a fixed number of steps, so nothing waits to see it converge. */
#include "algorithms/factors/factor.h"

static const probing_step steps[] = {START_PROBES, TAKE_SIGNS, TAKE_PEAKS, TAKE_SIGNS, TAKE_PEAKS};

typedef void solver(call *c, tiles packed, tg_op op, tiles X);

static view climb(call *c, solver *solve, tiles packed, view norm)
{
    const tg_type type = packed.whole.type;
    const int64_t n = packed.whole.cols;
    const view rcond = temporary(c, TG_DOUBLE, 1, 1, 1), probes = temporary(c, type, n, PROBES, max64(n, PROBES));
    const tiles X = cut(temporary(c, type, n, PROBES, packed.nb), packed.nb);
    task_laset(c, 1, 1, rcond);
    for (int i = 0; i < COUNT_OF(steps); i++) {
        task_probe(c, steps[i], norm, probes, rcond);
        copy_pieces(c, probes, X.whole);
        solve(c, packed, steps[i] == TAKE_SIGNS ? TG_ADJOINT : TG_PLAIN, X);
        copy_pieces(c, X.whole, probes);
    }
    task_probe(c, END_PROBES, norm, probes, rcond);
    return rcond;
}

view rcond_of_triangle(call *c, tiles R)
{
    return climb(c, BY_QR.solve_for_rcond, R, norm_by_columns(c, SUM, LARGEST, R.whole));
}

static view estimate(call *c, const tg_factor *F)
{
    const work each = work_on(TRSM, tg_type_of(F->packed), min64(F->rows, F->cols), PROBES, 0);
    const int64_t planned = plan_solves(c, each, false);
    for (int i = 2; i < 2 * COUNT_OF(steps); i++)
        workload_expect(c, each);
    c->seconds *= COUNT_OF(steps);
    const tiles packed = use_factor(c, F, planned);
    return climb(c, F->method->solve_for_rcond, packed, use_owned(c, F, NORM, READS));
}

tg_status tg_rcond(tg_context *ctx, const tg_factor *F, tg_matrix rcond)
{
    call *c = call_begin(ctx, __func__);
    if (require_factor(c, F) && require(c, 2, rcond, OUTPUT | FULL | FLOATING) && require_shape(c, 2, rcond, 1, 1)) {
        const view result = (F->method->rcond ? F->method->rcond : estimate)(c, F);
        copy_pieces(c, result, as_it_lies(c, view_of(rcond), OVERWRITES));
    }
    return call_end(c);
}

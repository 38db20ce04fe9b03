#include "algorithms/factors/factor.h"
#include "algorithms/inverses/inverses.h"
#include "runtime/matrix.h"

static view as_it_is(view A)
{
    return A;
}

static int64_t plan_factor(call *c, view A)
{
    return plan(c, work_on(GETRF, A.type, A.rows, A.cols, 0));
}

static void create(call *c, tg_factor *F, tg_matrix like, tiles A)
{
    create_to_lend(c, &F->owned[PIVOTS], like, TG_INT32, A.whole.rows, 1);
}

static void factor(call *c, const tg_factor *F, tiles A, view norm)
{
    const view pivots = use_owned(c, F, PIVOTS, OVERWRITES);
    one_norm(c, A, false, norm);
    getrf(c, A, pivots);
}

static view part_of(const tg_factor *F, tg_part which)
{
    if (which == TG_PART_PIVOTS)
        return view_of(F->owned[PIVOTS]);
    const view LU = view_of(F->packed);
    return which == TG_PART_L ? unit_lower(LU) : which == TG_PART_U ? upper(LU) : (view){0};
}

static void solve(call *c, const tg_factor *F, tg_op op, view B, view X)
{
    const tiles LU = use_factor(c, F, plan_solves(c, work_on(TRSM, B.type, B.rows, B.cols, 0), true));
    const view pivots = use_owned(c, F, PIVOTS, READS);
    getrs(c, op, LU, pivots, starting_as(c, B, X, LU.nb));
}

static void solve_without_pivots(call *c, tiles LU, tg_op op, tiles X)
{
    getrs(c, op, LU, (view){0}, X);
}

static void extend_determinant(call *c, const tg_factor *F, tiles LU, determinant product)
{
    const view pivots = use_owned(c, F, PIVOTS, READS);
    task_extend_determinant(c, OF_TRIANGLE, gathered_diagonal(c, LU.whole), product);
    if (!c->stopped)
        task_extend_determinant(c, OF_SWAPS, gathered(c, pivots), product);
}

static void invert(call *c, const tg_factor *F, view X)
{
    const tiles LU = use_factor(c, F, plan_inverse(c, GETRF, 2, X));
    const view pivots = use_owned(c, F, PIVOTS, READS);
    const tiles result = conform(c, X, OVERWRITES, LU.nb);
    copy_pieces(c, LU.whole, result.whole);
    getri(c, result, pivots);
}

const factoring BY_LU = {.name = "LU",
                         .needs = SQUARE | FULL,
                         .arranged = as_it_is,
                         .plan = plan_factor,
                         .create = create,
                         .factor = factor,
                         .part = part_of,
                         .solve = solve,
                         .solve_for_rcond = solve_without_pivots,
                         .extend_determinant = extend_determinant,
                         .invert = invert};

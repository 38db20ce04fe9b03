/* M = Q R, where M is A or, if that is wide, its adjoint. */
#include "algorithms/factors/factor.h"
#include "algorithms/inverses/inverses.h"
#include "algorithms/qr/qr.h"
#include "runtime/matrix.h"

static bool is_wide(const tg_factor *F)
{
    return F->rows < F->cols;
}

static void create(call *c, tg_factor *F, tg_matrix like, tiles M)
{
    if (create_to_lend(c, &F->owned[TAU], like, M.whole.type, M.whole.cols, 1))
        create_to_lend(c, &F->owned[PANEL_TRIANGLES], like, M.whole.type, panel_width(M), M.whole.cols);
}

/* A factor in one tile may be taken as part of a larger one, unless that has panels of another width. */
static tiles use_reflectors(call *c, const tg_factor *F, int64_t planned_tile)
{
    const tiles as_planned = cut(view_of(F->packed), planned_tile);
    return use_factor(c, F, panel_width(as_planned) == F->owned[PANEL_TRIANGLES].rows ? planned_tile : 0);
}

static view use_triangles(call *c, const tg_factor *F, tiles packed, access_mode mode)
{
    return conform(c, view_of(F->owned[PANEL_TRIANGLES]), mode, packed.nb).whole;
}

static void factor(call *c, const tg_factor *F, tiles M, view norm)
{
    const view tau = use_owned(c, F, TAU, OVERWRITES);
    geqrf(c, (qr_factors){M, tau, .T = use_triangles(c, F, M, OVERWRITES)});
    check_rank(c, M);
    one_norm(c, cut(r_in(M.whole), M.nb), false, norm);
}

static view part_of(const tg_factor *F, tg_part which)
{
    if (which == TG_PART_TAU)
        return view_of(F->owned[TAU]);
    const view packed = view_of(F->packed);
    return which == TG_PART_R ? r_in(packed) : which == TG_PART_REFLECTORS ? packed : (view){0};
}

static void solve_with_r(call *c, tiles packed, tg_op op, tiles X)
{
    const view R = r_in(packed.whole);
    trsm(c, 1, cut(op == TG_PLAIN ? R : adjoint(R), packed.nb), X);
}

static void extend_determinant(call *c, const tg_factor *F, tiles packed, determinant product)
{
    const view tau = use_owned(c, F, TAU, READS);
    task_extend_determinant(c, OF_TRIANGLE, gathered_diagonal(c, packed.whole), product);
    if (!c->stopped)
        task_extend_determinant(c, OF_REFLECTORS, gathered(c, tau), product);
}

static void solve(call *c, const tg_factor *F, tg_op op, view B, view X)
{
    const work reflections = work_on(ORMQR, B.type, F->packed.rows, B.cols, F->packed.cols);
    const tiles packed = use_reflectors(c, F, plan_reflections(c, reflections));
    const qr_factors factors = {packed, .T = use_triangles(c, F, packed, READS)};
    const bool conjugates = op == TG_TRANSPOSED;
    solve_by_qr(c, factors, (op != TG_PLAIN) != is_wide(F), conjugates ? conjugated(B) : B,
                conjugates ? conjugated(X) : X);
}

/* The pseudoinverse of M is R^-1 Q^H, so Q is made in its adjoint. */
static void invert(call *c, const tg_factor *F, view X)
{
    const tiles packed = use_reflectors(c, F, plan_qr(c, view_of(F->packed)));
    const view T = use_triangles(c, F, packed, READS);
    const tiles Q = conform(c, is_wide(F) ? X : adjoint(X), OVERWRITES, packed.nb);
    workload_expect(c, work_on(TRSM, X.type, Q.whole.cols, Q.whole.rows, 0));
    copy_pieces(c, packed.whole, Q.whole);
    orgqr(c, (qr_factors){Q, .T = T}, Q);
    solve_with_r(c, packed, TG_PLAIN, adjoint_tiles(Q));
}

const factoring BY_QR = {.name = "QR",
                         .needs = FULL,
                         .arranged = as_tall,
                         .plan = plan_qr,
                         .create = create,
                         .factor = factor,
                         .part = part_of,
                         .solve_for_rcond = solve_with_r,
                         .extend_determinant = extend_determinant,
                         .solve = solve,
                         .invert = invert};

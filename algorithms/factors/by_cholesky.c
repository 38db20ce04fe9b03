#include "algorithms/factors/factor.h"
#include "algorithms/inverses/inverses.h"

static int64_t plan_factor(call *c, view A)
{
    return plan(c, work_on(POTRF, A.type, A.rows, A.rows, 0));
}

static void factor(call *c, const tg_factor *F, tiles A, view norm)
{
    (void)F;
    /* The imaginary parts of the diagonal may hold anything, and must not count in the norm. */
    clear_imaginary_diagonal(c, A);
    one_norm(c, A, true, norm);
    potrf(c, A);
}

static view part_of(const tg_factor *F, tg_part which)
{
    const view L = view_of(F->packed);
    return which == TG_PART_L ? L : which == TG_PART_U ? adjoint(L) : (view){0};
}

static void solve_in_place(call *c, tiles L, tg_op op, tiles X)
{
    potrs(c, op == TG_TRANSPOSED ? cut(conjugated(L.whole), L.nb) : L, X);
}

static void solve(call *c, const tg_factor *F, tg_op op, view B, view X)
{
    const tiles L = use_factor(c, F, plan_solves(c, work_on(TRSM, B.type, B.rows, B.cols, 0), false));
    solve_in_place(c, L, op, starting_as(c, B, X, L.nb));
}

static void extend_determinant(call *c, const tg_factor *F, tiles L, determinant product)
{
    (void)F;
    const view diagonal = gathered_diagonal(c, L.whole);
    task_extend_determinant(c, OF_TRIANGLE, diagonal, product);
    task_extend_determinant(c, OF_TRIANGLE, conjugated(diagonal), product);
}

static void invert(call *c, const tg_factor *F, view X)
{
    const tiles L = use_factor(c, F, plan_inverse(c, POTRF, 2, X));
    const view square = conform(c, X, OVERWRITES, L.nb).whole;
    copy_pieces(c, L.whole, lower(square));
    potri(c, cut(lower(square), L.nb));
    copy_pieces(c, adjoint(lower(square)), upper(square));
}

const factoring BY_CHOLESKY = {.name = "Cholesky",
                               .needs = SQUARE | TRIANGLE,
                               .arranged = as_lower,
                               .plan = plan_factor,
                               .factor = factor,
                               .part = part_of,
                               .solve = solve,
                               .solve_for_rcond = solve_in_place,
                               .extend_determinant = extend_determinant,
                               .invert = invert};

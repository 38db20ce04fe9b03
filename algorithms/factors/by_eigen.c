/* A = Z diag(w) Z^H. The packed factor is Z, which has no columns where only the values were asked for. */
#include "algorithms/eigen/eigen.h"
#include "algorithms/factors/factor.h"
#include "runtime/matrix.h"

static tiles to_destroy(call *c, view A, bool in_place, int64_t nb)
{
    if (in_place)
        return conform_to_destroy(c, A, nb);
    const view copy = lower(temporary(c, A.type, A.rows, A.rows, nb));
    copy_pieces(c, as_it_lies(c, A, READS), copy);
    return cut(copy, nb);
}

static void factorize(call *c, tg_factor *F, unsigned flags, tg_matrix A)
{
    const view source = as_lower(view_of(A));
    const int64_t vectors = flags & TG_VALUES_ONLY ? 0 : A.rows;
    const spectrum_plan planned = plan_spectrum(c, source, vectors, true);
    F->tile = planned.tile;
    if (!create_to_lend(c, &F->owned[COPY], A, source.type, A.rows, vectors) ||
        !create_to_lend(c, &F->owned[VALUES], A, real_type(source.type), A.rows, 1))
        return;
    F->packed = F->owned[COPY];
    if (A.rows == 0)
        return;
    const tiles triangle = to_destroy(c, source, flags & TG_IN_PLACE, F->tile);
    const view Z = vectors > 0 ? conform(c, view_of(F->packed), OVERWRITES, F->tile).whole : (view){0};
    const eigenpairs wanted = {0, use_owned(c, F, VALUES, OVERWRITES), Z};
    syevd(c, planned, triangle, true, wanted);
}

static view part_of(const tg_factor *F, tg_part which)
{
    if (which == TG_PART_VALUES)
        return view_of(F->owned[VALUES]);
    return which == TG_PART_VECTORS && has_vectors(F) ? view_of(F->packed) : (view){0};
}

static view use_divisors(call *c, const tg_factor *F)
{
    const view values = use_values(c, F);
    task_check_nonzero(c, values);
    return values;
}

static void solve(call *c, const tg_factor *F, tg_op op, view B, view X)
{
    if (!require_kept_vectors(c, F) || is_empty(X))
        return;
    const tiles stored = use_factor(c, F, plan(c, work_on(GEMM, B.type, B.rows, B.cols, 2 * B.rows)));
    const tiles Z = cut(op == TG_TRANSPOSED ? conjugated(stored.whole) : stored.whole, stored.nb);
    solve_by_values(c, Z, use_divisors(c, F), Z, B, X);
}

static void invert(call *c, const tg_factor *F, view X)
{
    if (!require_kept_vectors(c, F) || is_empty(X))
        return;
    const tiles Z = use_factor(c, F, plan(c, work_on(GEMM, X.type, X.rows, X.rows, X.rows)));
    invert_by_values(c, Z, use_divisors(c, F), Z, X);
}

const factoring BY_EIGEN = {.name = "an eigendecomposition",
                            .needs = SQUARE | TRIANGLE,
                            .flags = TG_VALUES_ONLY,
                            .factorize = factorize,
                            .part = part_of,
                            .rcond = rcond_of_values,
                            .extend_determinant = extend_by_values,
                            .solve = solve,
                            .invert = invert};

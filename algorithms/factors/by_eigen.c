/* A = Z diag(w) Z^H. The packed factor is Z, which has no columns where only the values were asked for. */
#include "algorithms/eigen/eigen.h"
#include "algorithms/factors/factor.h"
#include "runtime/matrix.h"

#include <float.h>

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

static bool has_vectors(const tg_factor *F)
{
    return F->packed.cols == F->rows;
}

static view part_of(const tg_factor *F, tg_part which)
{
    if (which == TG_PART_VALUES)
        return view_of(F->owned[VALUES]);
    return which == TG_PART_VECTORS && has_vectors(F) ? view_of(F->packed) : (view){0};
}

/* As one tile, which has no storage once the call has stopped. */
static view use_values(call *c, const tg_factor *F)
{
    const view values = use_owned(c, F, VALUES, READS);
    return c->stopped ? (view){0} : gathered(c, values);
}

/* Y = diag(w)^-1 X */
static void divide_rows(call *c, const tg_factor *F, tiles X, tiles Y)
{
    const view values = use_values(c, F);
    task_check_nonzero(c, values);
    for (int64_t j = 0; j < X.nt; j++)
        for (int64_t i = 0; i < X.mt; i++)
            task_combine(c, (combination){.alpha = 1, .divides = true},
                         part(values, i * X.nb, 0, tile(X, i, j).rows, 1), tile(X, i, j), tile(Y, i, j));
}

static bool require_vectors(call *c, const tg_factor *F)
{
    return require_that(c, 1, F, has_vectors(F), "was made with TG_VALUES_ONLY, so it has no vectors");
}

static void solve(call *c, const tg_factor *F, tg_op op, view B, view X)
{
    if (!require_vectors(c, F) || is_empty(X))
        return;
    const tiles stored = use_factor(c, F, plan(c, work_on(GEMM, B.type, B.rows, B.cols, 2 * B.rows)));
    const tiles Z = cut(op == TG_TRANSPOSED ? conjugated(stored.whole) : stored.whole, stored.nb);
    const tiles Y = cut(temporary(c, B.type, B.rows, B.cols, Z.nb), Z.nb);
    gemm(c, 1, 1, adjoint_tiles(Z), conform(c, B, READS, Z.nb), 0, Y);
    divide_rows(c, F, Y, Y);
    gemm(c, 1, 1, Z, Y, 0, conform(c, X, OVERWRITES, Z.nb));
}

static void invert(call *c, const tg_factor *F, view X)
{
    if (!require_vectors(c, F) || is_empty(X))
        return;
    const tiles Z = use_factor(c, F, plan(c, work_on(GEMM, X.type, X.rows, X.rows, X.rows)));
    const tiles Y = adjoint_tiles(cut(temporary(c, X.type, X.rows, X.rows, Z.nb), Z.nb));
    divide_rows(c, F, adjoint_tiles(Z), Y);
    gemm(c, 1, 1, Z, Y, 0, conform(c, X, OVERWRITES, Z.nb));
}

static void extend_determinant(call *c, const tg_factor *F, tiles Z, determinant product)
{
    (void)Z;
    task_extend_determinant(c, OF_TRIANGLE, use_values(c, F), product);
}

/* The least magnitude over the largest, which starts above zero so that the zero matrix gives 0. */
static view rcond_of(call *c, const tg_factor *F)
{
    const combination quotient = {.alpha = 1, .divides = true};
    use_factor(c, F, 0);
    const view values = use_values(c, F), ratios = temporary(c, TG_DOUBLE, F->rows, 1, F->rows);
    const view largest = temporary(c, TG_DOUBLE, 1, 1, 1), condition = temporary(c, TG_DOUBLE, 1, 1, 1);
    const view rcond = temporary(c, TG_DOUBLE, 1, 1, 1);
    task_laset(c, DBL_TRUE_MIN, DBL_TRUE_MIN, largest);
    task_measure(c, LARGEST, values, largest);
    task_laset(c, 1, 1, ratios);
    task_combine(c, (combination){.alpha = 1}, largest, ratios, ratios);
    task_combine(c, quotient, values, ratios, ratios);
    task_laset(c, 1, 1, condition);
    task_measure(c, LARGEST, ratios, condition);
    task_laset(c, 1, 1, rcond);
    task_combine(c, quotient, condition, rcond, rcond);
    return rcond;
}

const factoring BY_EIGEN = {.name = "an eigendecomposition",
                            .needs = SQUARE | TRIANGLE,
                            .flags = TG_VALUES_ONLY,
                            .factorize = factorize,
                            .part = part_of,
                            .rcond = rcond_of,
                            .extend_determinant = extend_determinant,
                            .solve = solve,
                            .invert = invert};

/* A = U diag(s) VH. The packed factor is U, which has no columns where only the values were asked for. */
#include "algorithms/eigen/eigen.h"
#include "algorithms/factors/factor.h"
#include "algorithms/polar/svd.h"
#include "runtime/matrix.h"

#include <inttypes.h>
#include <math.h>

static int64_t value_count(const tg_factor *F)
{
    return min64(F->rows, F->cols);
}

static int64_t vectors_of_length(const tg_factor *F, unsigned flags, int64_t length)
{
    return flags & TG_VALUES_ONLY ? 0 : flags & TG_FULL_VECTORS ? length : value_count(F);
}

static void factorize(call *c, tg_factor *F, unsigned flags, tg_matrix A)
{
    const tg_type type = tg_type_of(A);
    tg_matrix *const owned = F->owned;
    if (!create_to_lend(c, &owned[COPY], A, type, A.rows, vectors_of_length(F, flags, A.rows)) ||
        !create_to_lend(c, &owned[RIGHT_VECTORS], A, type, vectors_of_length(F, flags, A.cols), A.cols) ||
        !create_to_lend(c, &owned[VALUES], A, real_type(type), value_count(F), 1))
        return;
    F->packed = owned[COPY];
    singular_parts wanted = {.s = view_of(owned[VALUES])};
    if (!(flags & TG_VALUES_ONLY)) {
        wanted.U = view_of(owned[COPY]);
        wanted.VH = view_of(owned[RIGHT_VECTORS]);
    }
    gesvd(c, view_of(A), flags & TG_IN_PLACE, wanted);
    F->tile = c->tile > 0 ? c->tile : LARGEST_TILE;
}

static view part_of(const tg_factor *F, tg_part which)
{
    if (which == TG_PART_VALUES)
        return view_of(F->owned[VALUES]);
    const bool is_kept = (which == TG_PART_U || which == TG_PART_VH) && has_vectors(F);
    return is_kept ? view_of(F->owned[which == TG_PART_U ? COPY : RIGHT_VECTORS]) : (view){0};
}

/* Leaves out what rounding makes of a zero. The usual max(m, n) epsilon would drop a tenth of the largest value from a
 * million rows of floats. */
static value_filter usual_filter(const tg_factor *F)
{
    const double growth = (double)value_count(F) + 4 * sqrt((double)max64(F->rows, F->cols));
    return (value_filter){value_count(F), .share_of_largest = growth * epsilon_of(tg_type_of(F->packed))};
}

typedef struct {
    view divisors, count;
} filtered_values;

static filtered_values filter_values(call *c, const tg_factor *F, value_filter filter)
{
    const view values = use_values(c, F), count = temporary(c, TG_DOUBLE, 1, 1, 1);
    const filtered_values kept = {temporary(c, TG_DOUBLE, value_count(F), 1, value_count(F)), count};
    task_laset(c, 0, 0, count);
    task_filter_values(c, filter, values, kept.divisors, count);
    return kept;
}

/* The thin ones of op(A). */
typedef struct {
    tiles U, V;
} singular_vectors;

static singular_vectors use_vectors(call *c, const tg_factor *F, tg_op op, work w)
{
    const tiles stored = use_factor(c, F, plan(c, w));
    const view U = part(stored.whole, 0, 0, F->rows, value_count(F));
    const view VH = conform(c, view_of(F->owned[RIGHT_VECTORS]), READS, stored.nb).whole;
    const view V = adjoint(part(VH, 0, 0, value_count(F), F->cols));
    const view left = op == TG_PLAIN ? U : op == TG_ADJOINT ? V : conjugated(V);
    const view right = op == TG_PLAIN ? V : op == TG_ADJOINT ? U : conjugated(U);
    return (singular_vectors){cut(left, stored.nb), cut(right, stored.nb)};
}

/* Returns whether X, which has elements, is more than zeros. */
static bool needs_products(call *c, const tg_factor *F, view X)
{
    if (require_kept_vectors(c, F) && value_count(F) == 0)
        scale_output(c, 0, X, false);
    return !c->stopped && value_count(F) > 0 && !is_empty(X);
}

static void solve_filtered(call *c, const tg_factor *F, tg_op op, value_filter filter, view B, view X)
{
    if (!needs_products(c, F, X))
        return;
    const singular_vectors of = use_vectors(c, F, op, work_on(GEMM, B.type, B.rows + X.rows, B.cols, value_count(F)));
    solve_by_values(c, of.U, filter_values(c, F, filter).divisors, of.V, B, X);
}

static void solve(call *c, const tg_factor *F, tg_op op, view B, view X)
{
    solve_filtered(c, F, op, usual_filter(F), B, X);
}

static void invert(call *c, const tg_factor *F, view X)
{
    if (!needs_products(c, F, X))
        return;
    const singular_vectors of = use_vectors(c, F, TG_PLAIN, work_on(GEMM, X.type, X.rows, X.cols, value_count(F)));
    invert_by_values(c, of.U, filter_values(c, F, usual_filter(F)).divisors, of.V, X);
}

const factoring BY_SVD = {.name = "an SVD",
                          .needs = FULL,
                          .flags = TG_VALUES_ONLY | TG_FULL_VECTORS,
                          .factorize = factorize,
                          .part = part_of,
                          .rcond = rcond_of_values,
                          .extend_determinant = extend_by_values,
                          .solve = solve,
                          .invert = invert};

static bool require_svd(call *c, const tg_factor *F)
{
    return require_factor(c, F) &&
           require_that(c, 1, F, F->method == &BY_SVD, "is %s, but must be made by TG_SVD", F->method->name);
}

tg_status tg_solve_truncated(tg_context *ctx, const tg_factor *F, tg_op op, int64_t count, tg_matrix B, tg_matrix X)
{
    call *c = call_begin(ctx, __func__);
    call_note(c, "count", (double)count);
    if (require_svd(c, F) &&
        require_that(c, 3, count, count >= 0 && count <= value_count(F),
                     "is %" PRId64 ", but must be from 0 to %" PRId64, count, value_count(F)) &&
        require_system(c, F, op, 4, B, X))
        solve_filtered(c, F, op, (value_filter){.count = count}, view_of(B), view_of(X));
    return call_end(c);
}

tg_status tg_solve_tikhonov(tg_context *ctx, const tg_factor *F, tg_op op, double lambda, tg_matrix B, tg_matrix X)
{
    call *c = call_begin(ctx, __func__);
    call_note(c, "lambda", lambda);
    if (require_svd(c, F) &&
        require_that(c, 3, lambda, isfinite(lambda) && lambda >= 0, "is %g, but must be finite and 0 or more",
                     lambda) &&
        require_system(c, F, op, 4, B, X))
        solve_filtered(c, F, op, lambda > 0 ? (value_filter){value_count(F), .lambda = lambda} : usual_filter(F),
                       view_of(B), view_of(X));
    return call_end(c);
}

tg_status tg_rank(tg_context *ctx, const tg_factor *F, double threshold, tg_matrix rank)
{
    call *c = call_begin(ctx, __func__);
    call_note(c, "threshold", threshold);
    if (require_svd(c, F) && require_that(c, 2, threshold, !isnan(threshold), "is NaN") &&
        require(c, 3, rank, OUTPUT | FULL | EVERY_TYPE) && require_shape(c, 3, rank, 1, 1)) {
        const value_filter filter =
            threshold < 0 ? usual_filter(F) : (value_filter){value_count(F), .threshold = threshold};
        use_factor(c, F, 0);
        const view count = filter_values(c, F, filter).count;
        copy_pieces(c, count, as_it_lies(c, view_of(rank), OVERWRITES));
    }
    return call_end(c);
}

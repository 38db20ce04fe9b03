/* With M = X H and H = V diag(s) V^H, M = (X V) diag(s) V^H. A wide matrix is the adjoint of a tall one. */
#include "algorithms/polar/core.h"
#include "algorithms/polar/svd.h"
#include "algorithms/qr/panels.h"

#include <inttypes.h>
#include <math.h>

enum { SQUARES_FOR_EIGENVECTORS = 3 };

/* Of the tall matrix, A = U diag(s) V^H. All but s may be without storage. */
typedef struct {
    tiles U, V;
    view s, residual;
} svd_outputs;

/* Where the eigensolver wants other tiles than the core's, H lies where its vectors will. */
static view room_for_vectors(call *c, const polar_core *p, spectrum_plan planned, view V)
{
    const int64_t n = p->M.whole.rows;
    if (V.storage)
        return V;
    return min64(planned.tile, n) == p->top.nb ? p->top.whole : temporary(c, p->M.whole.type, n, n, planned.tile);
}

/* Those of -H ascend in the order that is wanted. */
static view negated_values(call *c, const polar_core *p, spectrum_plan planned, view V, bool with_vectors)
{
    const int64_t n = p->M.whole.rows;
    const view w = temporary(c, TG_DOUBLE, n, 1, n);
    gemm_lower(c, 1, -1, adjoint_tiles(p->X), p->M, 0, p->top);
    tiles H = cut(lower(p->top.whole), p->top.nb);
    clear_imaginary_diagonal(c, H);
    if (min64(planned.tile, n) != H.nb) {
        H = cut(lower(V.look.transposed ? adjoint(V) : V), planned.tile);
        copy_pieces(c, p->top.whole, H.whole);
    }
    syevd(c, planned, H, false, (eigenpairs){0, w, with_vectors ? V : (view){0}});
    return w;
}

/* `given` is the scaled matrix, and is destroyed. What was reduced in its place serves as workspace. */
static view residual_of(call *c, const polar_core *p, tiles given, view negated, svd_outputs out)
{
    const int64_t n = negated.rows;
    const tiles B = cut(part(p->reduction.packed.whole, 0, 0, n, n), given.nb);
    const view VH = adjoint(out.V.whole);
    for (piece q = {0}; next_piece(c, &q, VH, B.whole);)
        task_combine(c, (combination){.alpha = 1}, part(negated, q.row, 0, q.rows, 1), piece_of(VH, q),
                     piece_of(B.whole, q));
    gemm(c, 1, 1, cut(part(out.U.whole, 0, 0, given.whole.rows, n), given.nb), B, 1, given);
    const view length = norm_by_columns(c, EUCLIDEAN, EUCLIDEAN, given.whole);
    task_restore_scale(c, OTHER_RESULT, p->largest, out.residual.type, n, length);
    return length;
}

static void decompose(call *c, tiles A, tiles X, spectrum_plan of_h, svd_outputs out)
{
    const bool has_u = out.U.whole.storage != NULL;
    const magnitudes sizes = measure_input(c, A.whole, false);
    if (!isfinite(sizes.largest)) {
        fill_with_nan(c, (const view[]){out.s, out.U.whole, out.V.whole, out.residual}, 4);
        return;
    }
    const tiles given = out.residual.storage ? copy_of(c, A.whole, A.nb) : (tiles){0};
    const bool has_v = out.V.whole.storage != NULL;
    const polar_core p =
        reduce_to_core(c, A, sizes.largest_in_graph, X, !has_v + (has_u || has_v ? SQUARES_FOR_EIGENVECTORS : 0));
    orthogonalize(c, &p, triangle_of_core(c, &p), has_u);
    const view V = room_for_vectors(c, &p, of_h, out.V.whole);
    const view w = negated_values(c, &p, of_h, V, has_u || has_v);
    if (has_u) {
        copy_unless_same(c, V, p.top.whole);
        gemm(c, 1, 1, p.X, p.top, 0, p.M);
        expand_core(c, &p, p.M.whole, out.U);
    }
    if (out.residual.storage) {
        normalize(c, p.largest, given.whole);
        copy_pieces(c, residual_of(c, &p, given, w, out), out.residual);
    }
    task_restore_scale(c, SINGULAR_VALUES, p.largest, out.s.type, w.rows, w);
    copy_pieces(c, w, out.s);
}

/* A full factor of nothing is still a basis. */
static void decompose_nothing(call *c, singular_parts wanted)
{
    if (wanted.U.storage)
        set_identity(c, as_tiled(c, wanted.U, OVERWRITES));
    if (wanted.VH.storage)
        set_identity(c, as_tiled(c, wanted.VH, OVERWRITES));
    if (wanted.residual.storage)
        scale_output(c, 0, wanted.residual, false);
}

void gesvd(call *c, view A, bool may_destroy, singular_parts wanted)
{
    if (is_empty(A)) {
        decompose_nothing(c, wanted);
        return;
    }
    const bool is_wide = A.rows < A.cols;
    const view tall = as_tall(A);
    const view U = is_wide ? adjoint(wanted.VH) : wanted.U, V = is_wide ? wanted.U : adjoint(wanted.VH);
    const int64_t n = tall.cols, vectors = U.storage || V.storage ? n : 0;
    const polar_plan planned = plan_polar(c, tall, U.storage ? U.cols : 0);
    const spectrum_plan of_h = expect_spectrum(c, A.type, n, vectors, planned.core_tile);
    if (U.storage)
        expect_stage(c, work_on(GEMM, A.type, n, n, n), planned.core_tile, 1);

    tiles input = may_destroy ? conform_to_destroy(c, tall, planned.tile) : (tiles){0};
    svd_outputs out = {0};
    if (U.storage)
        out.U = conform(c, U, OVERWRITES, planned.tile);
    if (V.storage)
        out.V = conform(c, V, OVERWRITES, of_h.tile);
    out.s = as_tiled(c, wanted.s, OVERWRITES);
    if (wanted.residual.storage)
        out.residual = as_tiled(c, wanted.residual, OVERWRITES);
    if (!may_destroy)
        input = copy_of(c, as_it_lies(c, tall, READS), planned.tile);
    /* As it is stored, so that the rounding, and with it the vectors' signs, does not depend on which are wanted. */
    tiles X = square_in(c, planned, tall, U.storage ? out.U : out.V);
    X = cut(as_stored(X.whole), X.nb);
    decompose(c, input, X, of_h, out);
}

/* `count` is that of its vectors, and `length` that of each. */
static bool require_thin_or_full(call *c, int position, const char *name, tg_matrix F, tg_matrix A, bool is_left)
{
    const int64_t thin = min64(A.rows, A.cols), length = is_left ? A.rows : A.cols;
    const int64_t count = is_left ? F.cols : F.rows;
    return require_matrix(c, position, name, F, OUTPUT | FULL) &&
           (((is_left ? F.rows : F.cols) == length && (count == thin || count == length)) ||
            refuse(c, TG_INVALID_ARGUMENT, position, name,
                   "is %" PRId64 " x %" PRId64 ", but must be %" PRId64 " x %" PRId64 "%s", F.rows, F.cols,
                   is_left ? length : thin, is_left ? thin : length, thin < length ? ", or the larger square" : ""));
}

static bool require_residual(call *c, tg_matrix U, tg_matrix VH, tg_matrix residual)
{
    return require(c, 5, residual, OUTPUT | FULL | FLOATING) && require_shape(c, 5, residual, 1, 1) &&
           require_that(c, 5, residual, !is_none(U) && !is_none(VH), "needs both U and VH");
}

tg_status tg_gesvd(tg_context *ctx, tg_matrix A, tg_matrix s, tg_matrix U, tg_matrix VH, tg_matrix residual)
{
    call *c = call_begin(ctx, __func__);
    call_note(c, "outputs", is_none(U) + 2 * is_none(VH) + 4 * is_none(residual));
    if (require(c, 1, A, OUTPUT | FULL) && require_real_column(c, 2, "s", s, OUTPUT, tg_type_of(A)) &&
        require_shape(c, 2, s, min64(A.rows, A.cols), 1) &&
        (is_none(U) || require_thin_or_full(c, 3, "U", U, A, true)) &&
        (is_none(VH) || require_thin_or_full(c, 4, "VH", VH, A, false)) &&
        (is_none(residual) || require_residual(c, U, VH, residual)))
        gesvd(c, view_of(A), true,
              (singular_parts){view_of(s), optional_view(U), optional_view(VH), optional_view(residual)});
    return call_end(c);
}

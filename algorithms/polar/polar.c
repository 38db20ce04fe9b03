/* A = U H. A wide A is the adjoint of a tall one, whose U serves it too. */
#include "algorithms/factors/factor.h"
#include "algorithms/polar/core.h"

#include <inttypes.h>
#include <math.h>

enum { REPORT_ROWS = TG_POLAR_ITERATIONS + 1 };

/* U is tall. H and the report may be without storage. */
typedef struct {
    tiles U, H;
    view report;
} polar_outputs;

static view row_of(view report, int64_t which)
{
    return part(report, which, 0, 1, 1);
}

static void set_row(call *c, view report, int64_t which, double value)
{
    task_laset(c, value, value, row_of(report, which));
}

static void deliver_report(call *c, view report, view wanted)
{
    if (wanted.storage)
        copy_pieces(c, part(report, 0, 0, wanted.rows, 1), wanted);
}

/* For a wide A, the core's H is on the wrong side of U, so H = U H U^H. */
static void find_hermitian_factor(call *c, const polar_core *p, polar_outputs out)
{
    const view M = p->M.whole;
    gemm_lower(c, 1, 1, adjoint_tiles(p->X), p->M, 0, p->top);
    mirror_lower(c, p->top);
    expand_core(c, p, p->X.whole, out.U);
    if (out.H.whole.rows == M.rows) {
        copy_pieces(c, p->top.whole, out.H.whole);
    } else {
        const tiles UH = p->reduction.packed;
        gemm(c, 1, 1, out.U, copy_of(c, p->top.whole, UH.nb), 0, UH);
        gemm_lower(c, 1, 1, UH, adjoint_tiles(out.U), 0, out.H);
        mirror_lower(c, out.H);
    }
    for (piece q = {0}; next_piece(c, &q, out.H.whole, out.H.whole);)
        task_restore_scale(c, OTHER_RESULT, p->largest, M.type, M.rows, piece_of(out.H.whole, q));
}

static void decompose(call *c, double perturbation, tiles A, bool is_triangular, tiles X, polar_outputs out)
{
    const magnitudes sizes = measure_input(c, A.whole, out.report.rows > TG_POLAR_NORM);
    if (!isfinite(sizes.largest)) {
        fill_with_nan(c, (const view[]){out.U.whole, out.H.whole, out.report}, 3);
        return;
    }
    const double largest = fmax(sizes.largest, perturbation);
    task_laset(c, largest, largest, sizes.largest_in_graph);
    polar_core p = reduce_to_core(c, A, sizes.largest_in_graph, X, out.H.whole.rows > A.whole.cols);
    p.is_triangular |= is_triangular;

    const view report = temporary(c, TG_DOUBLE, REPORT_ROWS, 1, REPORT_ROWS);
    const bool needs_rcond = out.report.rows > TG_POLAR_RCOND;
    tiles R = needs_rcond || perturbation == 0 ? triangle_of_core(c, &p) : (tiles){0};
    if (needs_rcond)
        task_copy(c, rcond_of_triangle(c, R), row_of(report, TG_POLAR_RCOND));
    if (perturbation > 0) {
        shift_diagonal(c, ldexp(perturbation, -ilogb(largest)), p.M.whole);
        R = triangle_of_core(c, &p);
    }
    set_row(c, report, TG_POLAR_ITERATIONS, orthogonalize(c, &p, R, true));
    set_row(c, report, TG_POLAR_NORM, sizes.norm);
    deliver_report(c, report, out.report);
    if (out.H.whole.storage)
        find_hermitian_factor(c, &p, out);
    else
        expand_core(c, &p, p.X.whole, out.U);
}

/* As for tg_rcond, nothing is perfectly conditioned. */
static void decompose_nothing(call *c, view H, view wanted_report)
{
    const view report = temporary(c, TG_DOUBLE, REPORT_ROWS, 1, REPORT_ROWS);
    if (H.storage)
        scale_output(c, 0, H, false);
    set_row(c, report, TG_POLAR_RCOND, 1);
    deliver_report(c, report, wanted_report.storage ? as_it_lies(c, wanted_report, OVERWRITES) : wanted_report);
}

static void conform_and_decompose(call *c, double perturbation, view A, view U, view H, view report)
{
    const view tall = as_tall(A);
    const polar_plan planned = plan_polar(c, tall, tall.cols);
    const int64_t nb = planned.tile;
    polar_outputs out = {.U = conform(c, as_tall(U), OVERWRITES, nb)};
    if (H.storage)
        out.H = conform(c, H, OVERWRITES, H.rows == tall.cols ? planned.core_tile : nb);
    if (report.storage)
        out.report = as_tiled(c, report, OVERWRITES);
    const tiles copy = copy_of(c, as_it_lies(c, tall, READS), nb);
    decompose(c, perturbation, copy, tall.look.lowest >= 0, square_in(c, planned, tall, out.U), out);
}

static bool is_in_place_of(view A, view U)
{
    A.look = (look){-OPEN_BAND, OPEN_BAND, 0, A.look.transposed, A.look.conjugated, false};
    return are_one_view(A, U);
}

static bool require_outputs(call *c, tg_matrix A, tg_matrix U, tg_matrix H, tg_matrix report)
{
    call_note(c, "outputs", is_none(H) + 2 * is_none(report));
    return require(c, 3, U, FULL | STORED_DIAGONAL) && require_shape(c, 3, U, A.rows, A.cols) &&
           (is_in_place_of(view_of(A), view_of(U)) || require_apart(c, 3, U, A)) &&
           (is_none(H) || (require(c, 4, H, OUTPUT | FULL) && require_shape(c, 4, H, A.cols, A.cols))) &&
           (is_none(report) || (require(c, 5, report, OUTPUT | FULL | ANY_TYPE) &&
                                require_that(c, 5, report, report.cols == 1 && report.rows <= REPORT_ROWS,
                                             "is %" PRId64 " x %" PRId64 ", but must be a column of at most %d",
                                             report.rows, report.cols, REPORT_ROWS)));
}

tg_status tg_polar(tg_context *ctx, double perturbation, tg_matrix A, tg_matrix U, tg_matrix H, tg_matrix report)
{
    call *c = call_begin(ctx, __func__);
    call_note(c, "perturbation", perturbation);
    if (!require(c, 2, A, 0) || !require_outputs(c, A, U, H, report) ||
        !require_that(c, 1, perturbation, isfinite(perturbation), "is %g, but must be finite", perturbation))
        return call_end(c);
    if (A.rows == 0 || A.cols == 0)
        decompose_nothing(c, optional_view(H), optional_view(report));
    else
        conform_and_decompose(c, fmax(perturbation, 0), view_of(A), view_of(U), optional_view(H),
                              optional_view(report));
    return call_end(c);
}

/* A = Q R, right-looking within a span of columns, and left-looking from one span to the next. */
#include "algorithms/qr/panels.h"
#include "algorithms/solvers/solvers.h"

void copy_tau(call *c, view T, view tau)
{
    const view column = temporary_beside(c, T, T.type, T.rows, 1);
    task_copy(c, diagonal_of(T), column);
    copy_pieces(c, column, tau);
}

static void take_step(call *c, reflection r, qr_factors F, int64_t k)
{
    const tiles A = r.C = within_reach(F, k, F.packed);
    const view V = panel_at(A, k);
    const int64_t first = offset_of(A, V), end = first + V.cols;
    const bool is_new = is_within(r.columns, first / A.nb);
    schedule(c, k, k);
    if (is_new)
        r.triangles[k] =
            factor_panel(c, V, F.subdiagonals ? F.subdiagonals - first : V.rows, end < A.whole.cols || F.T.storage);
    const view T = r.triangles[k];
    reflect_looking_ahead(c, r, V, adjoint(upper(T)), k);
    if (is_new && F.tau.storage)
        copy_tau(c, T, part(F.tau, first, 0, V.cols, 1));
    if (is_new && F.T.storage)
        task_copy(c, T, part(F.T, 0, first, V.cols, V.cols));
}

void geqrf(call *c, qr_factors F)
{
    const storage *earlier = c->temporaries;
    reflection r = begin_reflection(c, F.packed, F.packed);
    for (r.columns = (span){0}; next_span(c, &r.columns, F.packed);)
        for (int64_t k = 0; k < panels_before(F.packed, r.columns.end) && !c->stopped; k++)
            take_step(c, r, F, k);
    end_reflection(r);
    check_last_row(c, F.packed.whole);
    drop_temporaries_after(c, earlier);
}

int64_t plan_qr(call *c, view A)
{
    return plan_reflections(c, work_on(GEQRF, A.type, A.rows, A.cols, 0));
}

tg_status tg_geqrf(tg_context *ctx, tg_matrix A, tg_matrix tau)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, OUTPUT | FULL) && require(c, 2, tau, OUTPUT | FULL) &&
        require_shape(c, 2, tau, min64(A.rows, A.cols), 1)) {
        const tiles packed = conform(c, view_of(A), UPDATES, plan_qr(c, view_of(A)));
        geqrf(c, (qr_factors){packed, .tau = as_it_lies(c, view_of(tau), OVERWRITES)});
    }
    return call_end(c);
}

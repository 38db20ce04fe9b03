/* From the last panel to the first, so that each meets only the columns from its own on. */
#include "algorithms/qr/panels.h"

#include <inttypes.h>

/* The reflectors in the columns before are still there. */
static void generate_columns(call *c, reflection r, qr_factors F, tiles Q, view identity)
{
    for (int64_t step = 0, count = panels_before(F.packed, r.columns.end); step < count && !c->stopped; step++) {
        const int64_t index = count - 1 - step;
        const qr_factors reached = {within_reach(F, index, F.packed), F.tau, .T = F.T};
        const view V = panel_at(reached.packed, index);
        const int64_t first = offset_of(reached.packed, V);
        r.C = within_reach(F, index, Q);
        schedule_in_bulk(c, step, step);
        const view T = triangle_for(c, r, reached, index);
        reflect_from(c, r, V, T, first + V.cols);
        if (!is_within(r.columns, first / Q.nb))
            continue;
        expand_panel(c, all_rows(V), T, part(identity, 0, 0, V.cols, V.cols));
        laset(c, 0, 0, part(Q.whole, 0, first, first, V.cols));
    }
}

void orgqr(call *c, qr_factors F, tiles Q)
{
    const int64_t reflectors = min64(F.packed.whole.rows, F.packed.whole.cols), width = panel_width(F.packed);
    const storage *earlier = c->temporaries;
    reflection r = begin_reflection(c, F.packed, Q);
    const view identity = temporary(c, Q.whole.type, width, width, width);
    Q.whole.look.diagonal = 0;
    laset(c, 0, 1, identity);
    laset(c, 0, 1, part(Q.whole, 0, reflectors, Q.whole.rows, Q.whole.cols - reflectors));
    for (span s = {0}; next_span(c, &s, Q);) {
        r.columns = (span){Q.nt - s.end, Q.nt - s.first};
        generate_columns(c, r, F, Q, identity);
    }
    end_reflection(r);
    drop_temporaries_after(c, earlier);
}

static void conform_and_generate(call *c, view V, view tau, view Q)
{
    /* Without the zeros of the identity's columns. */
    const int64_t nb = plan_reflections(c, work_on(ORMQR, Q.type, Q.rows, Q.cols - V.cols * 2 / 5, V.cols));
    const tiles result = conform(c, Q, OVERWRITES, nb);
    const view packed = part(result.whole, 0, 0, V.rows, V.cols);
    copy_unless_same(c, as_it_lies(c, V, READS), packed);
    orgqr(c, (qr_factors){cut(packed, nb), .tau = as_it_lies(c, tau, READS)}, result);
}

tg_status tg_orgqr(tg_context *ctx, tg_matrix A, tg_matrix tau, tg_matrix Q)
{
    call *c = call_begin(ctx, __func__);
    if (require_reflectors(c, 1, A, tau) && require(c, 3, Q, FULL | STORED_DIAGONAL) &&
        require_that(c, 3, Q, Q.rows == A.rows && Q.cols >= tau.rows && Q.cols <= A.rows,
                     "is %" PRId64 " x %" PRId64 ", but must have %" PRId64 " rows, and from %" PRId64 " to %" PRId64
                     " columns",
                     Q.rows, Q.cols, A.rows, tau.rows, A.rows) &&
        require_apart(c, 3, Q, tau) && (start_together(view_of(A), view_of(Q)) || require_apart(c, 3, Q, A)))
        conform_and_generate(c, reflectors_in(A, tau), view_of(tau), view_of(Q));
    return call_end(c);
}

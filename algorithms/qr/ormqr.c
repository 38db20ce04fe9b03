#include "algorithms/qr/panels.h"

void ormqr(call *c, qr_factors F, bool adjoint_of_q, tiles C)
{
    const storage *earlier = c->temporaries;
    reflection r = begin_reflection(c, F.packed, C);
    const int64_t count = panel_count(F.packed);
    for (r.columns = (span){0}; next_span(c, &r.columns, C);) {
        for (int64_t step = 0; step < count && !c->stopped; step++) {
            const int64_t index = adjoint_of_q ? step : count - 1 - step;
            schedule_in_bulk(c, step, step);
            const view T = triangle_for(c, r, F, index);
            reflect_from(c, r, panel_at(F.packed, index), adjoint_of_q ? adjoint(T) : T, 0);
        }
    }
    end_reflection(r);
    drop_temporaries_after(c, earlier);
}

/* C Q is the adjoint of Q^H C^H, and Q^T C is the conjugate of Q^H conj(C). */
view taking_q_from_left(tg_side side, tg_op op, view C)
{
    C = side == TG_LEFT ? C : adjoint(C);
    return op == TG_TRANSPOSED ? conjugated(C) : C;
}

bool is_adjoint_from_left(tg_side side, tg_op op)
{
    return (op != TG_PLAIN) == (side == TG_LEFT);
}

static void conform_and_apply(call *c, bool adjoint_of_q, view V, view tau, view C)
{
    const int64_t nb = plan_reflections(c, work_on(ORMQR, C.type, C.rows, C.cols, V.cols));
    const tiles packed = conform(c, V, READS, nb), result = conform(c, C, UPDATES, nb);
    ormqr(c, (qr_factors){packed, .tau = as_it_lies(c, tau, READS)}, adjoint_of_q, result);
}

tg_status tg_ormqr(tg_context *ctx, tg_side side, tg_op op, tg_matrix A, tg_matrix tau, tg_matrix C)
{
    call *c = call_begin(ctx, __func__);
    if (require_choice(c, 1, side, TG_RIGHT, "tg_side") && require_choice(c, 2, op, TG_ADJOINT, "tg_op") &&
        require_reflectors(c, 3, A, tau) && require(c, 5, C, OUTPUT | FULL) &&
        require_shape(c, 5, C, side == TG_LEFT ? A.rows : C.rows, side == TG_LEFT ? C.cols : A.rows))
        conform_and_apply(c, is_adjoint_from_left(side, op), reflectors_in(A, tau), view_of(tau),
                          taking_q_from_left(side, op, view_of(C)));
    return call_end(c);
}

#include "algorithms/eigen/eigen.h"
#include "algorithms/solvers/solvers.h"

static tiles conform_b(call *c, view B, bool is_factored, int64_t nb)
{
    return conform(c, B, is_factored ? READS : UPDATES, nb);
}

static void factor(call *c, tiles B, bool is_factored)
{
    if (is_factored) {
        check_factor(c, B, true);
    } else {
        check_hermitian(c, B);
        potrf(c, B);
    }
}

static void conform_and_solve(call *c, tg_pencil pencil, bool is_factored, view A, view B, eigenpairs wanted)
{
    const spectrum_plan planned = plan_generalized_spectrum(c, A, wanted.Z.cols, is_factored);
    const tiles C = conform_to_destroy(c, A, planned.tile), L = conform_b(c, B, is_factored, planned.tile);
    const tiles Z = wanted.Z.storage ? conform(c, wanted.Z, OVERWRITES, planned.tile) : (tiles){0};
    wanted = (eigenpairs){wanted.first, as_it_lies(c, wanted.w, OVERWRITES), Z.whole};
    expect_eigenpairs(c, planned, C.whole, Z.whole);
    factor(c, L, is_factored);
    check_hermitian(c, C);
    sygst(c, pencil, C, L);
    syevd(c, planned, C, false, wanted);
    if (Z.whole.storage && pencil == TG_BAX)
        trmm(c, 1, L, Z);
    else if (Z.whole.storage)
        trsm(c, 1, adjoint_tiles(L), Z);
}

tg_status tg_sygvd(tg_context *ctx, tg_pencil pencil, unsigned flags, tg_matrix A, tg_matrix B, int64_t first,
                   tg_matrix w, tg_matrix Z)
{
    call *c = call_begin(ctx, __func__);
    call_note(c, "flags", flags);
    if (require_pencil(c, pencil) &&
        require_that(c, 2, flags, (flags & ~(unsigned)TG_FACTORED) == 0, "is %u, but must be 0 or TG_FACTORED",
                     flags) &&
        require(c, 3, A, OUTPUT | SQUARE | TRIANGLE) && require(c, 4, B, SQUARE | TRIANGLE | STORED_DIAGONAL) &&
        require_shape(c, 4, B, A.rows, A.rows) && require_apart(c, 3, A, B) &&
        require_eigenpairs(c, 5, A, first, w, Z)) {
        const view triangle = as_lower(view_of(B));
        const bool is_factored = flags & TG_FACTORED;
        if (w.rows > 0)
            conform_and_solve(c, pencil, is_factored, as_lower(view_of(A)), triangle,
                              (eigenpairs){first, view_of(w), optional_view(Z)});
        else if (A.rows > 0 && !is_factored)
            factor(c, conform_b(c, triangle, false, plan(c, work_on(POTRF, triangle.type, B.rows, B.rows, 0))), false);
    }
    return call_end(c);
}

/* Least squares, and solutions of least norm, from M = Q R. */
#include "algorithms/qr/panels.h"

view as_tall(view A)
{
    return A.rows < A.cols ? adjoint(A) : A;
}

static tiles triangle_in(tiles packed)
{
    return cut(r_in(packed.whole), packed.nb);
}

static view top_of(tiles packed, tiles C)
{
    return part(C.whole, 0, 0, packed.whole.cols, C.whole.cols);
}

typedef struct {
    view B, X;
    tiles C;         /* where the product with Q is made */
    view copied_out; /* X, if it is no part of C */
} right_sides;

static right_sides make_room(call *c, view B, view X, int64_t nb)
{
    if (B.rows <= X.rows || start_together(B, X))
        return (right_sides){B, X, .C = conform(c, B.rows <= X.rows ? X : B, OVERWRITES, nb)};
    const tiles C = cut(temporary_like(c, B, B.type, nb), nb);
    return (right_sides){B, X, C, as_it_lies(c, X, OVERWRITES)};
}

/* X = R^-1 Q^H B */
static void fit(call *c, qr_factors F, right_sides s)
{
    const view top = top_of(F.packed, s.C);
    copy_unless_same(c, as_it_lies(c, s.B, READS), s.C.whole);
    ormqr(c, F, true, s.C);
    trsm(c, 1, triangle_in(F.packed), cut(top, s.C.nb));
    if (s.copied_out.storage)
        copy_pieces(c, top, s.copied_out);
}

/* X = Q R^-H B */
static void find_shortest(call *c, qr_factors F, right_sides s)
{
    const view top = top_of(F.packed, s.C);
    copy_unless_same(c, as_it_lies(c, s.B, READS), top);
    laset(c, 0, 0, part(s.C.whole, top.rows, 0, s.X.rows - top.rows, s.X.cols));
    trsm(c, 1, adjoint_tiles(triangle_in(F.packed)), cut(top, s.C.nb));
    ormqr(c, F, false, s.C);
}

static void solve_for(call *c, qr_factors F, bool adjoint_of_m, right_sides s)
{
    workload_expect(c, work_on(TRSM, s.B.type, F.packed.whole.cols, s.B.cols, 0));
    (adjoint_of_m ? find_shortest : fit)(c, F, s);
}

void solve_by_qr(call *c, qr_factors F, bool adjoint_of_m, view B, view X)
{
    solve_for(c, F, adjoint_of_m, make_room(c, B, X, F.packed.nb));
}

bool require_solution_for(call *c, int position, tg_matrix X, tg_matrix B)
{
    return require_that(c, position, X,
                        start_together(view_of(B), view_of(X)) || !views_overlap(view_of(B), view_of(X)),
                        "overlaps B, which it may only where one is the top rows of the other");
}

static void factor_and_solve(call *c, view A, view B, view X)
{
    const bool is_wide = A.rows < A.cols;
    const view M = as_tall(A);
    const tiles packed = conform(c, M, UPDATES, plan_qr(c, M));
    const qr_factors F = {packed, .T = temporary(c, M.type, panel_width(packed), M.cols, packed.nb)};
    workload_expect(c, work_on(ORMQR, B.type, M.rows, B.cols, M.cols));
    const right_sides sides = make_room(c, B, X, packed.nb);
    geqrf(c, F);
    solve_for(c, F, is_wide, sides);
    check_rank(c, packed);
}

tg_status tg_gels(tg_context *ctx, tg_matrix A, tg_matrix B, tg_matrix X)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, OUTPUT | FULL) && require(c, 2, B, FULL) && require_shape(c, 2, B, A.rows, B.cols) &&
        require_apart(c, 1, A, B) && require(c, 3, X, FULL | STORED_DIAGONAL) &&
        require_shape(c, 3, X, A.cols, B.cols) && require_apart(c, 3, X, A) && require_solution_for(c, 3, X, B))
        factor_and_solve(c, view_of(A), view_of(B), view_of(X));
    return call_end(c);
}

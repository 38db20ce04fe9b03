#include "algorithms/eigen/stages.h"

/* On a grid, a tile may lie on several ranks or on all. */
static bool is_one_tile(const call *c, view Z)
{
    return !c->grid && rows_to_next_cut(Z, 0) == Z.rows && rows_to_next_cut(transposed(Z), 0) == Z.cols;
}

static view as_one_tile(call *c, view A, view output)
{
    return !output.storage || is_one_tile(c, output) ? output
                                                     : temporary_beside(c, A, output.type, output.rows, output.cols);
}

static void solve_in_one_task(call *c, view A, bool is_input, eigenpairs wanted)
{
    const view w = as_one_tile(c, A, wanted.w), Z = as_one_tile(c, A, wanted.Z);
    task_syevd(c, A, is_input, wanted.first, w, Z);
    if (w.storage != wanted.w.storage)
        copy_pieces(c, w, wanted.w);
    if (Z.storage != wanted.Z.storage)
        copy_pieces(c, Z, wanted.Z);
}

static void solve_in_stages(call *c, tiles A, bool is_input, eigenpairs wanted)
{
    const view largest = is_input ? check_hermitian(c, A) : largest_in(c, A.whole);
    normalize(c, largest, A.whole);
    const reduction Q = room_for_reduction(c, A, wanted.Z.storage);
    const spectrum s = stedc(c, sytrd(c, Q));
    deliver_values(c, largest, s.values, wanted);
    if (!wanted.Z.storage)
        return;
    const slabs X = tridiagonal_vectors(c, &s, wanted.first, wanted.Z);
    ormtr(c, Q, false, X);
    copy_from_slabs(c, X, wanted.Z);
    end_slabs(X);
}

void syevd(call *c, spectrum_plan planned, tiles A, bool is_input, eigenpairs wanted)
{
    if (c->stopped)
        return;
    if (planned.is_one_task)
        solve_in_one_task(c, A.whole, is_input, wanted);
    else
        solve_in_stages(c, A, is_input, wanted);
}

static void conform_and_solve(call *c, view A, int64_t first, view w, view Z)
{
    const spectrum_plan planned = plan_spectrum(c, A, Z.cols, true);
    const tiles triangle = conform_to_destroy(c, A, planned.tile);
    Z = Z.storage ? as_it_lies(c, Z, OVERWRITES) : Z;
    const eigenpairs wanted = {first, as_it_lies(c, w, OVERWRITES), Z};
    syevd(c, planned, triangle, true, wanted);
}

tg_status tg_syevd(tg_context *ctx, tg_matrix A, int64_t first, tg_matrix w, tg_matrix Z)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, OUTPUT | SQUARE | TRIANGLE) && require_eigenpairs(c, 2, A, first, w, Z) && w.rows > 0)
        conform_and_solve(c, as_lower(view_of(A)), first, view_of(w), optional_view(Z));
    return call_end(c);
}

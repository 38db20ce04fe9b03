#include "algorithms/eigen/stages.h"

/* The panels and triangles of the first stage, and the band in double precision. */
enum { COLUMNS_OF_THE_REDUCTION = 13 * BAND };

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

void expect_eigenpairs(call *c, spectrum_plan planned, view A, view Z)
{
    if (planned.is_one_task || c->stopped)
        return;
    const int64_t vectors = Z.storage ? Z.cols : 0;
    const sweep_storage sweeps = vectors ? storage_for_sweeps(c, A.type, A.rows) : (sweep_storage){0};
    const int64_t columns = COLUMNS_OF_THE_REDUCTION + (vectors ? columns_of_stacks(c, A, planned.tile) : 0);
    const double elements = (double)sweeps.rows * (double)sweeps.cols + (double)A.rows * (double)columns;
    const double bytes = elements * (double)type_size(A.type) + bytes_for_spectrum(c, A.type, A.rows, vectors);
    expect_workspace(c, bytes / grid_ranks(call_machine(c)));
}

void syevd(call *c, spectrum_plan planned, tiles A, bool is_input, eigenpairs wanted)
{
    if (!c->has_written)
        expect_eigenpairs(c, planned, A.whole, wanted.Z);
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

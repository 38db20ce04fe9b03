/* The two stages leave the first row and column of Q as the identity's. The rest is unitary, so its QR has LAPACK's
 * reflectors, and an R of signs, which pass into T. */
#include "algorithms/eigen/stages.h"
#include "algorithms/qr/qr.h"

static view past_first_row(view A, int64_t cols)
{
    return part(A, 1, 0, A.rows - 1, cols);
}

/* X has room for all of Q's columns but the first. */
static void write_out(call *c, reduction Q, slabs X, view rest)
{
    for (int64_t i = 0; i < X.count; i++)
        set_identity(c, part(slab(X, i), 1 + i * X.width, 0, slab(X, i).cols, slab(X, i).cols));
    ormtr(c, Q, false, X);
    for (int64_t i = 0; i < X.count; i++) {
        const view columns = past_first_row(slab(X, i), slab(X, i).cols);
        copy_pieces(c, columns, part(rest, 0, i * X.width, columns.rows, columns.cols));
    }
}

/* Rounding to bfloat16 makes the signs exact. */
static void pass_signs_on(call *c, view R, view subdiagonal)
{
    const int64_t count = R.rows;
    const view signs = temporary(c, TG_BFLOAT16, count + 1, 1, count + 1);
    laset(c, 1, 1, signs);
    copy_pieces(c, diagonal_of(R), past_first_row(signs, 1));
    for (int first = 0; first < 2; first++)
        task_combine(c, (combination){.alpha = 1}, part(signs, first, 0, count, 1), subdiagonal, subdiagonal);
}

static void reduce_in_place(call *c, tiles A, view d, view e, view tau)
{
    const view below = past_first_row(A.whole, e.rows);
    const reduction Q = room_for_reduction(c, A, e.rows > 0);
    const view rest = temporary(c, below.type, e.rows, e.rows, A.nb);
    const slabs X = begin_slabs(c, below.type, d.rows, e.rows, slab_width(c, A.whole));
    const view largest = check_hermitian(c, A);
    normalize(c, largest, A.whole);
    const view T = sytrd(c, Q), diagonal = part(T, 0, 0, d.rows, 1), subdiagonal = part(T, 0, 1, e.rows, 1);
    task_restore_scale(c, EIGENVALUES, largest, d.type, d.rows, T);
    if (e.rows > 0) {
        write_out(c, Q, X, rest);
        geqrf(c, (qr_factors){cut(rest, A.nb), .tau = tau});
        pass_signs_on(c, rest, subdiagonal);
        copy_pieces(c, lower(rest), lower(below));
        copy_pieces(c, subdiagonal, diagonal_of(below));
        copy_pieces(c, subdiagonal, e);
    }
    copy_pieces(c, diagonal, diagonal_of(A.whole));
    copy_pieces(c, diagonal, d);
    end_slabs(X);
}

static void conform_and_reduce(call *c, view A, view d, view e, view tau)
{
    const int64_t nb = plan_spectrum(c, A, 0, false).tile;
    expect_stage(c, work_on(GEMM, A.type, A.rows, e.rows, 2 * e.rows), nb, 1);
    expect_stage(c, work_on(GEQRF, A.type, e.rows, e.rows, 0), nb, 1);
    const tiles triangle = conform(c, A, UPDATES, nb);
    d = as_it_lies(c, d, OVERWRITES);
    e = as_it_lies(c, e, OVERWRITES);
    reduce_in_place(c, triangle, d, e, as_it_lies(c, tau, OVERWRITES));
}

tg_status tg_sytrd_in_place(tg_context *ctx, tg_matrix A, tg_matrix d, tg_matrix e, tg_matrix tau)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, OUTPUT | SQUARE) &&
        require_that(c, 1, A, is_triangle(view_of(A)) && look_is_lower(view_of(A).look),
                     "must be a tg_lower view, or the tg_adjoint of a tg_upper one") &&
        require_diagonals(c, A, d, e) && require(c, 4, tau, OUTPUT | FULL) && require_shape(c, 4, tau, e.rows, 1) &&
        A.rows > 0)
        conform_and_reduce(c, view_of(A), view_of(d), view_of(e), view_of(tau));
    return call_end(c);
}

/* Solves X A = I by substitution, right-looking, so that X A - I is as small as LAPACK's. A row of X takes the place of
 * A's once that has been used. */
#include "algorithms/inverses/inverses.h"

/* What is stored of a triangle. */
static view without_unit_diagonal(view A)
{
    if (A.look.unit && look_is_lower(A.look))
        A.look.highest = -1;
    else if (A.look.unit)
        A.look.lowest = 1;
    A.look.unit = false;
    return A;
}

static int64_t index_at(tiles A, int64_t step)
{
    return look_is_lower(A.whole.look) ? A.nt - 1 - step : step;
}

static void invert_tile(call *c, view A, view square)
{
    if (A.rows <= square.rows) {
        const view X = part(square, 0, 0, A.rows, A.rows);
        task_laset(c, 0, 1, X);
        task_trsm(c, TG_RIGHT, 1, A, X);
        task_copy(c, X, without_unit_diagonal(A));
    } else if (!c->stopped) {
        const tiles halves = halves_of(c, A);
        const int64_t first = index_at(halves, 0), second = index_at(halves, 1);
        invert_tile(c, tile(halves, first, first), square);
        task_trmm(c, TG_LEFT, -1, tile(halves, first, first), tile(halves, first, second));
        task_trsm(c, TG_RIGHT, 1, tile(halves, second, second), tile(halves, first, second));
        invert_tile(c, tile(halves, second, second), square);
    }
}

view gathered_diagonal(call *c, view A)
{
    const view diagonal = diagonal_of(A), column = temporary(c, A.type, diagonal.rows, 1, diagonal.rows);
    copy_pieces(c, diagonal, column);
    return diagonal.look.conjugated ? conjugated(column) : column;
}

/* The rows of those steps. They read only the rows of later steps, which are still A's. */
static void invert_rows(call *c, tiles A, span s)
{
    for (int64_t step = s.first; step < A.nt; step++) {
        const int64_t k = index_at(A, step), end = min64(step, s.end);
        const view diagonal = tile(A, k, k);
        schedule(c, step, step);
        for (int64_t past = s.first; past < end; past++)
            task_trsm(c, TG_RIGHT, 1, diagonal, tile(A, index_at(A, past), k));
        if (is_within(s, step))
            invert_tile(c, diagonal, square_for_leaves(c, diagonal));
        for (int64_t due = step + 1; due < A.nt; due++) {
            const int64_t j = index_at(A, due);
            schedule(c, step, due);
            for (int64_t past = s.first; past < end; past++)
                task_gemm(c, -1, tile(A, index_at(A, past), k), tile(A, k, j), 1, tile(A, index_at(A, past), j));
            if (is_within(s, step))
                task_trmm(c, TG_LEFT, -1, diagonal, tile(A, k, j));
        }
    }
}

void trtri(call *c, tiles A)
{
    if (!A.whole.look.unit)
        task_check_nonzero(c, gathered_diagonal(c, A.whole));
    for (span s = {0}; next_span_of_triangle(c, &s, adjoint_tiles(A), 1);)
        invert_rows(c, A, s);
}

int64_t plan_inverse(call *c, work_kind kind, int times, view A)
{
    const work factorization = work_on(kind, A.type, A.rows, A.cols, 0);
    const int64_t nb = plan(c, factorization);
    for (int i = 1; i < times; i++)
        workload_expect(c, factorization);
    c->seconds *= times;
    return nb;
}

static void conform_and_invert(call *c, view A)
{
    const view stored = without_unit_diagonal(A);
    if (is_empty(stored))
        return;
    const tiles triangle = conform(c, stored, UPDATES, plan_inverse(c, POTRF, 1, A));
    trtri(c, cut(seen_like(triangle.whole, A), triangle.nb));
}

tg_status tg_trtri(tg_context *ctx, tg_matrix A)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, SQUARE | TRIANGLE))
        conform_and_invert(c, view_of(A));
    return call_end(c);
}

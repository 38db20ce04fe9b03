/* Each step treats a row and a column of tiles from both sides, so the work is that of one triangular solve. */
#include "algorithms/eigen/eigen.h"

/* Through a full square, which is the step before's if that lies on the right rank. */
static void transform_diagonal_tile(call *c, bool inverts, view A, view L, view *square)
{
    if (c->stopped)
        return;
    if (!square->storage || !lie_together(*square, A))
        *square = temporary_beside(c, A, A.type, A.rows, A.rows);
    const view full = part(*square, 0, 0, A.rows, A.rows);
    task_copy(c, A, lower(full));
    task_copy(c, adjoint(A), upper(full));
    (inverts ? task_trsm : task_trmm)(c, TG_LEFT, 1, inverts ? L : adjoint(L), full);
    (inverts ? task_trsm : task_trmm)(c, TG_RIGHT, 1, inverts ? adjoint(L) : L, full);
    task_copy(c, full, A);
    if (is_complex(A.type))
        task_scale(c, 1, upper(A), true);
}

/* C += alpha (X Y^H + Y X^H) in column j of C's tiles, down to `end`. X and Y are columns k of tiles. */
static void update_column(call *c, double alpha, tiles X, tiles Y, int64_t k, tiles C, int64_t j, int64_t end)
{
    task_rank_update(c, HERMITIAN, alpha, tile(X, j, k), tile(Y, j, k), 1, tile(C, j, j));
    for (int64_t i = j + 1; i < end; i++) {
        task_gemm(c, alpha, tile(X, i, k), adjoint(tile(Y, j, k)), 1, tile(C, i, j));
        task_gemm(c, alpha, tile(Y, i, k), adjoint(tile(X, j, k)), 1, tile(C, i, j));
    }
}

static void subtract_half_below(call *c, tiles A, tiles L, int64_t k)
{
    for (int64_t i = k + 1; i < A.mt; i++)
        task_hemm(c, HERMITIAN, TG_RIGHT, -0.5, tile(A, k, k), tile(L, i, k), 1, tile(A, i, k));
}

/* The columns before k still wait for their solve from the left. */
static void finish_step(call *c, tiles A, tiles L, span s, int64_t k)
{
    schedule_in_bulk(c, k, k + 2);
    if (is_within(s, k))
        subtract_half_below(c, A, L, k);
    for (int64_t j = s.first; j < min64(k, s.end); j++) {
        task_trsm(c, TG_LEFT, 1, tile(L, k, k), tile(A, k, j));
        for (int64_t i = k + 1; i < A.mt; i++)
            task_gemm(c, -1, tile(L, i, k), tile(A, k, j), 1, tile(A, i, j));
    }
}

/* Later spans need a column as it is in the middle of its step. So with several, the steps end in a second pass. */
static void divide_from_both_sides(call *c, tiles A, tiles L)
{
    view square = {0};
    span s = {0};
    while (next_span_of_triangle(c, &s, A, 2)) {
        for (int64_t k = 0; k < s.end; k++) {
            schedule(c, k, k);
            if (is_within(s, k)) {
                transform_diagonal_tile(c, true, tile(A, k, k), tile(L, k, k), &square);
                for (int64_t i = k + 1; i < A.mt; i++)
                    task_trsm(c, TG_RIGHT, 1, adjoint(tile(L, k, k)), tile(A, i, k));
                subtract_half_below(c, A, L, k);
            }
            for (int64_t j = max64(k + 1, s.first); j < s.end; j++) {
                schedule(c, k, j);
                update_column(c, -1, A, L, k, A, j, A.mt);
            }
            if (covers(s, A))
                finish_step(c, A, L, s, k);
        }
    }
    for (span again = {0}; s.first > 0 && next_span_of_triangle(c, &again, A, 1);)
        for (int64_t k = again.first; k < A.nt; k++)
            finish_step(c, A, L, again, k);
}

static void add_half_beside(call *c, tiles A, tiles L, span s, int64_t k)
{
    for (int64_t j = s.first; j < min64(k, s.end); j++)
        task_hemm(c, HERMITIAN, TG_LEFT, 0.5, tile(A, k, k), tile(L, k, j), 1, tile(A, k, j));
}

/* The rows below k get their part of the product from the right. */
static void multiply_below(call *c, tiles A, tiles L, span s, int64_t k)
{
    schedule_in_bulk(c, k, k);
    for (int64_t i = k + 1; i < A.mt; i++) {
        for (int64_t j = s.first; j < min64(k, s.end); j++)
            task_gemm(c, 1, tile(A, i, k), tile(L, k, j), 1, tile(A, i, j));
        if (is_within(s, k))
            task_trmm(c, TG_RIGHT, 1, tile(L, k, k), tile(A, i, k));
    }
    add_half_beside(c, A, L, s, k);
}

static void multiply_above(call *c, tiles A, tiles L, span s, int64_t k, view *square)
{
    schedule_in_bulk(c, k, k);
    for (int64_t j = s.first; j < min64(k, s.end); j++)
        update_column(c, 1, adjoint_tiles(A), adjoint_tiles(L), k, A, j, k);
    add_half_beside(c, A, L, s, k);
    for (int64_t j = s.first; j < min64(k, s.end); j++)
        task_trmm(c, TG_LEFT, 1, adjoint(tile(L, k, k)), tile(A, k, j));
    if (is_within(s, k))
        transform_diagonal_tile(c, false, tile(A, k, k), tile(L, k, k), square);
}

/* Likewise in two passes, since a span needs each row as it is in the middle of its step. */
static void multiply_from_both_sides(call *c, tiles A, tiles L)
{
    view square = {0};
    span s = {0};
    while (next_span_of_triangle(c, &s, A, 1)) {
        for (int64_t k = s.first; k < A.nt; k++) {
            multiply_below(c, A, L, s, k);
            if (covers(s, A))
                multiply_above(c, A, L, s, k, &square);
        }
    }
    for (span again = {0}; s.first > 0 && next_span_of_triangle(c, &again, A, 2);)
        for (int64_t k = again.first; k < A.nt; k++)
            multiply_above(c, A, L, again, k, &square);
}

void sygst(call *c, tg_pencil pencil, tiles A, tiles L)
{
    (pencil == TG_AX_BX ? divide_from_both_sides : multiply_from_both_sides)(c, A, L);
}

static void conform_and_reduce(call *c, tg_pencil pencil, view A, view L)
{
    const int64_t nb = plan(c, work_on(TRSM, A.type, A.rows, A.rows, 0));
    const tiles triangle = conform(c, A, UPDATES, nb), factor = conform(c, L, READS, nb);
    expect_workspace(c, view_bytes(tile(triangle, 0, 0)));
    check_hermitian(c, triangle);
    check_factor(c, factor, pencil == TG_AX_BX);
    sygst(c, pencil, triangle, factor);
}

tg_status tg_sygst(tg_context *ctx, tg_pencil pencil, tg_matrix A, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    if (require_pencil(c, pencil) && require(c, 2, A, OUTPUT | SQUARE | TRIANGLE) &&
        require(c, 3, B, SQUARE | TRIANGLE | STORED_DIAGONAL) && require_shape(c, 3, B, A.rows, A.rows) &&
        require_apart(c, 2, A, B) && A.rows > 0)
        conform_and_reduce(c, pencil, as_lower(view_of(A)), as_lower(view_of(B)));
    return call_end(c);
}

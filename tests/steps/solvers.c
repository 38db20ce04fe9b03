/* Triangular solves, Cholesky and LU, and the inverses in place. */
#include "steps.h"

#include <cblas.h>
#include <lapacke.h>

static bool propose_solve(pipeline *p, step *s, tg_side side)
{
    if (!recall_triangle_input(p, s))
        return false;
    int64_t order = s->inputs[0].rows, count = random_side();
    s->output = side == TG_LEFT ? random_view(p, order, count) : random_view(p, count, order);
    s->reads_output = true;
    return true;
}

static bool propose_trsm(pipeline *p, step *s)
{
    s->side = one_in(2) ? TG_LEFT : TG_RIGHT;
    if (!propose_solve(p, s, s->side))
        return false;
    if (one_in(4))
        s->inputs[0] = part_of(s->inputs[0], is_lower(s->inputs[0]) ? UNIT_LOWER : UNIT_UPPER);
    s->skips_inputs = one_in(20);
    s->reads_output = !s->skips_inputs;
    s->alpha = s->skips_inputs ? 0 : scalar_for(p->type, -0.75 + 0.5 * I);
    return true;
}

static bool solve_in_place(view A, CBLAS_SIDE side, CBLAS_TRANSPOSE transpose, dense X)
{
    const tg_scalar one = 1;
    dense T = seen(A);
    if (X.rows > 0 && X.cols > 0)
        cblas_ztrsm(CblasColMajor, side, is_lower(A) ? CblasLower : CblasUpper, transpose, CblasNonUnit, (int)X.rows,
                    (int)X.cols, &one, T.values, (int)T.rows, X.values, (int)X.rows);
    return is_dominant(T);
}

static bool compute_trsm(step *s, dense *result)
{
    *result = scaled(s->alpha, seen(s->output));
    return s->skips_inputs ||
           solve_in_place(s->inputs[0], s->side == TG_LEFT ? CblasLeft : CblasRight, CblasNoTrans, *result);
}

static tg_status submit_trsm(tg_context *ctx, step *s)
{
    return tg_trsm(ctx, s->side, s->alpha, input(s, 0), s->output.handle);
}

static bool compute_potrf(step *s, dense *result)
{
    *result = with_real_diagonal(seen(s->output));
    if (!is_dominant(*result))
        return false;
    int n = (int)result->rows;
    int info = LAPACKE_zpotrf(LAPACK_COL_MAJOR, is_lower(s->output) ? 'L' : 'U', n, result->values, n);
    if (info)
        s->own_failure = (failure){.status = TG_NOT_POSITIVE_DEFINITE, .info = info};
    return true;
}

static tg_status submit_potrf(tg_context *ctx, step *s)
{
    return tg_potrf(ctx, s->output.handle);
}

static bool propose_potrs(pipeline *p, step *s)
{
    return propose_solve(p, s, TG_LEFT);
}

static bool compute_potrs(step *s, dense *result)
{
    view A = s->inputs[0];
    *result = seen(s->output);
    return solve_in_place(A, CblasLeft, is_lower(A) ? CblasNoTrans : CblasConjTrans, *result) &&
           solve_in_place(A, CblasLeft, is_lower(A) ? CblasConjTrans : CblasNoTrans, *result);
}

static tg_status submit_potrs(tg_context *ctx, step *s)
{
    return tg_potrs(ctx, input(s, 0), s->output.handle);
}

/* In a matrix with a dominant diagonal LAPACK swaps no rows either. */
static bool compute_getrf(step *s, dense *result)
{
    int n = (int)s->output.rows, pivots[POOL_ORDER];
    *result = seen(s->output);
    return is_dominant(*result) && LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, result->values, n, pivots) == 0;
}

static tg_status submit_getrf(tg_context *ctx, step *s)
{
    return tg_getrf(ctx, s->output.handle, TG_NONE);
}

static bool propose_getrs(pipeline *p, step *s)
{
    if (!recall_square_input(p, s))
        return false;
    s->output = random_view(p, s->inputs[0].rows, random_side());
    s->op = (tg_op)random_below(TG_ADJOINT + 1);
    s->reads_output = true;
    return true;
}

static bool compute_getrs(step *s, dense *result)
{
    static const CBLAS_TRANSPOSE ops[] = {CblasNoTrans, CblasTrans, CblasConjTrans};
    view L = part_of(s->inputs[0], UNIT_LOWER), U = part_of(s->inputs[0], UPPER);
    bool is_plain = s->op == TG_PLAIN;
    *result = seen(s->output);
    return solve_in_place(is_plain ? L : U, CblasLeft, ops[s->op], *result) &&
           solve_in_place(is_plain ? U : L, CblasLeft, ops[s->op], *result);
}

static tg_status submit_getrs(tg_context *ctx, step *s)
{
    return tg_getrs(ctx, s->op, input(s, 0), TG_NONE, s->output.handle);
}

static bool compute_trtri(step *s, dense *result)
{
    *result = constant(s->output.rows, s->output.cols, 0);
    for (int64_t d = 0; d < result->rows; d++)
        AT(*result, d, d) = 1;
    return solve_in_place(s->output, CblasLeft, CblasNoTrans, *result);
}

static tg_status submit_trtri(tg_context *ctx, step *s)
{
    return tg_trtri(ctx, s->output.handle);
}

static bool compute_potri(step *s, dense *result)
{
    const dense L = as_lower_factor(s->output);
    if (!is_dominant_and_positive(L))
        return false;
    *result = with_real_diagonal(inverse_of(product(L, adjoint_of(L))));
    return true;
}

static tg_status submit_potri(tg_context *ctx, step *s)
{
    return tg_potri(ctx, s->output.handle);
}

/* ---- LU of a copy whose rows are rotated by s->choice, so that the pivots have to bring them back ---- */

static bool propose_pivoted_solve(pipeline *p, step *s)
{
    if (!propose_getrs(p, s))
        return false;
    s->choice = (int)random_below(s->inputs[0].rows);
    s->has_pivots = true;
    return true;
}

static bool propose_pivoted_inverse(pipeline *p, step *s)
{
    if (!propose_pivoted_solve(p, s))
        return false;
    s->output = random_view(p, s->inputs[0].rows, s->inputs[0].rows);
    s->reads_output = false;
    return true;
}

static bool invert_rotated(step *s, dense *result)
{
    const dense A = seen(s->inputs[0]), rotated = constant(A.rows, A.cols, 0);
    if (!is_dominant(A))
        return false;
    FOR_EACH_ELEMENT (A, i, j)
        AT(rotated, i, j) = AT(A, (i + s->choice) % A.rows, j);
    *result = inverse_of(rotated);
    return true;
}

static bool compute_pivoted_solve(step *s, dense *result)
{
    if (!invert_rotated(s, result))
        return false;
    *result = product(under_op(s->op, *result), seen(s->output));
    return true;
}

static tg_matrix factor_rotated(chain *c, const step *s, tg_matrix *pivots)
{
    const int64_t n = s->inputs[0].rows, shift = s->choice;
    const tg_matrix A = chain_create(c, c->type, n, n);
    *pivots = chain_create(c, shift % 2 ? TG_INT32 : TG_INT64, n, 1);
    link_call(c, tg_copy(c->ctx, tg_block(input(s, 0), shift, 0, n - shift, n), tg_block(A, 0, 0, n - shift, n)));
    link_call(c, tg_copy(c->ctx, tg_block(input(s, 0), 0, 0, shift, n), tg_block(A, n - shift, 0, shift, n)));
    link_call(c, tg_getrf(c->ctx, A, *pivots));
    return A;
}

static tg_status submit_pivoted_solve(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    tg_matrix pivots;
    const tg_matrix A = factor_rotated(&c, s, &pivots);
    return end_chain(&c, tg_getrs(ctx, s->op, A, pivots, s->output.handle));
}

static tg_status submit_pivoted_inverse(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    tg_matrix pivots;
    const tg_matrix A = factor_rotated(&c, s, &pivots);
    link_call(&c, tg_getri(ctx, A, pivots));
    return end_chain(&c, tg_copy(ctx, A, s->output.handle));
}

const routine solver_routines[] = {
    {"trsm", 10, propose_trsm, compute_trsm, .submit = submit_trsm},
    {"potrf", 14, propose_in_triangle, compute_potrf, submit_potrf, .can_fail = true},
    {"potrs", 8, propose_potrs, compute_potrs, .submit = submit_potrs},
    {"getrf", 6, propose_in_square, compute_getrf, submit_getrf, .can_fail = true},
    {"getrs", 5, propose_getrs, compute_getrs, .submit = submit_getrs},
    {"trtri", 3, propose_in_triangle, compute_trtri, submit_trtri, .can_fail = true},
    {"potri", 3, propose_in_triangle, compute_potri, submit_potri, .can_fail = true},
    {"solve with pivots", 3, propose_pivoted_solve, compute_pivoted_solve, submit_pivoted_solve, .can_fail = true,
     .allows_overlap = true},
    {"inverse with pivots", 2, propose_pivoted_inverse, invert_rotated, submit_pivoted_inverse, .can_fail = true,
     .allows_overlap = true},
    {0},
};

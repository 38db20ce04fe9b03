/* A factor of a copy, by the method in s->choice, which is freed while its use is in flight. */
#include "steps.h"
#include "tests/eigen/spectra.h"
#include "tests/qr/reflectors.h"

#include <lapacke.h>

static bool takes_triangle(const step *s)
{
    return s->choice == TG_CHOLESKY || s->choice == TG_EIGEN;
}

static bool propose_factor(pipeline *p, step *s, tg_method method)
{
    s->choice = method;
    s->has_pivots = method == TG_LU;
    return takes_triangle(s) ? recall_triangle_input(p, s) : recall_square_input(p, s);
}

static tg_method random_method(void)
{
    static const tg_method with_a_sign[] = {TG_CHOLESKY, TG_LU, TG_QR, TG_EIGEN};
    return with_a_sign[random_below(COUNT(with_a_sign))];
}

static bool is_safe_to_factor(const step *s, dense *A)
{
    *A = takes_triangle(s) ? hermitian_from(seen(s->inputs[0])) : seen(s->inputs[0]);
    return s->choice == TG_CHOLESKY ? is_dominant_and_positive(*A) : is_dominant(*A);
}

static const tg_factor *factor_of(chain *c, const step *s)
{
    return chain_factorize(c, (tg_method)s->choice, 0, s->inputs[0]);
}

static bool propose_solve(pipeline *p, step *s)
{
    if (!propose_factor(p, s, random_method()))
        return false;
    s->output = random_view(p, s->inputs[0].rows, random_side());
    s->op = (tg_op)random_below(TG_ADJOINT + 1);
    s->reads_output = true;
    return true;
}

static bool compute_solve(step *s, dense *result)
{
    dense A;
    if (!is_safe_to_factor(s, &A))
        return false;
    *result = lapack_solution(under_op(s->op, A), seen(s->output));
    return true;
}

static tg_status submit_solve(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    return end_chain(&c, tg_solve(ctx, factor_of(&c, s), s->op, s->output.handle, s->output.handle));
}

static bool propose_inverse(pipeline *p, step *s)
{
    if (!propose_factor(p, s, random_method()))
        return false;
    s->output = random_view(p, s->inputs[0].rows, s->inputs[0].rows);
    return true;
}

static bool compute_inverse(step *s, dense *result)
{
    dense A;
    if (!is_safe_to_factor(s, &A))
        return false;
    *result = inverse_of(A);
    return true;
}

static tg_status submit_inverse(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    return end_chain(&c, tg_inverse(ctx, factor_of(&c, s), s->output.handle));
}

static bool propose_logdet(pipeline *p, step *s)
{
    s->output = random_view(p, 1, 1);
    s->alpha = 0.03125;
    return propose_factor(p, s, random_method());
}

/* In a matrix with a dominant diagonal LAPACK swaps no rows. */
static bool compute_logdet(step *s, dense *result)
{
    dense A;
    int n = (int)s->inputs[0].rows, pivots[POOL_ORDER];
    if (!is_safe_to_factor(s, &A) || LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, A.values, n, pivots))
        return false;
    tg_scalar determinant = 1;
    for (int d = 0; d < n; d++)
        determinant *= AT(A, d, d);
    *result = constant(1, 1, s->alpha * log(cabs(determinant)) * determinant / cabs(determinant));
    return true;
}

static tg_status submit_logdet(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix log_magnitude = chain_create(&c, c.type, 1, 1), sign = chain_create(&c, c.type, 1, 1);
    link_call(&c, tg_logdet(ctx, factor_of(&c, s), log_magnitude, sign));
    return end_chain(&c, tg_scale(ctx, s->alpha, sign, log_magnitude, 0, s->output.handle));
}

/* The other methods only estimate it. */
static bool propose_rcond(pipeline *p, step *s)
{
    s->output = random_view(p, 1, 1);
    return propose_factor(p, s, TG_EIGEN);
}

static bool compute_rcond(step *s, dense *result)
{
    dense A;
    if (!is_safe_to_factor(s, &A))
        return false;
    const dense values = lapack_eigenvalues(A);
    double least = INFINITY;
    for (int64_t i = 0; i < values.rows; i++)
        least = fmin(least, cabs(values.values[i]));
    *result = constant(1, 1, least / largest(values));
    return true;
}

static tg_status submit_rcond(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    return end_chain(&c, tg_rcond(ctx, factor_of(&c, s), s->output.handle));
}

const routine factor_routines[] = {
    {"factor and solve", 6, propose_solve, compute_solve, submit_solve, .can_fail = true, .allows_overlap = true},
    {"inverse", 2, propose_inverse, compute_inverse, submit_inverse, .can_fail = true, .allows_overlap = true},
    {"logdet", 2, propose_logdet, compute_logdet, submit_logdet, .can_fail = true, .allows_overlap = true},
    {"rcond", 1, propose_rcond, compute_rcond, submit_rcond, .can_fail = true, .allows_overlap = true},
    {0},
};

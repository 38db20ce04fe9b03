/* Singular values, what is solved with them, and polar factors. */
#include "steps.h"
#include "tests/polar/singular.h"

/* A rank or a truncation is left to rounding unless the values keep this far from where it falls. */
static const double CLEAR_GAP = 0.25, THRESHOLD = 1, LAMBDA = 1;

static int64_t add_any_input(pipeline *p, step *s)
{
    const int64_t rows = 1 + random_below(LONGEST_SIDE), cols = 1 + random_below(LONGEST_SIDE);
    add_input(s, random_view(p, rows, cols));
    return rows < cols ? rows : cols;
}

static bool propose_singular_values(pipeline *p, step *s)
{
    s->output = random_view(p, add_any_input(p, s), 1);
    return true;
}

static bool compute_singular_values(step *s, dense *result)
{
    *result = lapack_svd(seen(s->inputs[0])).s;
    return true;
}

static tg_status submit_singular_values(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    tg_matrix values = {0};
    link_call(&c, tg_factor_part(chain_factorize(&c, TG_SVD, TG_VALUES_ONLY, s->inputs[0]), TG_PART_VALUES, &values));
    return end_chain(&c, tg_copy(ctx, values, s->output.handle));
}

static bool propose_gesvd(pipeline *p, step *s)
{
    s->choice = (int)add_any_input(p, s);
    s->output = random_view(p, s->inputs[0].rows, s->inputs[0].cols);
    s->alpha = 0.25;
    return true;
}

static bool compute_gesvd(step *s, dense *result)
{
    *result = scaled(s->alpha, seen(s->inputs[0]));
    return true;
}

static tg_status submit_gesvd(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix A = chain_clone(&c, s->inputs[0]), values = chain_create(&c, real_type_of(c.type), s->choice, 1);
    const tg_matrix U = chain_create(&c, c.type, A.rows, s->choice), VH = chain_create(&c, c.type, s->choice, A.cols);
    link_call(&c, tg_gesvd(ctx, A, values, U, VH, TG_NONE));
    chain_multiply_back(&c, s, U, values, VH);
    return end_chain(&c, TG_OK);
}

static bool propose_rank(pipeline *p, step *s)
{
    add_any_input(p, s);
    s->output = random_view(p, 1, 1);
    s->alpha = 0.125;
    return true;
}

static bool compute_rank(step *s, dense *result)
{
    const dense values = lapack_svd(seen(s->inputs[0])).s;
    *result = constant(1, 1, 0);
    for (int64_t i = 0; i < values.rows; i++) {
        if (fabs(creal(values.values[i]) - THRESHOLD) < CLEAR_GAP / 10)
            return false;
        result->values[0] += creal(values.values[i]) > THRESHOLD ? s->alpha : 0;
    }
    return true;
}

static tg_status submit_rank(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix rank = chain_create(&c, TG_FLOAT, 1, 1);
    link_call(&c, tg_rank(ctx, chain_factorize(&c, TG_SVD, TG_VALUES_ONLY, s->inputs[0]), THRESHOLD, rank));
    return end_chain(&c, tg_add(ctx, s->alpha, rank, 0, s->output.handle));
}

/* s->choice is how many values are kept, or 0 for Tikhonov's filter. */
static bool propose_tikhonov(pipeline *p, step *s)
{
    add_any_input(p, s);
    add_input(s, random_view(p, s->inputs[0].rows, random_side()));
    s->may_overlap[0] = true;
    s->output = random_view(p, s->inputs[0].cols, s->inputs[1].cols);
    return !start_together(s->inputs[1], s->output);
}

static bool propose_truncated(pipeline *p, step *s)
{
    s->choice = 1 + (int)random_below(3);
    return propose_tikhonov(p, s) && s->choice < s->inputs[0].rows && s->choice < s->inputs[0].cols;
}

static bool compute_filtered(step *s, dense *result)
{
    const dense_svd parts = lapack_svd(seen(s->inputs[0]));
    const tg_scalar *values = parts.s.values;
    if (s->choice && creal(values[s->choice - 1]) < fmax(THRESHOLD, creal(values[s->choice]) + CLEAR_GAP))
        return false;
    const dense filter = constant(parts.s.rows, 1, 0);
    for (int64_t i = 0; i < (s->choice ? s->choice : filter.rows); i++)
        filter.values[i] = values[i] / (values[i] * values[i] + (s->choice ? 0 : LAMBDA * LAMBDA));
    *result = product(times_values(adjoint_of(parts.VH), filter), product(adjoint_of(parts.U), seen(s->inputs[1])));
    return true;
}

static tg_status submit_filtered(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_factor *F = chain_factorize(&c, TG_SVD, 0, s->inputs[0]);
    return end_chain(&c, s->choice ? tg_solve_truncated(ctx, F, TG_PLAIN, s->choice, input(s, 1), s->output.handle)
                                   : tg_solve_tikhonov(ctx, F, TG_PLAIN, LAMBDA, input(s, 1), s->output.handle));
}

static bool compute_polar(step *s, dense *result)
{
    if (!is_dominant(seen(s->output)))
        return false;
    const dense_svd parts = lapack_svd(seen(s->output));
    *result = product_plus(1, parts.U, parts.VH, 0, seen(s->output));
    return true;
}

static tg_status submit_polar(tg_context *ctx, step *s)
{
    return tg_polar(ctx, 0, s->output.handle, s->output.handle, TG_NONE, TG_NONE);
}

static const double CLASSICAL_STEPS[][3] = {{1.5, -0.5, 0}, {1.5, -0.5, 0}};

static bool propose_newton_schulz(pipeline *p, step *s)
{
    add_any_input(p, s);
    s->may_overlap[0] = one_in(2);
    s->output = s->may_overlap[0] ? s->inputs[0] : random_view(p, s->inputs[0].rows, s->inputs[0].cols);
    return !is_complex(p->type) && (s->may_overlap[0] || !start_together(s->inputs[0], s->output));
}

static bool compute_newton_schulz(step *s, dense *result)
{
    const double norm = norm_of(TG_NORM_FROBENIUS, seen(s->inputs[0]));
    if (norm < 2)
        return false;
    dense X = scaled(1 / norm, seen(s->inputs[0]));
    for (int n = 0; n < COUNT(CLASSICAL_STEPS); n++)
        X = product_plus(CLASSICAL_STEPS[n][1], X, product(adjoint_of(X), X), CLASSICAL_STEPS[n][0], X);
    *result = X;
    return true;
}

static tg_status submit_newton_schulz(tg_context *ctx, step *s)
{
    return tg_newton_schulz(ctx, 0, COUNT(CLASSICAL_STEPS), (const double *)CLASSICAL_STEPS, input(s, 0),
                            s->output.handle);
}

const routine svd_routines[] = {
    {"singular values", 1, propose_singular_values, compute_singular_values, submit_singular_values, .can_fail = true,
     .is_steered = true, .allows_overlap = true},
    {"polar", 1, propose_in_square, compute_polar, submit_polar, .can_fail = true, .is_steered = true},
    {"gesvd", 1, propose_gesvd, compute_gesvd, submit_gesvd, .can_fail = true, .is_steered = true,
     .allows_overlap = true},
    {"rank", 1, propose_rank, compute_rank, submit_rank, .can_fail = true, .is_steered = true, .allows_overlap = true},
    {"Tikhonov", 1, propose_tikhonov, compute_filtered, submit_filtered, .can_fail = true, .is_steered = true},
    {"truncated", 1, propose_truncated, compute_filtered, submit_filtered, .can_fail = true, .is_steered = true},
    {"Newton-Schulz", 3, propose_newton_schulz, compute_newton_schulz, submit_newton_schulz, .can_fail = true},
    {0},
};

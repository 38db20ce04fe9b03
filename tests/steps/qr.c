/* QR and least squares. */
#include "steps.h"
#include "tests/qr/reflectors.h"

/* A column that needs no reflection keeps its sign, so near one the sign is up to rounding. */
static bool has_clear_reflectors(view A, reflectors *H)
{
    *H = lapack_qr(seen(A));
    const int64_t n = H->tau.rows;
    for (int64_t j = 0; j < n - !is_complex(A.of->type); j++)
        if (largest((dense){n - j - 1, 1, &AT(H->packed, j + 1, j)}) + fabs(cimag(H->tau.values[j])) < 1e-4)
            return false;
    return is_dominant(seen(A));
}

static bool compute_geqrf(step *s, dense *result)
{
    reflectors H;
    const bool is_clear = has_clear_reflectors(s->output, &H);
    *result = H.packed;
    return is_clear;
}

static tg_matrix tau_of(chain *c, tg_matrix A)
{
    const tg_matrix tau = chain_create(c, c->type, A.rows, 1);
    link_call(c, tg_geqrf(c->ctx, A, tau));
    return tau;
}

static tg_status submit_geqrf(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    tau_of(&c, s->output.handle);
    return end_chain(&c, TG_OK);
}

static bool propose_orgqr(pipeline *p, step *s)
{
    if (!recall_square_input(p, s))
        return false;
    s->output = random_view(p, s->inputs[0].rows, s->inputs[0].rows);
    return true;
}

static bool compute_orgqr(step *s, dense *result)
{
    reflectors H;
    const bool is_clear = has_clear_reflectors(s->inputs[0], &H);
    *result = lapack_q(H, H.tau.rows);
    return is_clear;
}

static tg_status submit_orgqr(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix A = chain_clone(&c, s->inputs[0]), tau = tau_of(&c, A);
    return end_chain(&c, tg_orgqr(ctx, A, tau, s->output.handle));
}

static bool propose_ormqr(pipeline *p, step *s)
{
    if (!recall_square_input(p, s))
        return false;
    s->output = random_beside(p, s, s->inputs[0].rows);
    s->op = (tg_op)random_below(TG_ADJOINT + 1);
    s->alpha = 1;
    s->reads_output = true;
    return true;
}

static bool compute_ormqr(step *s, dense *result)
{
    const bool is_clear = compute_orgqr(s, result);
    *result = sided_product_plus(s, under_op(s->op, *result), seen(s->output), 0);
    return is_clear;
}

static tg_status submit_ormqr(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix A = chain_clone(&c, s->inputs[0]), tau = tau_of(&c, A);
    return end_chain(&c, tg_ormqr(ctx, s->side, s->op, A, tau, s->output.handle));
}

/* The first columns or rows of a dominant square are as well conditioned as it is. */
static bool propose_gels(pipeline *p, step *s)
{
    view square;
    if (!recall_square(p, &square))
        return false;
    const view A = oriented(block_of(square, 0, 0, square.rows, 1 + random_below(square.rows)),
                            (orientation)random_below(ORIENTATION_COUNT));
    add_input(s, A);
    add_input(s, random_view(p, A.rows, random_side()));
    s->may_overlap[0] = true;
    s->output = random_view(p, A.cols, s->inputs[1].cols);
    s->values = seen(square);
    return !isnan(largest(s->values)) && !start_together(s->inputs[1], s->output);
}

static bool compute_gels(step *s, dense *result)
{
    if (!is_dominant(s->values))
        return false;
    *result = lapack_solution(seen(s->inputs[0]), seen(s->inputs[1]));
    return true;
}

static tg_status submit_gels(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix A = chain_clone(&c, s->inputs[0]);
    return end_chain(&c, tg_gels(ctx, A, input(s, 1), s->output.handle));
}

const routine qr_routines[] = {
    {"geqrf", 4, propose_in_square, compute_geqrf, submit_geqrf, .can_fail = true},
    {"orgqr", 2, propose_orgqr, compute_orgqr, submit_orgqr, .can_fail = true, .allows_overlap = true},
    {"ormqr", 3, propose_ormqr, compute_ormqr, submit_ormqr, .can_fail = true, .allows_overlap = true},
    {"gels", 3, propose_gels, compute_gels, submit_gels, .can_fail = true},
    {0},
};

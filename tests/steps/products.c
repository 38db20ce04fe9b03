/* Level-3 BLAS, but for the solve. */
#include "steps.h"

static bool propose_gemm(pipeline *p, step *s)
{
    int64_t m = random_side(), n = random_side(), k = random_side();
    add_input(s, random_view(p, m, k));
    add_input(s, random_view(p, k, n));
    s->output = random_view(p, m, n);
    choose_factors(s, p->type, k);
    return true;
}

static bool compute_gemm(step *s, dense *result)
{
    *result = product_plus(s->alpha, seen(s->inputs[0]), seen(s->inputs[1]), s->beta, seen(s->output));
    return true;
}

static tg_status submit_gemm(tg_context *ctx, step *s)
{
    return tg_gemm(ctx, s->alpha, input(s, 0), input(s, 1), s->beta, s->output.handle);
}

static bool propose_hemm(pipeline *p, step *s)
{
    int64_t order = random_side();
    add_input(s, random_part(random_view(p, order, order), TRIANGLE_COUNT));
    add_input(s, random_beside(p, s, order));
    s->output = random_view(p, s->inputs[1].rows, s->inputs[1].cols);
    choose_factors(s, p->type, order);
    return true;
}

static bool compute_hemm(step *s, dense *result)
{
    *result = sided_product_plus(s, hermitian_from(seen(s->inputs[0])), seen(s->inputs[1]), s->beta);
    return true;
}

static tg_status submit_hemm(tg_context *ctx, step *s)
{
    return tg_hemm(ctx, s->side, s->alpha, input(s, 0), input(s, 1), s->beta, s->output.handle);
}

static bool propose_trmm(pipeline *p, step *s)
{
    int64_t order = random_side();
    part which = (part)(random_below(TRIANGLE_COUNT) + (one_in(4) ? UNIT_LOWER : LOWER));
    add_input(s, part_of(random_view(p, order, order), which));
    s->output = random_beside(p, s, order);
    choose_factors(s, p->type, order);
    s->reads_output = !s->skips_inputs;
    return true;
}

static bool compute_trmm(step *s, dense *result)
{
    *result = sided_product_plus(s, seen(s->inputs[0]), seen(s->output), 0);
    return true;
}

static tg_status submit_trmm(tg_context *ctx, step *s)
{
    return tg_trmm(ctx, s->side, s->alpha, input(s, 0), s->output.handle);
}

static bool propose_herk(pipeline *p, step *s)
{
    int64_t n = random_side(), k = random_side();
    if (one_in(2) || !recall_triangle(p, &s->output))
        s->output = random_part(random_view(p, n, n), TRIANGLE_COUNT);
    add_input(s, random_view(p, s->output.rows, k));
    choose_factors(s, TG_DOUBLE, k);
    return true;
}

static bool compute_herk(step *s, dense *result)
{
    dense a = seen(s->inputs[0]);
    *result = with_real_diagonal(product_plus(s->alpha, a, adjoint_of(a), s->beta, seen(s->output)));
    return true;
}

static tg_status submit_herk(tg_context *ctx, step *s)
{
    return tg_herk(ctx, creal(s->alpha), input(s, 0), creal(s->beta), s->output.handle);
}

static bool propose_her2k(pipeline *p, step *s)
{
    propose_herk(p, s);
    add_input(s, random_view(p, s->inputs[0].rows, s->inputs[0].cols));
    s->alpha *= scalar_for(p->type, 0.5 + 0.25 * I);
    return true;
}

static bool compute_her2k(step *s, dense *result)
{
    dense a = seen(s->inputs[0]), b = seen(s->inputs[1]);
    dense first = product_plus(s->alpha, a, adjoint_of(b), s->beta, seen(s->output));
    *result = with_real_diagonal(product_plus(conj(s->alpha), b, adjoint_of(a), 1, first));
    return true;
}

static tg_status submit_her2k(tg_context *ctx, step *s)
{
    return tg_her2k(ctx, s->alpha, input(s, 0), input(s, 1), creal(s->beta), s->output.handle);
}

static bool compute_symm(step *s, dense *result)
{
    const dense T = seen(s->inputs[0]), A = under_op(TG_TRANSPOSED, T);
    FOR_EACH_ELEMENT (A, i, j)
        AT(A, i, j) += i == j ? 0 : AT(T, i, j);
    *result = sided_product_plus(s, A, seen(s->inputs[1]), s->beta);
    return true;
}

static tg_status submit_symm(tg_context *ctx, step *s)
{
    return tg_symm(ctx, s->side, s->alpha, input(s, 0), input(s, 1), s->beta, s->output.handle);
}

static bool compute_syrk(step *s, dense *result)
{
    const dense a = seen(s->inputs[0]);
    *result = product_plus(s->alpha, a, under_op(TG_TRANSPOSED, a), s->beta, seen(s->output));
    return true;
}

static tg_status submit_syrk(tg_context *ctx, step *s)
{
    return tg_syrk(ctx, s->alpha, input(s, 0), s->beta, s->output.handle);
}

static bool compute_syr2k(step *s, dense *result)
{
    const dense a = seen(s->inputs[0]), b = seen(s->inputs[1]);
    const dense first = product_plus(s->alpha, a, under_op(TG_TRANSPOSED, b), s->beta, seen(s->output));
    *result = product_plus(s->alpha, b, under_op(TG_TRANSPOSED, a), 1, first);
    return true;
}

static tg_status submit_syr2k(tg_context *ctx, step *s)
{
    return tg_syr2k(ctx, s->alpha, input(s, 0), input(s, 1), s->beta, s->output.handle);
}

const routine product_routines[] = {
    {"gemm", 14, propose_gemm, compute_gemm, .submit = submit_gemm},
    {"hemm", 4, propose_hemm, compute_hemm, .submit = submit_hemm},
    {"her2k", 4, propose_her2k, compute_her2k, .submit = submit_her2k},
    {"trmm", 4, propose_trmm, compute_trmm, .submit = submit_trmm},
    {"herk", 7, propose_herk, compute_herk, .submit = submit_herk},
    {"symm", 3, propose_hemm, compute_symm, .submit = submit_symm},
    {"syrk", 3, propose_herk, compute_syrk, .submit = submit_syrk},
    {"syr2k", 3, propose_her2k, compute_syr2k, .submit = submit_syr2k},
    {0},
};

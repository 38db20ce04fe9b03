#include "steps.h"

chain begin_chain(tg_context *ctx, const step *s)
{
    return (chain){.ctx = ctx, .type = s->pipeline->type};
}

void link_call(chain *c, tg_status status)
{
    c->status = c->status ? c->status : status;
}

tg_matrix chain_create(chain *c, tg_type type, int64_t rows, int64_t cols)
{
    tg_matrix *made = &c->made[c->made_count++];
    link_call(c, tg_create(c->ctx, made, type, rows, cols));
    return *made;
}

tg_matrix chain_clone(chain *c, view A)
{
    tg_matrix *made = &c->made[c->made_count++];
    link_call(c, tg_clone(c->ctx, made, A.handle));
    return is_lower(A) ? tg_lower(*made) : A.highest == 0 ? tg_upper(*made) : *made;
}

const tg_factor *chain_factorize(chain *c, tg_method method, unsigned flags, view A)
{
    link_call(c, tg_factorize(c->ctx, method, flags, A.handle, &c->factor));
    return c->factor;
}

void chain_multiply_back(chain *c, const step *s, tg_matrix U, tg_matrix values, tg_matrix VH)
{
    const tg_matrix weighted = chain_create(c, c->type, VH.rows, VH.cols);
    link_call(c, tg_scale(c->ctx, 1, values, VH, 0, weighted));
    link_call(c, tg_gemm(c->ctx, s->alpha, U, weighted, 0, s->output.handle));
}

tg_status end_chain(chain *c, tg_status status)
{
    link_call(c, status);
    tg_factor_free(c->factor);
    while (c->made_count > 0)
        link_call(c, tg_free(&c->made[--c->made_count]));
    return c->status;
}

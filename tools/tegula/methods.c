#include "tools/tegula/methods.h"

const char *method_name(int index)
{
    static const char *const names[] = {[CHOLESKY] = "cholesky", [LU] = "lu", NULL};
    return names[index];
}

tg_status factor(tg_context *ctx, factorization *f)
{
    if (f->method == CHOLESKY)
        return tg_potrf(ctx, tg_lower(f->A));
    const tg_status status = tg_create_like(ctx, &f->pivots, f->A, TG_INT32, f->A.rows, 1);
    return status ? status : tg_getrf(ctx, f->A, f->pivots);
}

tg_status apply_inverse(tg_context *ctx, const factorization *f, tg_op op, tg_matrix B)
{
    return f->method == CHOLESKY ? tg_potrs(ctx, tg_lower(f->A), B) : tg_getrs(ctx, op, f->A, f->pivots, B);
}

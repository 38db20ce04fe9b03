#include "tools/tegula/methods.h"

#include "tools/tegula/failure.h"

#include <complex.h>

const char *method_name(int index)
{
    static const char *const names[] = {[TG_CHOLESKY] = "cholesky", [TG_LU] = "lu", [TG_QR] = "qr", NULL};
    return names[index];
}

tg_status factor_and_solve(tg_context *ctx, tg_method method, tg_matrix A, tg_matrix B, tg_matrix X, tg_factor **F)
{
    const tg_status status = tg_factorize(ctx, method, TG_IN_PLACE, method == TG_CHOLESKY ? tg_lower(A) : A, F);
    return status ? status : tg_solve(ctx, *F, TG_PLAIN, B, X);
}

bool estimate_condition(const tg_factor *F, double *condition)
{
    tg_matrix rcond = {0};
    tg_scalar value = 0;
    const bool estimated = succeeded(tg_create(NULL, &rcond, TG_DOUBLE, 1, 1)) && succeeded(tg_rcond(NULL, F, rcond)) &&
                           succeeded(tg_element(rcond, 0, 0, &value));
    tg_free(&rcond);
    *condition = 1 / creal(value);
    return estimated;
}

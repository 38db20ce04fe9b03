#include "tools/tegula/methods.h"

#include "tools/tegula/failure.h"

#include <complex.h>

const char *method_name(tg_method method)
{
    static const char *const names[] = {[TG_CHOLESKY] = "cholesky", [TG_LU] = "lu", [TG_QR] = "qr", [TG_SVD] = "svd"};
    return names[method];
}

static const tg_method offered[] = {TG_CHOLESKY, TG_LU, TG_QR, TG_SVD};

tg_method method_at(int index)
{
    return offered[index];
}

const char *method_choice(int index)
{
    return (size_t)index < sizeof offered / sizeof *offered ? method_name(offered[index]) : NULL;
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

bool find_rank_and_condition(const tg_factor *F, int64_t *rank, double *condition)
{
    tg_matrix count = {0}, s;
    tg_scalar counted = 0, largest = 1, least = 1;
    const bool is_counted = succeeded(tg_create(NULL, &count, TG_DOUBLE, 1, 1)) &&
                            succeeded(tg_rank(NULL, F, -1, count)) && succeeded(tg_element(count, 0, 0, &counted)) &&
                            succeeded(tg_factor_part(F, TG_PART_VALUES, &s));
    tg_free(&count);
    *rank = (int64_t)creal(counted);
    const bool is_found =
        is_counted &&
        (*rank == 0 || (succeeded(tg_element(s, 0, 0, &largest)) && succeeded(tg_element(s, *rank - 1, 0, &least))));
    *condition = creal(largest) / creal(least);
    return is_found;
}

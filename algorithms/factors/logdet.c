#include "algorithms/factors/factor.h"

#include <inttypes.h>

static determinant determinant_of(call *c, const tg_factor *F)
{
    const tiles packed = use_factor(c, F, 0);
    const tg_type of_sign = is_complex(packed.whole.type) ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
    const view log_magnitude = temporary(c, TG_DOUBLE, 1, 1, 1);
    const determinant product = {log_magnitude, temporary(c, of_sign, 1, 1, 1)};
    task_laset(c, 1, 1, product.sign);
    F->method->extend_determinant(c, F, packed, product);
    return product;
}

static bool require_sign(call *c, tg_matrix sign, const tg_factor *F)
{
    return is_none(sign) ||
           (require(c, 3, sign, OUTPUT | FULL | FLOATING) && require_shape(c, 3, sign, 1, 1) &&
            (F->method != &BY_SVD ||
             refuse(c, TG_UNSUPPORTED, 3, "sign", "must be TG_NONE, since an SVD does not show it")) &&
            require_that(c, 3, sign, is_complex(tg_type_of(sign)) || !is_complex(tg_type_of(F->packed)),
                         "has a real type, but F is complex"));
}

tg_status tg_logdet(tg_context *ctx, const tg_factor *F, tg_matrix log_magnitude, tg_matrix sign)
{
    call *c = call_begin(ctx, __func__);
    if (require_factor(c, F) &&
        require_that(c, 1, F, F->rows == F->cols, "is of a %" PRId64 " x %" PRId64 " matrix, which has no determinant",
                     F->rows, F->cols) &&
        require(c, 2, log_magnitude, OUTPUT | FULL | FLOATING) && require_shape(c, 2, log_magnitude, 1, 1) &&
        require_sign(c, sign, F)) {
        const determinant result = determinant_of(c, F);
        copy_pieces(c, result.log_magnitude, as_it_lies(c, view_of(log_magnitude), OVERWRITES));
        if (!is_none(sign))
            copy_pieces(c, result.sign, as_it_lies(c, view_of(sign), OVERWRITES));
    }
    return call_end(c);
}

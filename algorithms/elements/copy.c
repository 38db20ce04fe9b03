#include "algorithms/algorithms.h"

tg_status tg_copy(tg_context *ctx, tg_matrix A, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    if (require(c, 1, A, 0) && require(c, 2, B, OUTPUT | ANY_TYPE) && require_shape(c, 2, B, A.rows, A.cols) &&
        require_that(c, 2, B, is_complex(tg_type_of(B)) || !is_complex(tg_type_of(A)),
                     "has a real type, which would drop the imaginary parts of A")) {
        const view source = as_it_lies(c, within_band_of(view_of(A), view_of(B)), READS);
        copy_pieces(c, source, as_it_lies(c, view_of(B), OVERWRITES));
    }
    return call_end(c);
}

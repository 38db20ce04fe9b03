#include "algorithms/sparse/sparse.h"

/* A mirror needs no temporary: all that it both reads and writes is the diagonal, each element for itself. */
tg_status tg_copy(tg_context *ctx, tg_matrix A, tg_matrix B)
{
    call *c = call_begin(ctx, __func__);
    if (is_sparse(A) || is_sparse(B)) {
        copy_sparse(c, A, B);
    } else if (require(c, 1, A, EVERY_TYPE) && require(c, 2, B, STORED_DIAGONAL | EVERY_TYPE) &&
               (is_mirror_of(view_of(A), view_of(B)) || require_apart(c, 2, B, A)) &&
               require_shape(c, 2, B, A.rows, A.cols) && require_complex_like(c, 2, B, A)) {
        const view source = as_it_lies(c, within_band_of(view_of(A), view_of(B)), READS);
        copy_pieces(c, source, as_it_lies(c, view_of(B), OVERWRITES));
    }
    return call_end(c);
}

/* Matrices that are created with the elements of another. */
#include "algorithms/algorithms.h"
#include "runtime/matrix.h"

/* Ends the call. *A is set only if that goes well. */
static tg_status create_from(call *c, tg_matrix *A, tg_matrix source, int64_t rows, int64_t cols)
{
    tg_matrix made = {0};
    if (create_like(c, &made, source, tg_type_of(source), rows, cols)) {
        const piece shared = {0, 0, min64(rows, source.rows), min64(cols, source.cols)};
        const view from = as_it_lies(c, piece_of(view_of(source), shared), READS);
        copy_pieces(c, from, as_it_lies(c, piece_of(view_of(made), shared), OVERWRITES));
    }
    const tg_status status = call_end(c);
    if (status)
        tg_free(&made);
    else
        *A = made;
    return status;
}

tg_status tg_clone(tg_context *ctx, tg_matrix *A, tg_matrix of)
{
    call *c = call_begin(ctx, __func__);
    if (require_that(c, 1, A, A, "is NULL"))
        require(c, 2, of, EVERY_TYPE);
    return create_from(c, A, of, of.rows, of.cols);
}

tg_status tg_resize(tg_context *ctx, tg_matrix *A, int64_t rows, int64_t cols)
{
    call *c = call_begin(ctx, __func__);
    if (!require_that(c, 1, A, A, "is NULL"))
        return call_end(c);
    tg_matrix old = *A;
    if (require_matrix(c, 1, "A", old, EVERY_TYPE) && require_whole_created(c, 1, "A", old))
        require_size(c, 2, tg_type_of(old), rows, cols);
    const tg_status status = create_from(c, A, old, rows, cols);
    return status ? status : tg_free(&old);
}

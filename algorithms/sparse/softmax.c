#include "algorithms/sparse/sparse.h"

static void softmax(call *c, sparse_view whole)
{
    const sparse_rows S = select_sparse_rows(c, whole, selection_for(whole.outline.look));
    for (int64_t b = 0; b < S.block_count && !c->stopped; b++)
        task_softmax(c, S, b);
    put_values_back(c, S);
}

tg_status tg_softmax(tg_context *ctx, tg_matrix S)
{
    enum { WORK_AS_OF_COLUMNS = 4 };
    call *c = call_begin(ctx, __func__);
    if (!require_sparse(c, 1, S, STORED_DIAGONAL | FLOATING | MAY_BE_BATCH))
        return call_end(c);
    if (is_complex(tg_type_of(S)))
        refuse(c, TG_UNSUPPORTED, 1, "S", "has the type %s, but must have a real one", type_name(tg_type_of(S)));
    else if (c->grid && outline_of(S).look.transposed)
        refuse(c, TG_UNSUPPORTED, 1, "S", "is transposed and on a grid, so its rows lie on several ranks");
    else
        softmax(c, use_sparse(c, S, UPDATES, WORK_AS_OF_COLUMNS * batch_of(S).count));
    return call_end(c);
}

#include "algorithms/sparse/sparse.h"
#include "runtime/grid/grid.h"
#include "runtime/storage.h"

#include <inttypes.h>

bool require_sparse(call *c, int position, tg_matrix S, unsigned needs)
{
    if (require(c, position, S, needs | SPARSE) &&
        require_that(c, position, S, !is_diagonal(outline_of(S)),
                     "is the tg_diagonal of a sparse matrix, which only tg_copy takes") &&
        (needs & STORED_DIAGONAL))
        require_members_apart(c, position, "S", S);
    /* Each rank has its own entries, length and stride. */
    if (c->grid && is_batch(S))
        grid_agree(c, true);
    return !c->stopped;
}

bool require_members_apart(call *c, int position, const char *name, tg_matrix A)
{
    const view_batch all = batch_of(A);
    call_note(c, "members", (double)all.count);
    return !members_overlap(all) || all.rows == 0 || all.cols == 0 ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "is written, and is a batch whose members overlap");
}

bool require_batch_like(call *c, int position, const char *name, tg_matrix A, tg_matrix output)
{
    const int64_t count = batch_of(A).count, wanted = batch_of(output).count;
    return count == 1 || count == wanted ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "is a batch of %" PRId64 ", but the result is %s %" PRId64,
                  count, is_batch(output) ? "one of" : "only", wanted);
}

view_batch use_dense(call *c, view_batch A, access_mode mode)
{
    mode = mode_for_batch(A, mode);
    const bool writes_replicas = A.span.storage->layout.replicated && mode != READS;
    A.span = (!c->grid ? in_few_tiles : writes_replicas ? as_tiled : as_it_lies)(c, A.span, mode);
    return A;
}

view member_or_shared(view_batch A, int64_t index)
{
    return member(A, A.count > 1 ? index : 0);
}

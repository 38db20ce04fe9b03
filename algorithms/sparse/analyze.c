#include "algorithms/sparse/sparse.h"

static void prepare(call *c, sparse_view whole, selection wanted, bool for_vectors)
{
    const sparse_rows S = select_sparse_rows(c, whole, wanted);
    if (for_vectors)
        prepare_for_vectors(c, whole.pattern, S.form);
    for (int64_t b = 0; b < S.block_count && !c->stopped; b++)
        task_prefetch_block(c, S, b, for_vectors);
}

static void analyze(call *c, tg_sparse_use purpose, tg_matrix given)
{
    enum { USUAL_COLUMNS = 32 };
    const bool is_wide = purpose == TG_FOR_SPMM || purpose == TG_FOR_SDDMM;
    const sparse_view S = use_sparse(c, given, READS, is_wide ? USUAL_COLUMNS : 1);
    const look seen = S.outline.look;
    prepare(c, S,
            purpose == TG_FOR_SPSM    ? selection_to_solve(c, seen)
            : purpose == TG_FOR_SDDMM ? selection_as_stored(seen)
                                      : selection_for(seen),
            purpose == TG_FOR_SPMV);
    if (purpose == TG_FOR_SPSM && c->grid)
        prepare(c, S, selection_beside_solve(seen), true);
}

#pragma GCC diagnostic ignored "-Wshadow" /* the public name of the argument is that of an inner type */
tg_status tg_analyze(tg_context *ctx, tg_sparse_use use, tg_matrix S)
{
    static const unsigned needs[] = {[TG_FOR_SPMV] = 0,
                                     [TG_FOR_SPMM] = MAY_BE_BATCH,
                                     [TG_FOR_SPSM] = SQUARE | TRIANGLE,
                                     [TG_FOR_SDDMM] = STORED_DIAGONAL | FLOATING | MAY_BE_BATCH};
    call *c = call_begin(ctx, __func__);
    if (require_choice(c, 1, use, TG_FOR_SDDMM, "tg_sparse_use") && require_sparse(c, 2, S, needs[use]))
        analyze(c, use, S);
    return call_end(c);
}

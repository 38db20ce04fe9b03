/* The rows of dense operands that each rank of a grid works on. */
#include "algorithms/sparse/sparse.h"
#include "runtime/sparse/needs.h"

row_sets own_rows_of(sparse_view S, const call *c)
{
    return (row_sets){S.pattern->rows_of_ranks, 0, grid_ranks(call_machine(c))};
}

row_sets needed_rows_of(sparse_view S, const call *c)
{
    return (row_sets){S.pattern->needs_of_ranks, 0, grid_ranks(call_machine(c))};
}

row_sets only_for(row_sets sets, int rank)
{
    return (row_sets){sets.of_ranks, rank, rank + 1};
}

view_batch room_for(call *c, sparse_view S, row_sets sets, tg_type type, int64_t cols, int64_t members)
{
    const int rank = S.pattern->rank;
    const int64_t rows = rank >= sets.first && rank < sets.end ? rows_in_set(sets.of_ranks[rank]) : 0;
    const int64_t tile = max64(LARGEST_TILE, UINT32_MAX / 2 / max64(1, min64(rows * members, cols)));
    return (view_batch){
        transposed(temporary_on(c, NULL, type, cols, rows * members, tile)), rows, cols, members, rows, 0};
}

view_batch fetched(call *c, sparse_view S, row_sets sets, view_batch A)
{
    const view_batch own = room_for(c, S, sets, A.span.type, A.cols, A.count);
    for (int64_t index = 0; index < A.count && !c->stopped; index++)
        fetch_rows(c, sets, member(A, index), member(own, index));
    return own;
}

/* Wrapping a sparse matrix on a grid: each rank converts its own rows, and learns the rows and needs of all. */
#include "runtime/grid/agreement.h"
#include "runtime/matrix.h"
#include "runtime/require.h"
#include "runtime/sparse/matrix.h"
#include "runtime/sparse/needs.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    int64_t rows, runs, row_off_diagonal;
} rank_facts;

static bool require_all_rows(call *c, sparse_pattern *p, rank_facts *all)
{
    tell_all(c, &(rank_facts){.rows = p->own.rows}, all, sizeof *all);
    int64_t sum = 0;
    for (int rank = 0; rank < c->grid->size; rank++) {
        p->first_row = rank == p->rank ? sum : p->first_row;
        sum += all[rank].rows;
    }
    return require_that(c, 6, own_rows, sum == p->rows, "adds up to %" PRId64 " over the ranks, but rows is %" PRId64,
                        sum, p->rows);
}

/* Returns the most runs of any rank. */
static int64_t share_facts(const call *c, sparse_pattern *p, int runs, rank_facts *all)
{
    const int64_t on_diagonal = min64(p->own.rows, p->cols - p->first_row);
    const int64_t row = first_row_off_diagonal(&p->own, p->shift, on_diagonal);
    tell_all(c, &(rank_facts){p->own.rows, runs, row ? p->first_row + row : 0}, all, sizeof *all);
    int64_t most = 0;
    p->row_off_diagonal = 0;
    for (int rank = c->grid->size; rank-- > 0;) {
        most = max64(most, all[rank].runs);
        p->row_off_diagonal = all[rank].row_off_diagonal ? all[rank].row_off_diagonal : p->row_off_diagonal;
    }
    return most;
}

/* p->runs has room for `most` of each rank, and then for one more of each. */
static void share_runs(const call *c, sparse_pattern *p, const row_run *own, int64_t most, const rank_facts *all)
{
    const int ranks = c->grid->size;
    tell_all(c, own, p->runs, (int)(most * (int64_t)sizeof *own));
    p->needs_of_ranks = p->rows_of_ranks + ranks;
    row_run *rows = p->runs + ranks * most;
    for (int32_t rank = 0, first = 0; rank < ranks; first += rows[rank++].count) {
        rows[rank] = (row_run){first, (int32_t)all[rank].rows};
        p->rows_of_ranks[rank] = (row_set){&rows[rank], 1};
        p->needs_of_ranks[rank] = (row_set){p->runs + rank * most, (int)all[rank].runs};
    }
}

/* A rank that runs out of memory keeps in step until the matrix is refused on all. */
static void share_pattern(call *c, tg_matrix *S, sparse_pattern *p, sparse_memory values, rank_facts *all)
{
    const size_t ranks = (size_t)c->grid->size;
    int count = 0;
    row_run *own = find_needs(p, &count);
    const int64_t most = share_facts(c, p, count, all);
    p->rows_of_ranks = calloc(2 * ranks, sizeof *p->rows_of_ranks);
    p->runs = calloc(ranks * (size_t)(most + 1), sizeof *p->runs);
    if (!own || !p->rows_of_ranks || !p->runs)
        call_out_of_memory(c);
    if (make_sparse_matrix(c, S, p, values) && p->rows_of_ranks && p->runs)
        share_runs(c, p, own, most, all);
    free(own);
}

tg_status tg_wrap_sparse_distributed(tg_context *ctx, tg_matrix *S, tg_grid *grid, tg_type type, int64_t rows,
                                     int64_t cols, int64_t own_rows, const tg_pattern *pattern, void *values)
{
    call *c = call_begin_for_real(ctx, __func__);
    if (!require_grid(c, 2, grid))
        return call_end(c);
    sparse_pattern *made = NULL;
    if (require_sparse_arguments(c, S, 3, type, rows, cols) && require_extent(c, 6, "own_rows", own_rows, 0) &&
        require_that(c, 7, pattern, pattern, "is NULL"))
        made = pattern_create((pattern_argument){c, 7, pattern}, c->ctx, rows, cols, own_rows);
    rank_facts *all = calloc((size_t)grid->size, sizeof *all);
    if (!all)
        call_out_of_memory(c);
    if (agree(c, NULL) && made && all) {
        made->rank = grid->info.rank;
        if (require_all_rows(c, made, all))
            share_pattern(c, S, made, (sparse_memory){type, made->entries, true, values, 8}, all);
    }
    free(all);
    return end_wrapping(c, made);
}

/* tg_coordinates: a pattern, back in the application's hands. */
#include "runtime/require.h"
#include "runtime/sparse/needs.h"
#include "runtime/sparse/values.h"
#include "runtime/storage.h"

#include <stdlib.h>

static void list_entries(const sparse_pattern *p, const int32_t *global_columns, selection wanted, int64_t *rows,
                         int64_t *cols)
{
    for (int64_t e = 0; e < p->entries; e++)
        rows[e] = cols[e] = -1;
    for (int64_t i = 0; i < p->own.rows; i++) {
        for (int64_t e = p->own.offsets[i]; e < p->own.offsets[i + 1]; e++) {
            const int32_t col = p->own.columns[e];
            if (!(wanted & side_of_diagonal(i + p->shift, col)))
                continue;
            rows[source_of(&p->own, e)] = p->first_row + i;
            cols[source_of(&p->own, e)] = global_columns ? global_columns[col] : col;
        }
    }
}

static void list_view(call *c, tg_matrix S, int64_t *rows, int64_t *cols)
{
    const sparse_pattern *p = pattern_of(S);
    const look seen = outline_of(S).look;
    int32_t *global_columns = p->needs_of_ranks ? list_rows(p->needs_of_ranks[p->rank]) : NULL;
    if (p->needs_of_ranks && !global_columns)
        call_out_of_memory(c);
    else
        list_entries(p, global_columns, selection_for(seen), seen.transposed ? cols : rows,
                     seen.transposed ? rows : cols);
    free(global_columns);
}

tg_status tg_coordinates(tg_matrix S, int64_t *rows, int64_t *cols)
{
    call *c = call_begin_internal(__func__);
    if (require_view(c, 1, "S", S) && require_that(c, 1, S, is_sparse(S), "is dense, but must be sparse") &&
        require_that(c, 1, S, !is_diagonal(outline_of(S)), "cannot be a tg_diagonal") &&
        require_that(c, 2, rows, rows || tg_entries(S) == 0, "is NULL") &&
        require_that(c, 3, cols, cols || tg_entries(S) == 0, "is NULL"))
        list_view(c, S, rows, cols);
    return call_end(c);
}

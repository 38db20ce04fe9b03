#include "runtime/sparse/matrix.h"

#include "runtime/context.h"
#include "runtime/grid/grid.h"
#include "runtime/library.h"
#include "runtime/matrix.h"
#include "runtime/require.h"
#include "runtime/storage.h"

#include <inttypes.h>

static bool require_value_type(call *c, int position, tg_type type)
{
    call_note(c, "type", type);
    if (!require_that(c, position, type, is_type(type), "is %d, which is no tg_type", (int)type))
        return false;
    return !is_integer(type) ||
           refuse(c, TG_UNSUPPORTED, position, "type", "is %s, which a sparse matrix cannot have", type_name(type));
}

bool require_sparse_arguments(call *c, const tg_matrix *S, int position, tg_type type, int64_t rows, int64_t cols)
{
    call_note(c, "rows", (double)rows);
    call_note(c, "cols", (double)cols);
    return require_that(c, 1, S, S, "is NULL") && require_value_type(c, position, type) &&
           require_extent(c, position + 1, "rows", rows, 0) && require_extent(c, position + 2, "cols", cols, 0);
}

/* On a grid, one element stands for the whole matrix, and carries its failures. */
static storage *draft(call *c, sparse_memory memory)
{
    storage *values = c->stopped ? NULL : storage_create(memory.type, memory.length, 1);
    storage *s = values && c->grid ? storage_create(memory.type, 1, 1) : values;
    if (!s) {
        if (values)
            storage_destroy(values);
        call_out_of_memory(c);
        return NULL;
    }
    if (c->grid) {
        s->layout = grid_distribution(c->grid);
        s->local = values;
        values->is_temporary = true;
    }
    if (!memory.is_wrapped && require_room(c, values))
        storage_claim_memory(s);
    if (memory.is_wrapped && require_home(c, values, memory.position, "values", memory.data) && c->grid)
        require_reachable(c, memory.position, "values", values);
    s->is_wrapped = values->is_wrapped;
    s->place = values->place;
    return s;
}

bool make_sparse_matrix(call *c, tg_matrix *S, sparse_pattern *pattern, sparse_memory values)
{
    storage *s = draft(c, values);
    if (s && !c->stopped && !sparse_values_attach(s, pattern))
        call_out_of_memory(c);
    if (c->grid && grid_admit_matrix(c, s) && s)
        s->sparse->has_no_spares = grid_agree(c, values.length == pattern->entries);
    if (s && !c->stopped) {
        *S = sparse_matrix_in(s);
    } else if (s) {
        sparse_values_detach(s);
        storage_destroy(s);
    }
    return !c->stopped;
}

tg_status end_wrapping(call *c, sparse_pattern *pattern)
{
    sparse_pattern *unused = c->stopped ? pattern : NULL;
    const tg_status status = call_end(c);
    pattern_free(unused);
    return status;
}

tg_status tg_wrap_sparse(tg_context *ctx, tg_matrix *S, tg_type type, int64_t rows, int64_t cols,
                         const tg_pattern *pattern, void *values)
{
    ctx = context_or_own(ctx);
    call *c = call_begin_internal(__func__);
    sparse_pattern *made = NULL;
    if (require_sparse_arguments(c, S, 2, type, rows, cols) && require_that(c, 5, pattern, pattern, "is NULL"))
        made = pattern_create((pattern_argument){c, 5, pattern}, ctx, rows, cols, rows);
    if (made)
        make_sparse_matrix(c, S, made, (sparse_memory){type, made->entries, true, values, 6});
    return end_wrapping(c, made);
}

static bool require_length(call *c, int64_t length, int64_t entries)
{
    const int64_t most = (int64_t)MOST_VALUE_TILES * VALUE_TILE;
    return require_that(c, 4, length, length >= entries && length <= most,
                        "is %" PRId64 ", but must be from the pattern's %" PRId64 " entries to %" PRId64, length,
                        entries, most);
}

static bool is_on_grid(tg_matrix A)
{
    library_lock();
    const bool is_so = live_storage_of(A) && A.storage->sparse && A.storage->layout.grid;
    library_unlock();
    return is_so;
}

static tg_status make_like(tg_context *ctx, const char *routine, tg_matrix *S, tg_matrix like, sparse_memory values)
{
    call *c = is_on_grid(like) ? call_begin_for_real(ctx, routine) : call_begin_internal(routine);
    if (require_view(c, 2, "like", like) && require_that(c, 1, S, S, "is NULL") &&
        require_that(c, 2, like, is_sparse(like), "is dense, but must be sparse") &&
        require_that(c, 2, like, !outline_of(like).look.transposed && !is_diagonal(outline_of(like)),
                     "is transposed or a diagonal, but a pattern is shared as it is stored") &&
        require_value_type(c, 3, values.type))
        require_length(c, values.length, tg_entries(like));
    make_sparse_matrix(c, S, c->stopped ? NULL : pattern_of(like), values);
    return call_end(c);
}

tg_status tg_wrap_sparse_like(tg_context *ctx, tg_matrix *S, tg_matrix like, tg_type type, int64_t length, void *values)
{
    return make_like(ctx, __func__, S, like, (sparse_memory){type, length, true, values, 5});
}

tg_status tg_create_sparse_like(tg_context *ctx, tg_matrix *S, tg_matrix like, tg_type type, int64_t length)
{
    return make_like(ctx, __func__, S, like, (sparse_memory){.type = type, .length = length});
}

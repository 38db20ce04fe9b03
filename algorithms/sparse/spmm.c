/* Z = alpha S X + beta Y. */
#include "algorithms/sparse/sparse.h"
#include "runtime/storage.h"

void multiply_rows(call *c, tg_scalar alpha, sparse_rows S, int64_t member_of_S, view X, tg_scalar beta, view Y, view Z)
{
    if (Z.cols == 1)
        prepare_for_vectors(c, S.of.pattern, S.form);
    for (int64_t b = 0; b < S.block_count && !c->stopped; b++)
        task_sparse_product(c, alpha, S, b, S.of.values.count > 1 ? member_of_S : 0, X, beta, Y, Z);
}

/* Z = beta Y */
static void scale_into(call *c, tg_scalar beta, view Y, view Z)
{
    if (beta != 0 && !are_one_view(Y, Z))
        copy_pieces(c, Y, Z);
    if (c->grid)
        scale_in_place(c, beta, Z);
    for (piece p = {0}; !c->grid && beta != 1 && next_piece(c, &p, Z, Z);)
        task_scale(c, beta, piece_of(Z, p), false);
}

/* With a transposed S, the ranks' results overlap, and are added up. */
static void multiply_on_grid(call *c, tg_scalar alpha, sparse_rows S, int64_t index, view X, tg_scalar beta, view Y,
                             view Z)
{
    const bool turned = S.of.outline.look.transposed, adds = turned || beta != 0;
    const row_sets own = own_rows_of(S.of, c), needed = needed_rows_of(S.of, c);
    const row_sets of_input = turned ? own : needed, of_result = turned ? needed : own;
    const view input = room_for(c, S.of, of_input, X.type, X.cols, 1).span;
    const view result = room_for(c, S.of, of_result, Z.type, Z.cols, 1).span;
    const bool in_slabs = needs_slabs(c, S, input, result, result);
    if (in_slabs) {
        cut_in_runs(c, input);
        cut_in_runs(c, result);
    }
    fetch_rows(c, of_input, X, input);
    (in_slabs ? multiply_in_slabs : multiply_rows)(c, alpha, S, index, input, 0, result, result);
    if (adds)
        scale_into(c, beta, Y, Z);
    return_rows(c, of_result, adds, result, Z);
}

/* On a grid, fetching its rows copies it anyway. */
static view_batch set_aside(call *c, view_batch X, bool in_its_tiles)
{
    if (c->grid || c->stopped)
        return X;
    const storage *s = X.span.storage;
    const view copy = temporary_like(c, X.span, X.span.type, in_its_tiles ? s->tiling.size : largest_tile_of(s));
    copy_pieces(c, X.span, copy);
    X.span = copy;
    return X;
}

static bool are_one_batch(view_batch A, view_batch B)
{
    return are_one_view(A.span, B.span) && A.count == B.count && A.down == B.down && A.across == B.across;
}

static void use_and_multiply(call *c, tg_scalar alpha, tg_matrix given, view_batch X, tg_scalar beta, view_batch Y,
                             view_batch Z)
{
    const bool has_product = alpha != 0 && X.rows > 0, X_is_Z = are_one_batch(X, Z), Y_is_Z = are_one_batch(Y, Z);
    const sparse_rows S = has_product ? select_sparse_rows(c, use_sparse(c, given, READS, Z.cols * Z.count),
                                                           selection_for(outline_of(given).look))
                                      : (sparse_rows){0};
    const bool in_slabs = has_product && !c->grid && needs_slabs(c, S, X.span, beta == 0 ? Z.span : Y.span, Z.span);
    view_batch (*const take)(call *, view_batch, access_mode) = in_slabs ? use_dense_in_runs : use_dense;
    if (has_product && !X_is_Z)
        X = take(c, X, READS);
    if (beta != 0 && !Y_is_Z)
        Y = take(c, Y, READS);
    Z = take(c, Z, (has_product && X_is_Z) || (beta != 0 && Y_is_Z) ? UPDATES : OVERWRITES);
    X = has_product && X_is_Z ? set_aside(c, Z, in_slabs) : X;
    Y = beta == 0 || Y_is_Z ? Z : Y;
    for (int64_t k = 0; k < Z.count && !c->stopped; k++) {
        const view x = member_or_shared(X, k), y = member_or_shared(Y, k), z = member(Z, k);
        if (!has_product)
            scale_into(c, beta, y, z);
        else if (c->grid)
            multiply_on_grid(c, alpha, S, k, x, beta, y, z);
        else if (in_slabs)
            multiply_in_slabs(c, alpha, S, k, x, beta, y, z);
        else
            multiply_rows(c, alpha, S, k, x, beta, y, z);
    }
}

typedef struct {
    const char *X, *Y, *Z;
    unsigned needs;
} operand_names;

static bool require_input(call *c, int position, const char *name, tg_matrix A, const operand_names *names, tg_matrix Z)
{
    if (!require_batch_like(c, position, name, A, Z))
        return false;
    return are_one_batch(batch_of(A), batch_of(Z)) || !views_overlap(view_of(A), view_of(Z)) ||
           refuse(c, TG_INVALID_ARGUMENT, 6, names->Z, "is written, and overlaps %s", name);
}

static tg_status multiply(call *c, const operand_names *names, tg_scalar alpha, tg_matrix S, tg_matrix X,
                          tg_scalar beta, tg_matrix Y, tg_matrix Z)
{
    const bool has_Y = beta != 0 || !is_none(Y);
    const int64_t cols = names->needs & MAY_BE_BATCH ? X.cols : 1;
    if (require_sparse(c, 2, S, names->needs) && require_matrix(c, 3, names->X, X, FULL | names->needs) &&
        require_matrix_shape(c, 3, names->X, X, S.cols, cols) &&
        (!has_Y || (require_matrix(c, 5, names->Y, Y, FULL | names->needs) &&
                    require_matrix_shape(c, 5, names->Y, Y, S.rows, cols))) &&
        require_matrix(c, 6, names->Z, Z, FULL | STORED_DIAGONAL | names->needs) &&
        require_matrix_shape(c, 6, names->Z, Z, S.rows, cols) && require_members_apart(c, 6, names->Z, Z) &&
        require_batch_like(c, 2, "S", S, Z) &&
        (!views_overlap(view_of(S), view_of(Z)) ||
         refuse(c, TG_INVALID_ARGUMENT, 6, names->Z, "is written, and overlaps the values of S")) &&
        require_input(c, 3, names->X, X, names, Z) && (!has_Y || require_input(c, 5, names->Y, Y, names, Z)) &&
        require_scalar(c, 1, alpha, S) && require_scalar(c, 4, beta, S) && Z.rows > 0 && Z.cols > 0)
        use_and_multiply(c, alpha, S, batch_of(X), beta, batch_of(has_Y ? Y : Z), batch_of(Z));
    return call_end(c);
}

tg_status tg_spmv(tg_context *ctx, tg_scalar alpha, tg_matrix S, tg_matrix x, tg_scalar beta, tg_matrix y, tg_matrix z)
{
    return multiply(call_begin(ctx, __func__), &(operand_names){"x", "y", "z", 0}, alpha, S, x, beta, y, z);
}

tg_status tg_spmm(tg_context *ctx, tg_scalar alpha, tg_matrix S, tg_matrix X, tg_scalar beta, tg_matrix Y, tg_matrix Z)
{
    return multiply(call_begin(ctx, __func__), &(operand_names){"X", "Y", "Z", MAY_BE_BATCH}, alpha, S, X, beta, Y, Z);
}

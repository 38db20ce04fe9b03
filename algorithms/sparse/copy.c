/* tg_copy with a sparse matrix: to a dense one, to another on its pattern, and from or to its diagonal. */
#include "algorithms/sparse/sparse.h"
#include "runtime/storage.h"

#include <inttypes.h>

/* A is local, and has the form's first rows. */
static void move_entries(call *c, entry_move how, sparse_rows S, view A)
{
    for (int64_t b = 0; b < S.block_count && S.form->blocks[b].first_row < A.rows; b++) {
        const int64_t first = S.form->blocks[b].first_row;
        const view rows = part(A, first, 0, min64(S.form->blocks[b].sizes.rows, A.rows - first), A.cols);
        for (piece p = {0}; next_piece(c, &p, rows, rows);)
            task_move_entries(c, how, S, b, first + p.row, p.col, piece_of(rows, p));
    }
}

/* The rank's rows travel whole, so this takes as much memory again as its part of B. */
static void to_dense_on_grid(call *c, sparse_rows S, view B)
{
    const sparse_pattern *p = S.of.pattern;
    const row_sets own = own_rows_of(S.of, c);
    const view all = temporary(c, B.type, B.rows, B.cols, B.storage->tiling.size);
    const view packed = room_for(c, S.of, own, B.type, p->own.cols, 1).span;
    const view spread = room_for(c, S.of, own, B.type, B.cols, 1).span;
    move_entries(c, ADD_TO_DENSE, S, packed);
    if (!c->stopped)
        spread_rows(c, p->needs_of_ranks[p->rank], transposed(packed), transposed(spread));
    return_rows(c, own, false, spread, all);
    copy_pieces(c, all, B);
}

static void to_dense(call *c, tg_matrix A, view B)
{
    const sparse_view whole = use_sparse(c, A, READS, 0);
    B = as_it_lies(c, whole.outline.look.transposed ? transposed(B) : B, OVERWRITES);
    const sparse_rows S = select_sparse_rows(c, whole, selection_as_stored(whole.outline.look));
    if (c->stopped || is_empty(B))
        return;
    if (c->grid) {
        to_dense_on_grid(c, S, B);
        return;
    }
    laset(c, 0, 0, B);
    move_entries(c, ADD_TO_DENSE, S, B);
}

static view as_column(view A)
{
    return A.cols == 1 ? A : transposed(A);
}

/* A rank's rows may reach below the diagonal, so they travel through a column with all the rows. */
static view column_of_all_rows(call *c, sparse_view S, view like)
{
    return temporary(c, like.type, S.pattern->rows, 1, like.storage->tiling.size);
}

static void from_diagonal(call *c, tg_matrix A, view B)
{
    const sparse_view whole = use_sparse(c, A, READS, 0);
    B = B.storage->is_temporary ? B : as_it_lies(c, as_column(B), OVERWRITES);
    const sparse_rows S = select_sparse_rows(c, whole, ON_DIAGONAL);
    if (c->stopped || is_empty(B))
        return;
    if (!c->grid) {
        laset(c, 0, 0, B);
        move_entries(c, ADD_TO_COLUMN, S, B);
        return;
    }
    const view all = column_of_all_rows(c, whole, B),
               own = room_for(c, whole, own_rows_of(whole, c), B.type, 1, 1).span;
    move_entries(c, ADD_TO_COLUMN, S, own);
    return_rows(c, own_rows_of(whole, c), false, own, all);
    copy_pieces(c, part(all, 0, 0, B.rows, 1), B);
}

static bool require_stored_diagonal(call *c, tg_matrix B)
{
    sparse_pattern *p = pattern_of(B);
    if (!require_that(c, 2, B, B.rows * B.cols == min64(p->rows, p->cols),
                      "is a part of the diagonal of a sparse matrix, which can only be written whole"))
        return false;
    if (p->row_off_diagonal == NOT_LOOKED_FOR)
        p->row_off_diagonal = first_row_off_diagonal(&p->own, 0, min64(p->rows, p->cols));
    return require_that(c, 2, B, p->row_off_diagonal == 0,
                        "is the diagonal of a sparse matrix that has no entry there in row %" PRId64 ", counted from 1",
                        p->row_off_diagonal);
}

static void to_diagonal(call *c, view A, tg_matrix B)
{
    const sparse_view whole = use_sparse(c, B, OVERWRITES, 0);
    A = A.storage->is_temporary ? A : as_it_lies(c, as_column(A), READS);
    const sparse_rows S = select_sparse_rows(c, whole, ON_DIAGONAL);
    if (c->stopped || is_empty(A))
        return;
    if (c->grid) {
        const view all = column_of_all_rows(c, whole, A);
        copy_pieces(c, A, part(all, 0, 0, A.rows, 1));
        A = fetched(c, whole, own_rows_of(whole, c), alone(all)).span;
    }
    move_entries(c, TAKE_FROM_COLUMN, S, A);
    put_values_back(c, S);
}

static void between_diagonals(call *c, tg_matrix A, tg_matrix B)
{
    if (!require_stored_diagonal(c, B))
        return;
    const view column = temporary(c, tg_type_of(A), A.rows * A.cols, 1, LARGEST_TILE);
    if (!c->stopped && outline_of(A).course == DOWN_A_UNIT_DIAGONAL)
        laset(c, 1, 1, column);
    else if (!c->stopped)
        from_diagonal(c, A, column);
    if (!c->stopped)
        to_diagonal(c, column, B);
}

static void copy_values(call *c, tg_matrix A, tg_matrix B)
{
    const view from = outline_of(A), to = outline_of(B);
    const bool are_alike = pattern_of(A) == pattern_of(B) && from.look.transposed == to.look.transposed &&
                           is_full(from) && is_full(to) && !is_diagonal(from) && !is_diagonal(to);
    if (!require_that(c, 2, B, are_alike,
                      "is sparse, so A must share its pattern, and both must be whole and transposed alike"))
        return;
    const view source = values_as_seen(use_sparse(c, A, READS, 0)).span;
    copy_pieces(c, source, values_as_seen(use_sparse(c, B, OVERWRITES, 0)).span);
}

static bool require_operand(call *c, int position, const char *name, tg_matrix A, unsigned needs)
{
    const bool is_sparse_diagonal = is_sparse(A) && !view_fault(A) && is_diagonal(outline_of(A));
    return require_matrix(c, position, name, A,
                          needs | EVERY_TYPE | (is_sparse(A) ? SPARSE : 0) | (is_sparse_diagonal ? FULL : 0));
}

void copy_sparse(call *c, tg_matrix A, tg_matrix B)
{
    const bool are_sound = is_sparse(A)
                               ? require_operand(c, 1, "A", A, 0) && require_operand(c, 2, "B", B, STORED_DIAGONAL)
                               : require_operand(c, 2, "B", B, STORED_DIAGONAL) && require_operand(c, 1, "A", A, FULL);
    if (!are_sound || !require_apart(c, 2, B, A) || !require_shape(c, 2, B, A.rows, A.cols) ||
        !require_complex_like(c, 2, B, A))
        return;
    if (is_sparse(A) && is_sparse(B) && is_diagonal(outline_of(A)) && is_diagonal(outline_of(B)))
        between_diagonals(c, A, B);
    else if (is_sparse(A) && is_sparse(B))
        copy_values(c, A, B);
    else if (is_sparse(A) && outline_of(A).course == DOWN_A_UNIT_DIAGONAL)
        laset(c, 1, 1, as_tiled(c, view_of(B), OVERWRITES));
    else if (is_sparse(A))
        (is_diagonal(outline_of(A)) ? from_diagonal : to_dense)(c, A, view_of(B));
    else if (require_that(c, 2, B, is_diagonal(outline_of(B)),
                          "is sparse, so A must be too, unless B is a tg_diagonal") &&
             require_stored_diagonal(c, B))
        to_diagonal(c, view_of(A), B);
}

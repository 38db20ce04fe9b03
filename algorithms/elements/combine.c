#include "algorithms/elements/combine.h"

#include <inttypes.h>

static bool is_repeated(view D, view B)
{
    return D.rows != B.rows || D.cols != B.cols;
}

bool require_result_for(call *c, int position, tg_matrix B, tg_matrix A)
{
    return require(c, position, B, STORED_DIAGONAL | FLOATING) && require_shape(c, position, B, A.rows, A.cols) &&
           require_complex_like(c, position, B, A) &&
           (are_one_view(view_of(A), view_of(B)) || require_apart(c, position, B, A));
}

bool require_weights_for(call *c, int position, tg_matrix D, int output, tg_matrix B)
{
    const bool fits = (D.rows == B.rows || D.rows == 1) && (D.cols == B.cols || D.cols == 1);
    /* Two wraps of one memory are not ordered, so even a line could not be read first. */
    const bool is_own_line = D.storage == B.storage && (D.rows == 1 || D.cols == 1);
    return require_that(c, position, D, fits,
                        "is %" PRId64 " x %" PRId64 ", but must be %" PRId64 " x %" PRId64
                        ", a row or a column of that, or 1 x 1",
                        D.rows, D.cols, B.rows, B.cols) &&
           require_that(c, position, D, !is_repeated(view_of(D), view_of(B)) || is_full(view_of(D)),
                        "is repeated, so it cannot be a triangle or a tg_unit view") &&
           require_complex_like(c, output, B, D) &&
           (is_own_line || are_one_view(view_of(D), view_of(B)) || require_apart(c, output, B, D));
}

/* From a piece of B to the piece of D that weighs it, or back. Where D is repeated, the size is given. */
static piece counterpart(piece p, view D, view B, piece where_repeated)
{
    const bool same_rows = D.rows == B.rows, same_cols = D.cols == B.cols;
    return (piece){same_rows ? p.row : 0, same_cols ? p.col : 0, same_rows ? p.rows : where_repeated.rows,
                   same_cols ? p.cols : where_repeated.cols};
}

/* A and B are tiles, and D may lie in several. */
static void weigh_tile(call *c, combination how, view D, view A, view B)
{
    for (piece p = {0}; next_piece(c, &p, D, D);) {
        const piece weighed = counterpart(p, D, B, (piece){.rows = B.rows, .cols = B.cols});
        task_combine(c, how, piece_of(D, p), piece_of(A, weighed), piece_of(B, weighed));
    }
}

static void combine_pieces(call *c, combination how, view D, view A, view B)
{
    for (piece p = {0}; next_piece(c, &p, A, B);) {
        const view from = piece_of(A, p), to = piece_of(B, p);
        if (D.storage)
            weigh_tile(c, how, piece_of(D, counterpart(p, D, B, (piece){.rows = 1, .cols = 1})), from, to);
        else if (how.beta != 1 || !is_all_zeros(from))
            task_combine(c, how, D, from, to);
    }
}

/* Weights that B's tasks will overwrite, such as its own diagonal or first row, are set aside first. */
static view weights_for(call *c, view D, view B)
{
    if (!is_repeated(D, B))
        D = within_band_of(D, B);
    const view weights = as_tiled(c, D, READS);
    if (c->stopped || !views_overlap(weights, B))
        return weights;
    const view kept = temporary(c, D.type, D.rows, D.cols, natural_tile(c, B.storage));
    copy_pieces(c, weights, kept);
    return kept;
}

void combine(call *c, combination how, view D, view A, view B)
{
    if (how.alpha == 0 || is_empty(B)) {
        scale_output(c, how.beta, B, false);
        return;
    }
    const bool A_is_B = are_one_view(A, B), D_is_B = are_one_view(D, B);
    if (D.storage && !D_is_B)
        D = weights_for(c, D, B);
    if (!A_is_B)
        A = as_tiled(c, within_band_of(A, B), READS);
    B = as_tiled(c, B, A_is_B || D_is_B ? UPDATES : mode_for_factor(how.beta));
    combine_pieces(c, how, D_is_B ? B : D, A_is_B ? B : A, B);
}

static void fill_tile(call *c, view D, view B)
{
    for (piece p = {0}; next_piece(c, &p, D, D);)
        task_fill(c, piece_of(D, p), piece_of(B, counterpart(p, D, B, (piece){.rows = B.rows, .cols = B.cols})));
}

void fill(call *c, view D, view B)
{
    D = weights_for(c, D, B);
    B = as_tiled(c, B, OVERWRITES);
    for (piece p = {0}; next_piece(c, &p, B, B);)
        fill_tile(c, piece_of(D, counterpart(p, D, B, (piece){.rows = 1, .cols = 1})), piece_of(B, p));
}

#include "runtime/diagonal.h"

#include "runtime/codelet_hooks.h"
#include "runtime/conform.h"
#include "runtime/storage.h"

/* Out of small blocks, a diagonal is regrouped in whole squares. Smaller ones would move less, in more messages. */
enum { LARGEST_REGROUPED_SQUARE = 256 };

/* What lies in its band, as a plain column. */
static view stored_column(view A)
{
    A = as_stored(A);
    const int64_t first = max64(0, -A.look.highest), end = min64(A.rows, 1 - A.look.lowest);
    A = part(A, first, 0, end - first, 1);
    A.look = plain_look();
    return A;
}

/* On a grid the task runs where the tile lies, so that only the diagonal travels. */
static void read_in_tile(call *c, view D, view column)
{
    const view beside = c->grid ? temporary_beside(c, D, D.type, D.rows, 1) : column;
    task_copy(c, D, beside);
    if (c->grid)
        task_copy(c, beside, column);
}

static void copy_through_square(call *c, view A, view B)
{
    const view scattered = rectangle_around(is_diagonal(A) ? A : B);
    const view square = temporary_beside(c, is_diagonal(A) ? B : A, A.type, A.rows, A.rows);
    if (is_diagonal(A)) {
        copy_pieces(c, scattered, square);
        task_copy(c, diagonal_of(square), B);
    } else {
        task_copy(c, A, diagonal_of(square));
        copy_pieces(c, square, scattered);
    }
}

static void copy_piece(call *c, view A, view B)
{
    if (A.course == DOWN_A_UNIT_DIAGONAL) {
        task_laset(c, 1, 1, B);
    } else if (is_scattered(A.storage) || is_scattered(B.storage)) {
        for (int64_t row = 0; row < A.rows; row += LARGEST_REGROUPED_SQUARE) {
            const piece p = {row, 0, min64(LARGEST_REGROUPED_SQUARE, A.rows - row), 1};
            copy_through_square(c, piece_of(A, p), piece_of(B, p));
        }
    } else if (is_diagonal(A)) {
        read_in_tile(c, A, B);
    } else {
        task_copy(c, A, B);
    }
}

void copy_diagonal(call *c, view A, view B)
{
    if (is_empty(A))
        return;
    A = stored_column(A);
    B = stored_column(B);
    for (piece p = {0}; next_piece(c, &p, A, B);)
        copy_piece(c, piece_of(A, p), piece_of(B, p));
}

#include "runtime/grid/shares.h"

#include "runtime/grid/placed.h"
#include "runtime/row_groups.h"
#include "runtime/storage.h"

static int64_t first_row(view A)
{
    return A.look.transposed ? A.col : A.row;
}

bool is_dealt_by_rows(const call *c, view A)
{
    return c->grid && A.storage->layout.grid == c->grid && c->grid->size > 1 && dealing_down(A).count == c->grid->size;
}

bool are_dealt_alike(view A, view B)
{
    const dealing a = dealing_down(A), b = dealing_down(B);
    return A.look.transposed == B.look.transposed && a.block == b.block &&
           first_row(A) % a.block == first_row(B) % b.block && dealt_to(a, first_row(A)) == dealt_to(b, first_row(B));
}

int64_t rows_in_share(view A, int holder)
{
    const dealing d = dealing_down(A);
    return dealt_before(d, holder, first_row(A) + A.rows) - dealt_before(d, holder, first_row(A));
}

view temporary_for_share(call *c, view A, int holder, tg_type type, int64_t nb)
{
    const int64_t rows = rows_in_share(A, holder);
    return A.look.transposed ? transposed(temporary_at(c, 0, holder, type, A.cols, rows, nb))
                             : temporary_at(c, holder, 0, type, rows, A.cols, nb);
}

static void copy_on_rank(call *c, view A, view B, int holder)
{
    if (c->stopped || is_empty(A) || is_empty(B))
        return;
    const int row = A.look.transposed ? 0 : holder, col = A.look.transposed ? holder : 0;
    const placed from = place_share(c, as_stored(A), row, col), to = place_share(c, as_stored(B), row, col);
    if (is_here(c, from.rank))
        copy_pieces(c, from.here, to.here);
    for (piece p = {0}; next_piece(c, &p, B, B);)
        note_use(c, piece_of(B, p), OVERWRITES);
}

void copy_from_share(call *c, view A, int holder, view share)
{
    copy_on_rank(c, A, share, holder);
}

void copy_to_share(call *c, view share, view A, int holder)
{
    copy_on_rank(c, share, A, holder);
}

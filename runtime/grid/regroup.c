/* Copies between a matrix in small blocks and one in tiles. The elements that a rank holds of any rectangle lie side by
 * side in its array, so they travel as one parcel, and are spaced out, or drawn together, where the tile lies. */
#include "runtime/codelet_hooks.h"
#include "runtime/conform.h"
#include "runtime/grid/shipping.h"
#include "runtime/grid/sums.h"
#include "runtime/storage.h"

static spacing spacing_of(dealing d, int coordinate, int64_t first_local, int64_t first_global)
{
    return (spacing){global_index(d, coordinate, first_local) - first_global, first_local % d.block, d.block,
                     (d.count - 1) * d.block};
}

static spacing spacing_from(spacing s, int64_t index)
{
    return (spacing){spaced_index(s, index), (s.phase + index) % s.block, s.block, s.gap};
}

/* A packed side may span several of the rank's own tiles. */
static void regroup_here(call *c, regrouping r, view A, view B)
{
    const view across = r.target_is_packed ? B : A;
    for (piece p = {0}; next_piece(c, &p, across, across);) {
        regrouping of_piece = r;
        of_piece.rows = spacing_from(r.rows, p.row);
        of_piece.cols = spacing_from(r.cols, p.col);
        task_regroup(c, of_piece, r.source_is_packed ? piece_of(A, p) : A, r.target_is_packed ? piece_of(B, p) : B);
    }
}

static void space_out(call *c, regrouping r, placed share, placed tile)
{
    const view packed = bring(c, share, tile.rank);
    r.source_is_packed = true;
    if (is_here(c, tile.rank))
        regroup_here(c, r, packed, tile.here);
}

/* A parcel carries its whole rectangle, and the rank that gets it keeps to the target's triangle. */
static void draw_together(call *c, regrouping r, placed tile, placed share)
{
    view source = tile.here;
    r.target_is_packed = true;
    if (!lies_on(tile, share.rank)) {
        regrouping into_parcel = r;
        into_parcel.target = r.source = plain_look();
        const view parcel = new_parcel(c, share.here, tile.rank);
        if (is_here(c, tile.rank))
            regroup_here(c, into_parcel, tile.here, parcel);
        source = carry(c, parcel, tile.rank, share.rank);
        r.source_is_packed = true;
    }
    if (is_here(c, share.rank))
        regroup_here(c, r, source, share.here);
}

static void regroup_piece(call *c, view A, view B, bool source_is_scattered)
{
    const view scattered = source_is_scattered ? A : B, in_tile = source_is_scattered ? B : A;
    const distribution *d = &scattered.storage->layout;
    settle_sum(c, in_tile, false);
    const placed tile = place_tile(c, in_tile);
    for (int col = 0; col < d->cols.count; col++) {
        for (int row = 0; row < d->rows.count; row++) {
            const placed share = place_share(c, scattered, row, col);
            if (is_empty(share.here))
                continue;
            const regrouping r = {.rows = spacing_of(d->rows, row, share.here.row, scattered.row),
                                  .cols = spacing_of(d->cols, col, share.here.col, scattered.col),
                                  .source = A.look,
                                  .target = B.look};
            if (source_is_scattered)
                space_out(c, r, share, tile);
            else
                draw_together(c, r, tile, share);
        }
    }
    note_use(c, A, READS);
    note_use(c, B, OVERWRITES);
}

void grid_regroup(call *c, view A, view B)
{
    const bool source_is_scattered = is_scattered(A.storage);
    if ((source_is_scattered ? A : B).look.transposed) {
        A = transposed(A);
        B = transposed(B);
    }
    const view tiled = source_is_scattered ? B : A;
    for (piece p = {0}; next_piece(c, &p, tiled, tiled);) {
        const view from = piece_of(A, p), to = piece_of(B, p);
        if (source_is_scattered && is_empty(from))
            task_copy(c, from, to);
        else if (!is_empty(to))
            regroup_piece(c, from, to, source_is_scattered);
    }
}

/* Copies between a matrix in small blocks and one in tiles. The elements that a rank holds of any rectangle lie side by
 * side in its array: that is its share, which is spaced out, or drawn together, where the tile lies. A message costs
 * more than a small share's bytes, so those that go the same way in a column of tiles are stacked in one parcel. */
#include "runtime/codelet_hooks.h"
#include "runtime/conform.h"
#include "runtime/grid/shipping.h"
#include "runtime/grid/sums.h"
#include "runtime/storage.h"

enum { MOST_PIECES = 32, BYTES_WORTH_A_MESSAGE = 512 << 10 };

typedef struct {
    view from, to;
    placed tile;
    /* For the coordinates in hand. */
    placed share;
    regrouping how;
} leg;

/* Pieces one below another, each within a tile. */
typedef struct {
    bool source_is_scattered;
    int count;
    double bytes;
    leg legs[MOST_PIECES];
} stack;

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

static bool stays_on_its_rank(const stack *s, const leg *l)
{
    return s->source_is_scattered ? lies_on(l->share, l->tile.rank) : lies_on(l->tile, l->share.rank);
}

static void regroup_in_place(call *c, const stack *s, leg l)
{
    l.how.source_is_packed = s->source_is_scattered;
    l.how.target_is_packed = !s->source_is_scattered;
    if (is_here(c, l.share.rank))
        regroup_here(c, l.how, s->source_is_scattered ? l.share.here : l.tile.here,
                     s->source_is_scattered ? l.tile.here : l.share.here);
}

/* A parcel carries whole rectangles, and the rank that gets it keeps to the target's triangle. */
static void load(call *c, const stack *s, leg l, view place)
{
    l.how.target = plain_look();
    l.how.target_is_packed = true;
    if (s->source_is_scattered)
        copy_pieces(c, l.share.here, place);
    else
        regroup_here(c, l.how, l.tile.here, place);
}

static void unload(call *c, const stack *s, leg l, view place)
{
    l.how.source = s->source_is_scattered ? l.how.source : plain_look();
    l.how.source_is_packed = true;
    l.how.target_is_packed = !s->source_is_scattered;
    regroup_here(c, l.how, place, s->source_is_scattered ? l.tile.here : l.share.here);
}

static bool goes_with(const leg *l, const leg *first)
{
    return l->tile.rank == first->tile.rank && !is_empty(l->share.here);
}

/* Takes the legs from `first` on that go its way, and empties their shares. */
static void send_together(call *c, stack *s, leg *first)
{
    const leg *past = s->legs + s->count;
    const int from = (s->source_is_scattered ? first->share : first->tile).rank;
    const int to = (s->source_is_scattered ? first->tile : first->share).rank;
    view parcel = {.type = first->share.here.type, .cols = first->share.here.cols, .look = plain_look()};
    for (const leg *l = first; l < past; l++)
        parcel.rows += goes_with(l, first) ? l->share.here.rows : 0;
    parcel = new_parcel(c, parcel, from);
    int64_t row = 0;
    for (const leg *l = first; l < past && is_here(c, from); l++) {
        if (goes_with(l, first)) {
            load(c, s, *l, part(parcel, row, 0, l->share.here.rows, parcel.cols));
            row += l->share.here.rows;
        }
    }
    parcel = bring(c, (placed){from, parcel, NULL}, to);
    row = 0;
    for (leg *l = first; l < past; l++) {
        if (!goes_with(l, first))
            continue;
        if (is_here(c, to))
            unload(c, s, *l, part(parcel, row, 0, l->share.here.rows, parcel.cols));
        row += l->share.here.rows;
        l->share.here.rows = 0;
    }
}

static view scattered_side(const stack *s, const leg *l)
{
    return s->source_is_scattered ? l->from : l->to;
}

static void regroup_shares(call *c, stack *s, int row, int col)
{
    for (leg *l = s->legs; l < s->legs + s->count; l++) {
        const view scattered = scattered_side(s, l);
        const distribution *d = &scattered.storage->layout;
        l->share = place_share(c, scattered, row, col);
        l->how = (regrouping){.rows = spacing_of(d->rows, row, l->share.here.row, scattered.row),
                              .cols = spacing_of(d->cols, col, l->share.here.col, scattered.col),
                              .source = l->from.look,
                              .target = l->to.look};
    }
    for (leg *l = s->legs; l < s->legs + s->count; l++) {
        if (is_empty(l->share.here))
            continue;
        if (stays_on_its_rank(s, l))
            regroup_in_place(c, s, *l);
        else
            send_together(c, s, l);
    }
}

static void regroup_stack(call *c, stack *s)
{
    if (s->count == 0 || c->stopped)
        return;
    for (leg *l = s->legs; l < s->legs + s->count; l++) {
        const view in_tile = s->source_is_scattered ? l->to : l->from;
        settle_sum(c, in_tile, false);
        l->tile = place_tile(c, in_tile);
    }
    const distribution *d = &scattered_side(s, s->legs).storage->layout;
    for (int col = 0; col < d->cols.count; col++)
        for (int row = 0; row < d->rows.count; row++)
            regroup_shares(c, s, row, col);
    for (const leg *l = s->legs; l < s->legs + s->count; l++) {
        note_use(c, l->from, READS);
        note_use(c, l->to, OVERWRITES);
    }
    s->count = 0;
    s->bytes = 0;
}

/* Its bytes are divided among all ranks, and again among those with the column's tiles. */
static bool is_high_enough(const call *c, const stack *s)
{
    return s->count == MOST_PIECES || s->bytes >= (double)BYTES_WORTH_A_MESSAGE * c->grid->size * c->grid->info.rows;
}

void grid_regroup(call *c, view A, view B)
{
    const bool source_is_scattered = is_scattered(A.storage);
    if ((source_is_scattered ? A : B).look.transposed) {
        A = transposed(A);
        B = transposed(B);
    }
    const view tiled = source_is_scattered ? B : A;
    stack s = {.source_is_scattered = source_is_scattered};
    for (piece p = {0}; next_piece(c, &p, tiled, tiled);) {
        const view from = piece_of(A, p), to = piece_of(B, p);
        if (source_is_scattered && is_empty(from)) {
            task_copy(c, from, to);
        } else if (!is_empty(to)) {
            s.legs[s.count++] = (leg){.from = from, .to = to};
            s.bytes += view_bytes(to);
        }
        if (p.row + p.rows == tiled.rows || is_high_enough(c, &s))
            regroup_stack(c, &s);
    }
}

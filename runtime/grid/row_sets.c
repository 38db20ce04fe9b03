#include "runtime/grid/row_sets.h"

#include "runtime/codelet_hooks.h"
#include "runtime/conform.h"
#include "runtime/grid/shipping.h"
#include "runtime/row_groups.h"
#include "runtime/storage.h"

enum { SEGMENTS_OF_A_TASK = 1024, LARGEST_PARCEL = 64 << 20 };

/* ---- Segments between two local matrices, a task for each pair of tiles ---- */

typedef struct {
    call *call;
    view from, to;
    bool adds;
    int count;
    piece from_rows, to_rows; /* of the tiles that the segments lie in */
    segment segments[SEGMENTS_OF_A_TASK];
} mover;

static void flush(mover *m)
{
    const view from = part(m->from, m->from_rows.row, 0, m->from_rows.rows, m->from.cols);
    const view to = part(m->to, m->to_rows.row, 0, m->to_rows.rows, m->to.cols);
    for (int64_t col = 0, cols = 0; m->count > 0 && col < from.cols; col += cols) {
        cols = min64(rows_to_next_cut(transposed(from), col), rows_to_next_cut(transposed(to), col));
        task_copy_segments(m->call, m->segments, m->count, m->adds, part(from, 0, col, from.rows, cols),
                           part(to, 0, col, to.rows, cols));
    }
    m->count = 0;
}

static void append(mover *m, int64_t from, int64_t to, int64_t rows)
{
    segment next = {(int32_t)(from - m->from_rows.row), (int32_t)(to - m->to_rows.row), (int32_t)rows, 0};
    if (m->count > 0) {
        segment *last = &m->segments[m->count - 1];
        next.before = last->before + last->rows;
        if (last->from + last->rows == next.from && last->to + last->rows == next.to) {
            last->rows += next.rows;
            return;
        }
    }
    m->segments[m->count++] = next;
}

/* Both ascend from one call to the next. */
static void move(mover *m, int64_t from, int64_t to, int64_t rows)
{
    while (rows > 0 && !m->call->stopped) {
        if (m->count == 0 || m->count == SEGMENTS_OF_A_TASK || from >= m->from_rows.row + m->from_rows.rows ||
            to >= m->to_rows.row + m->to_rows.rows) {
            flush(m);
            m->from_rows = (piece){.row = from, .rows = rows_to_next_cut(m->from, from)};
            m->to_rows = (piece){.row = to, .rows = rows_to_next_cut(m->to, to)};
        }
        const int64_t step =
            min64(rows, min64(m->from_rows.row + m->from_rows.rows - from, m->to_rows.row + m->to_rows.rows - to));
        append(m, from, to, step);
        from += step;
        to += step;
        rows -= step;
    }
}

void spread_rows(call *c, row_set set, view packed, view A)
{
    mover m = {.call = c, .from = packed, .to = A};
    for (int64_t k = 0, done = 0; k < set.count && packed.cols > 0; done += set.runs[k++].count)
        move(&m, done, set.runs[k].first, set.runs[k].count);
    flush(&m);
}

/* ---- The rows of one set that one process holds ---- */

/* Where those rows lie. The first is also the holder's side of the columns. */
typedef enum { AT_HOLDER, IN_PARCEL, AT_WORKER, SIDES } side;

/* The rows, or the columns, of a view that one coordinate of the grid holds. */
typedef struct {
    dealing dealt;
    int coordinate;
    int64_t start;
} holding;

static holding rows_held(view A, int coordinate)
{
    return (holding){dealing_down(A), coordinate, A.look.transposed ? A.col : A.row};
}

static int64_t held_before(holding h, int64_t index)
{
    return dealt_before(h.dealt, h.coordinate, h.start + index) - dealt_before(h.dealt, h.coordinate, h.start);
}

/* The index in the view of one that is held, and how many lie side by side from it on. */
static int64_t index_of_held(holding h, int64_t held, int64_t *side_by_side)
{
    const int64_t local = dealt_before(h.dealt, h.coordinate, h.start) + held;
    *side_by_side = h.dealt.count == 1 ? INT64_MAX : h.dealt.block - local % h.dealt.block;
    return global_index(h.dealt, h.coordinate, local) - h.start;
}

typedef struct {
    row_set set;
    holding rows, cols;
    int64_t first, end; /* of the rows that the two have in common, those in hand */
    bool returns, adds;
    view at[SIDES];
} exchange;

static int64_t common_rows(const exchange *x)
{
    int64_t count = 0;
    for (const row_run *r = x->set.runs; r < x->set.runs + x->set.count; r++)
        count += held_before(x->rows, r->first + r->count) - held_before(x->rows, r->first);
    return count;
}

static void move_rows_between(const exchange *x, mover *m, side from, side to)
{
    int64_t common = 0, packed = 0;
    for (const row_run *r = x->set.runs; r < x->set.runs + x->set.count && common < x->end; packed += r++->count) {
        const int64_t held = held_before(x->rows, r->first), count = held_before(x->rows, r->first + r->count) - held;
        for (int64_t k = max64(x->first - common, 0), step = 0; k < min64(count, x->end - common); k += step) {
            const int64_t row = index_of_held(x->rows, held + k, &step);
            const int64_t at[SIDES] = {held + k, common + k - x->first, packed + row - r->first};
            step = min64(step, min64(count, x->end - common) - k);
            move(m, at[from], at[to], step);
        }
        common += count;
    }
    flush(m);
}

/* In the direction of the exchange. The worker has the holder's columns spaced out among all. */
static void move_between(call *c, const exchange *x, side nearer_holder, side nearer_worker)
{
    const side from = x->returns ? nearer_worker : nearer_holder, to = x->returns ? nearer_holder : nearer_worker;
    const int64_t width = x->at[nearer_holder].cols;
    for (int64_t held = 0, cols = width; held < width; held += cols) {
        int64_t first[SIDES] = {held, held, 0};
        if (nearer_worker == AT_WORKER)
            first[AT_WORKER] = index_of_held(x->cols, held, &cols);
        cols = min64(cols, width - held);
        mover m = {.call = c,
                   .from = part(x->at[from], 0, first[from], x->at[from].rows, cols),
                   .to = part(x->at[to], 0, first[to], x->at[to].rows, cols),
                   .adds = x->adds && to == AT_HOLDER};
        move_rows_between(x, &m, from, to);
    }
}

static void send_parcel(call *c, exchange *x, int holder, int worker)
{
    const int from = x->returns ? worker : holder, to = x->returns ? holder : worker;
    const view shape = {
        .type = x->at[AT_HOLDER].type, .rows = x->at[AT_HOLDER].cols, .cols = x->end - x->first, .look = plain_look()};
    x->at[IN_PARCEL] = new_parcel(c, transposed(shape), from);
    if (is_here(c, from))
        move_between(c, x, x->returns ? IN_PARCEL : AT_HOLDER, x->returns ? AT_WORKER : IN_PARCEL);
    x->at[IN_PARCEL] = carry(c, x->at[IN_PARCEL], from, to);
    if (is_here(c, to))
        move_between(c, x, x->returns ? AT_HOLDER : IN_PARCEL, x->returns ? IN_PARCEL : AT_WORKER);
}

static placed share_as_seen(call *c, view A, int down, int across)
{
    const bool turned = A.look.transposed;
    placed share = place_share(c, as_stored(A), turned ? across : down, turned ? down : across);
    share.here = turned ? transposed(share.here) : share.here;
    share.here.look.conjugated = A.look.conjugated;
    return share;
}

static void exchange_with_holder(call *c, exchange x, view A, int worker)
{
    const placed share = share_as_seen(c, A, x.rows.coordinate, x.cols.coordinate);
    const int64_t count = is_empty(share.here) ? 0 : common_rows(&x);
    x.at[AT_HOLDER] = share.here;
    x.end = count;
    if (lies_on(share, worker)) {
        if (count > 0 && is_here(c, worker))
            move_between(c, &x, AT_HOLDER, AT_WORKER);
        return;
    }
    const int64_t step = max64(1, LARGEST_PARCEL / type_size(A.type) / max64(share.here.cols, 1));
    for (; x.first < count && !c->stopped; x.first += step) {
        x.end = min64(count, x.first + step);
        send_parcel(c, &x, share.rank, worker);
    }
}

static void note_uses(call *c, view A, access_mode mode)
{
    for (piece p = {0}; next_piece(c, &p, A, A);)
        note_use(c, piece_of(A, p), mode);
}

static void exchange_rows(call *c, row_sets sets, exchange x, view A)
{
    if (c->stopped || is_empty(A))
        return;
    for (int rank = sets.first; rank < sets.end; rank++) {
        x.set = sets.of_ranks[rank];
        for (int across = 0; across < dealing_down(transposed(A)).count; across++) {
            for (int down = 0; down < dealing_down(A).count && !c->stopped; down++) {
                x.rows = rows_held(A, down);
                x.cols = rows_held(transposed(A), across);
                exchange_with_holder(c, x, A, rank);
            }
        }
    }
    note_uses(c, A, x.returns ? UPDATES : READS);
}

void fetch_rows(call *c, row_sets sets, view A, view own)
{
    exchange_rows(c, sets, (exchange){.at[AT_WORKER] = own}, A);
}

void return_rows(call *c, row_sets sets, bool adds, view own, view A)
{
    exchange_rows(c, sets, (exchange){.returns = true, .adds = adds, .at[AT_WORKER] = own}, A);
}

void scale_in_place(call *c, tg_scalar factor, view A)
{
    if (c->stopped || is_empty(A) || factor == 1)
        return;
    for (int across = 0; across < dealing_down(transposed(A)).count; across++) {
        for (int down = 0; down < dealing_down(A).count; down++) {
            const view own = share_as_seen(c, A, down, across).here;
            for (piece p = {0}; own.storage && next_piece(c, &p, own, own);)
                task_scale(c, factor, piece_of(own, p), false);
        }
    }
    note_uses(c, A, UPDATES);
}

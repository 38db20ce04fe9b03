/* X is worked on in strips of rows. Where a grid deals out whole rows, each rank's are a strip, and the squares are
 * replicated, so that only X^T X travels. Otherwise all of X is one strip. */
#include "algorithms/polar/newton_schulz.h"
#include "algorithms/qr/panels.h"
#include "runtime/grid/shares.h"

#include <stdlib.h>

typedef struct {
    tiles given; /* in the caller's type */
    tiles slots[TALL_SLOTS], sums;
} strip;

typedef struct {
    call *c;
    bool is_in_shares;
    int64_t split;
    int count;
    strip *strips;
    tiles squares[SLOTS], sums; /* products of half are added up in floats */
} workspace;

/* ---- Products ---- */

static void multiply_strips(const workspace *w, schulz_product p)
{
    for (const strip *s = w->strips; s < w->strips + w->count; s++) {
        const tiles result = s->slots[p.result], sums = result.nt > 1 && s->sums.whole.storage ? s->sums : result;
        gemm(w->c, 1, p.alpha, s->slots[p.left], w->squares[p.right], 0, sums);
        copy_unless_same(w->c, sums.whole, result.whole);
    }
}

static void multiply_into_square(const workspace *w, schulz_product p)
{
    call *c = w->c;
    const tiles result = w->squares[p.result], sums = w->sums.whole.storage ? w->sums : result;
    if (p.beta == 0)
        laset(c, 0, 0, sums.whole);
    else
        add(c, p.beta, w->squares[p.addend].whole, 0, sums.whole);
    for (const strip *s = w->strips; p.left < TALL_SLOTS && s < w->strips + w->count; s++)
        gemm_lower(c, w->split, p.alpha, adjoint_tiles(s->slots[p.left]), s->slots[p.right], 1, sums);
    if (p.left >= TALL_SLOTS && p.alpha != 0)
        gemm_lower(c, 1, p.alpha, w->squares[p.left], w->squares[p.right], 1, sums);
    if (p.shift != 0)
        shift_diagonal(c, p.shift, sums.whole);
    copy_unless_same(c, sums.whole, result.whole);
    if (result.nt > 1)
        mirror_lower(c, result);
}

static void multiply_slots(void *arg, schulz_product p)
{
    (p.result < TALL_SLOTS ? multiply_strips : multiply_into_square)(arg, p);
}

/* ---- Work by element ---- */

/* A double, on the rank of the strip's first tile. */
static view measured(call *c, column_measure measure, view A)
{
    const view columns = temporary_beside(c, A, TG_DOUBLE, A.cols, 1), total = temporary_beside(c, A, TG_DOUBLE, 1, 1);
    for (piece p = {0}; next_piece(c, &p, A, A);)
        task_measure(c, measure, piece_of(A, p), part(columns, p.col, 0, p.cols, 1));
    task_measure(c, measure, columns, total);
    return total;
}

/* The divisor starts from the least double, so that zeros stay zeros. */
static void divide_by_measure(const workspace *w, column_measure measure, double factor, bool is_in_place)
{
    call *c = w->c;
    const view divisor = temporary(c, TG_DOUBLE, 1, 1, 1);
    task_laset(c, DBL_TRUE_MIN, DBL_TRUE_MIN, divisor);
    for (const strip *s = w->strips; s < w->strips + w->count; s++)
        task_measure(c, measure, measured(c, measure, (is_in_place ? s->slots[0] : s->given).whole), divisor);
    for (const strip *s = w->strips; s < w->strips + w->count; s++) {
        const view X = s->slots[0].whole, A = is_in_place ? X : s->given.whole;
        for (piece p = {0}; next_piece(c, &p, A, X);)
            task_combine(c, (combination){factor, .divides = true}, divisor, piece_of(A, p), piece_of(X, p));
    }
}

static void scale_in(const workspace *w, bool normalizes, tg_type type)
{
    /* Their norm may be out of range. */
    if (normalizes && type == TG_DOUBLE)
        divide_by_measure(w, LARGEST, 1, false);
    if (normalizes)
        divide_by_measure(w, EUCLIDEAN, working_scale(type), type == TG_DOUBLE);
    for (const strip *s = w->strips; !normalizes && s < w->strips + w->count; s++)
        add(w->c, working_scale(type), s->given.whole, 0, s->slots[0].whole);
}

static void scale_out(const workspace *w, int result, tg_type type)
{
    for (const strip *s = w->strips; s < w->strips + w->count; s++) {
        add(w->c, 1 / working_scale(type), s->slots[result].whole, 0, s->given.whole);
        task_check_finite_in_passing(w->c, measured(w->c, LARGEST, s->slots[result].whole));
    }
}

/* ---- The workspace ---- */

static tiles room_like(const workspace *w, view X, int holder, tg_type type, int64_t nb)
{
    return cut(w->is_in_shares ? temporary_for_share(w->c, X, holder, type, nb) : temporary_like(w->c, X, type, nb),
               nb);
}

static tiles new_square(const workspace *w, tg_type type, int64_t n, int64_t nb)
{
    return cut((w->is_in_shares ? temporary_everywhere : temporary)(w->c, type, n, n, nb), nb);
}

static void make_room(workspace *w, view X, int64_t nb, bool on_gram)
{
    const tg_type type = working_type(X.type);
    const bool is_narrow = type == TG_HALF;
    for (int i = 0; i < w->count; i++) {
        strip *s = &w->strips[i];
        s->given = w->is_in_shares ? room_like(w, X, i, X.type, nb) : cut(X, nb);
        for (int slot = 0; slot < TALL_SLOTS; slot++)
            s->slots[slot] = room_like(w, X, i, type, nb);
        if (is_narrow && nb < X.cols)
            s->sums = room_like(w, X, i, TG_FLOAT, nb);
    }
    for (int slot = TALL_SLOTS; slot < (on_gram ? SLOTS : TALL_SLOTS + 2); slot++)
        w->squares[slot] = new_square(w, type, X.cols, nb);
    if (is_narrow && !w->is_in_shares && nb < X.cols)
        w->sums = cut(part(w->strips->sums.whole, 0, 0, X.cols, X.cols), nb);
    else if (is_narrow)
        w->sums = new_square(w, TG_FLOAT, X.cols, nb);
}

static int64_t tallest_share(const workspace *w, view X)
{
    int64_t rows = 0;
    for (int i = 0; i < w->count; i++)
        rows = max64(rows, rows_in_share(X, i));
    return rows;
}

/* The input goes through X, unless it is in shares like X's. */
static void iterate(workspace *w, const schulz_steps *steps, view A, view X, int64_t nb)
{
    call *c = w->c;
    const bool on_gram = iterates_on_gram(w->is_in_shares ? tallest_share(w, X) : X.rows, X.cols);
    make_room(w, X, nb, on_gram);
    if (!c->stopped && !(w->is_in_shares && is_dealt_by_rows(c, A) && are_dealt_alike(A, X))) {
        copy_unless_same(c, A, X);
        A = X;
    }
    for (int i = 0; w->is_in_shares && i < w->count; i++)
        copy_from_share(c, A, i, w->strips[i].given.whole);
    scale_in(w, steps->normalizes, X.type);
    scale_out(w, multiply_out(steps, X.type, on_gram, (schulz_multiplier){multiply_slots, w}), X.type);
    for (int i = 0; w->is_in_shares && i < w->count; i++)
        copy_to_share(c, w->strips[i].given.whole, X, i);
}

void newton_schulz_in_tiles(call *c, const schulz_steps *steps, work all, view A, view X)
{
    const bool is_in_place = are_one_view(A, X), is_in_shares = !is_diagonal(X) && is_dealt_by_rows(c, X);
    const access_mode mode = is_in_place ? UPDATES : OVERWRITES;
    const int count = is_in_shares ? dealing_down(X).count : 1;
    const cutting planned = plan_schulz(c, all, X, count);
    X = is_in_shares ? as_it_lies(c, X, mode) : conform(c, X, mode, planned.tile).whole;
    A = is_in_place ? X : as_it_lies(c, A, READS);
    workspace w = {c, is_in_shares, planned.split, count, .strips = call_allocate(c, count, sizeof *w.strips)};
    if (w.strips && !c->stopped)
        iterate(&w, steps, A, X, planned.tile);
    free(w.strips);
}

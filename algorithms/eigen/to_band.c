/* The first stage. Each step factors a panel below the band, and applies its reflectors to the rest from both sides. */
#include "algorithms/eigen/stages.h"
#include "algorithms/qr/panels.h"

#include <stdlib.h>

/* For each row of tiles, beside its diagonal tile. The next step's V comes while this step's is still read. */
typedef struct {
    view *pairs[2], *products, *terms, *terms_in_use;
    view weights;
} workspace;

typedef struct {
    tiles A;
    int64_t number, top, width; /* its reflectors start in row `top` */
    const view *pairs, *products;
} step;

static int64_t first_tile(step s)
{
    return s.top / s.A.nb;
}

static int64_t start_of(step s, int64_t i)
{
    return max64(s.top, i * s.A.nb);
}

static int64_t extent_of(step s, int64_t i)
{
    return min64((i + 1) * s.A.nb, s.A.whole.rows) - start_of(s, i);
}

/* What is left of a tile. */
static view trailing(step s, int64_t i, int64_t j)
{
    return part(s.A.whole, start_of(s, i), start_of(s, j), extent_of(s, i), extent_of(s, j));
}

/* So many of the three parts of [V W V]. */
static view paired(step s, int64_t i, int first, int count)
{
    return part(s.pairs[i], 0, first * s.width, extent_of(s, i), count * s.width);
}

static view v_of(step s, int64_t i)
{
    return paired(s, i, 0, 1);
}

static view y_of(step s, int64_t i)
{
    return part(s.products[i], 0, 0, extent_of(s, i), s.width);
}

/* Y = A V */
static void multiply_by_reflectors(call *c, step s)
{
    schedule_in_bulk(c, s.number, s.number);
    for (int64_t i = first_tile(s); i < s.A.mt; i++)
        task_hemm(c, HERMITIAN, TG_LEFT, 1, trailing(s, i, i), v_of(s, i), 0, y_of(s, i));
    /* The first column of tiles comes last, since the panel has waited for it. */
    for (int64_t j = s.A.nt - 2; j >= first_tile(s); j--) {
        for (int64_t i = j + 1; i < s.A.mt; i++) {
            task_gemm(c, 1, trailing(s, i, j), v_of(s, j), 1, y_of(s, i));
            task_gemm(c, 1, adjoint(trailing(s, i, j)), v_of(s, i), 1, y_of(s, j));
        }
    }
}

static void find_pairs(call *c, step s, const workspace *room, view T)
{
    const view M = part(room->weights, 0, 0, s.width, s.width);
    int count = 0;
    schedule(c, s.number, s.number);
    for (int64_t i = first_tile(s); i < s.A.mt; i++) {
        room->terms_in_use[count] = part(room->terms[i], 0, 0, s.width, s.width);
        task_gemm(c, 1, adjoint(v_of(s, i)), y_of(s, i), 0, room->terms_in_use[count++]);
    }
    task_weigh_reflectors(c, room->terms_in_use, count, T, M);
    for (int64_t i = first_tile(s); i < s.A.mt; i++)
        task_pair_reflectors(c, y_of(s, i), T, M, paired(s, i, 0, 3));
}

static void update(call *c, step s)
{
    for (int64_t j = first_tile(s); j < s.A.nt; j++) {
        schedule(c, s.number, s.number + (j == first_tile(s) ? 1 : 2));
        task_rank_update(c, HERMITIAN, -1, v_of(s, j), paired(s, j, 1, 1), 1, trailing(s, j, j));
        for (int64_t i = j + 1; i < s.A.mt; i++)
            task_gemm(c, -1, paired(s, i, 0, 2), adjoint(paired(s, j, 1, 2)), 1, trailing(s, i, j));
    }
}

/* The last panel may have fewer rows than the band has diagonals, and so fewer reflectors than columns. */
static void reflect_rest_of_panel(call *c, step s, view T, view rest)
{
    const view W = temporary_beside(c, rest, rest.type, rest.rows, rest.cols);
    task_gemm(c, 1, adjoint(v_of(s, first_tile(s))), rest, 0, W);
    task_trmm(c, TG_LEFT, 1, adjoint(upper(T)), W);
    task_gemm(c, -1, v_of(s, first_tile(s)), W, 1, rest);
}

static void take_step(call *c, step s, const workspace *room, int64_t band, view tau)
{
    const int64_t col = s.top - band, rows = s.A.whole.rows - s.top;
    const view V = part(s.A.whole, s.top, col, rows, s.width);
    schedule(c, s.number, s.number);
    const view T = factor_panel(c, V, V.rows, true);
    for (int64_t i = first_tile(s); i < s.A.mt; i++)
        task_copy(c, part(unit_lower(V), start_of(s, i) - s.top, 0, extent_of(s, i), s.width), v_of(s, i));
    if (s.width < band)
        reflect_rest_of_panel(c, s, T, part(s.A.whole, s.top, col + s.width, rows, band - s.width));
    multiply_by_reflectors(c, s);
    find_pairs(c, s, room, T);
    update(c, s);
    if (tau.storage)
        copy_tau(c, T, part(tau, col, 0, s.width, 1));
}

/* Its lists are one allocation, which starts with pairs[0]. That is NULL if it has stopped the call. */
static workspace begin_workspace(call *c, tiles A, int64_t width)
{
    view *views = call_allocate(c, 5 * A.mt, sizeof *views);
    if (!views)
        return (workspace){0};
    const workspace room = {{views, views + A.mt},
                            views + 2 * A.mt,
                            views + 3 * A.mt,
                            views + 4 * A.mt,
                            temporary(c, A.whole.type, width, width, width)};
    for (int64_t i = 0; i < A.mt; i++) {
        const view home = tile(A, i, i);
        room.pairs[0][i] = temporary_beside(c, home, home.type, home.rows, 3 * width);
        room.pairs[1][i] = temporary_beside(c, home, home.type, home.rows, 3 * width);
        room.products[i] = temporary_beside(c, home, home.type, home.rows, width);
        room.terms[i] = temporary_beside(c, home, home.type, width, width);
    }
    return room;
}

void reduce_to_band(call *c, tiles A, int64_t width, view tau)
{
    const int64_t order = A.whole.rows;
    const workspace room = begin_workspace(c, A, width);
    if (!room.pairs[0])
        return;
    for (int64_t number = 0, top = width; top < order && !c->stopped; number++, top += width)
        take_step(c, (step){A, number, top, min64(width, order - top), room.pairs[number % 2], room.products}, &room,
                  width, tau);
    free(room.pairs[0]);
}

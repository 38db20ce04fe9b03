/* The dynamically weighted Halley iteration, X = X (a I + b X^H X) (I + c X^H X)^-1. */
#include "algorithms/polar/core.h"
#include "algorithms/solvers/solvers.h"

#include <math.h>

/* Up to this c, I + c X^H X is conditioned well enough to be formed. */
static const double LARGEST_FOR_CHOLESKY = 100;

typedef struct {
    double a, b, c;
} weights;

/* Those that raise `least` the most. */
static weights weights_for(double least)
{
    const double square = least * least, d = cbrt(4 * (1 - square) / (square * square)), root = sqrt(1 + d);
    const double a = root + sqrt(8 - 4 * d + 8 * (2 - square) / (square * root)) / 2, b = (a - 1) * (a - 1) / 4;
    return (weights){a, b, a + b - 1};
}

static double raised(double least)
{
    const weights w = weights_for(least);
    return fmin(least * (w.a + w.b * least * least) / (1 + w.c * least * least), 1);
}

int qdwh_iterations(tg_type type, double least)
{
    int count = 0;
    for (; count == 0 || 1 - least > 4 * epsilon_of(type); count++)
        least = raised(least);
    return count;
}

/* The tiles of its upper triangle, which include all that the reflectors reach. */
static void set_bottom_to_identity(call *c, const polar_core *p)
{
    for (int64_t j = 0; j < p->bottom.nt; j++)
        for (int64_t i = 0; i <= j; i++)
            task_laset(c, 0, 1, tile(p->bottom, i, j));
}

/* With [sqrt(c) X; I] = [Q1; Q2] R, X (I + c X^H X)^-1 = Q1 Q2^H / sqrt(c). The stack is a band, and Q2 a triangle. */
static void divide_by_qr(call *c, const polar_core *p, double weight)
{
    const qr_factors F = {p->stack, .T = p->T, .subdiagonals = p->stack.whole.rows - p->X.whole.rows};
    add(c, sqrt(weight), p->X.whole, 0, p->top.whole);
    set_bottom_to_identity(c, p);
    geqrf(c, F);
    orgqr(c, F, p->stack);
    trmm(c, 1 / sqrt(weight), cut(upper(p->bottom.whole), p->top.nb), adjoint_tiles(p->top));
}

static void divide_by_cholesky(call *c, const polar_core *p, double weight)
{
    const tiles L = cut(adjoint(upper(p->bottom.whole)), p->top.nb);
    rank_update(c, HERMITIAN, 1, weight, adjoint_tiles(p->X), (tiles){0}, 0, L);
    shift_diagonal(c, 1, L.whole);
    potrf(c, L);
    copy_pieces(c, p->X.whole, p->top.whole);
    potrs(c, L, adjoint_tiles(p->top));
}

void qdwh(call *c, const polar_core *p, double least)
{
    for (int left = qdwh_iterations(p->X.whole.type, least); left > 0; left--) {
        const weights w = weights_for(least);
        (w.c > LARGEST_FOR_CHOLESKY ? divide_by_qr : divide_by_cholesky)(c, p, w.c);
        add(c, w.a - w.b / w.c, p->top.whole, w.b / w.c, p->X.whole);
        least = raised(least);
    }
}

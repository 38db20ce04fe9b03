/* The eigenpairs of a leaf, by implicit QL steps. Each lane repeats the steps, and rotates its own rows of Q. */
#ifndef CODELETS_TRIDIAGONAL_LEAVES_H
#define CODELETS_TRIDIAGONAL_LEAVES_H

#include "codelets/tridiagonal/table.h"

enum { STEPS_FOR_AN_EIGENVALUE = 30 };

typedef struct {
    double d[LARGEST_LEAF], e[LARGEST_LEAF];
    int order;
    double *Q;
    int64_t ld;
} tridiagonal_leaf;

HOST_AND_GPU void rotate_columns(const tridiagonal_leaf *t, int left, double cosine, double sine)
{
    double *a = t->Q + left * t->ld, *b = a + t->ld;
    for (int i = OWN_LANE; i < t->order; i += LANES) {
        const double of_a = a[i], of_b = b[i];
        a[i] = cosine * of_a - sine * of_b;
        b[i] = sine * of_a + cosine * of_b;
    }
}

/* With Wilkinson's shift from the top, on the rows from top to bottom, none of whose couplings is zero. */
HOST_AND_GPU void take_ql_step(tridiagonal_leaf *t, int top, int bottom)
{
    double *d = t->d, *e = t->e;
    const double half_gap = (d[top + 1] - d[top]) / 2;
    const double to_shift = e[top] * (e[top] / (half_gap + copysign(hypot(half_gap, e[top]), half_gap)));
    /* In a cluster, the shift itself would round to d[top]. */
    double kept = (d[bottom] - d[top]) + to_shift, bulge = e[bottom - 1];
    for (int i = bottom - 1; i >= top; i--) {
        const double length = hypot(kept, bulge);
        const bool turns = length > NEGLIGIBLE * NEGLIGIBLE * NEGLIGIBLE * NEGLIGIBLE;
        const double cosine = turns ? kept / length : 1, sine = turns ? bulge / length : 0;
        const double mixed = sine * (d[i] - d[i + 1]) + 2 * cosine * e[i];
        if (i + 1 < bottom)
            e[i + 1] = turns ? length : kept;
        d[i] -= sine * mixed;
        d[i + 1] += sine * mixed;
        kept = e[i] = cosine * mixed - e[i];
        if (i > top) {
            bulge = sine * e[i - 1];
            e[i - 1] *= cosine;
        }
        rotate_columns(t, i, cosine, sine);
    }
}

HOST_AND_GPU bool diagonalize(tridiagonal_leaf *t)
{
    double largest = 0;
    for (int i = 0; i < t->order; i++)
        largest = fmax(largest, fmax(fabs(t->d[i]), fabs(t->e[i])));
    const double tolerance = fmax(2 * ROUNDOFF * largest, NEGLIGIBLE);
    for (int top = 0, steps = 0; top < t->order;) {
        int bottom = top;
        while (fabs(t->e[bottom]) > tolerance)
            bottom++;
        t->e[bottom] = 0;
        if (bottom == top)
            top++;
        else if (steps++ < STEPS_FOR_AN_EIGENVALUE * t->order)
            take_ql_step(t, top, bottom);
        else
            return false;
    }
    return true;
}

/* The job's `own` is for the vectors. What the merges will add at the leaf's ends is taken off first. */
HOST_AND_GPU void solve_leaf(const merge_job *m, int node)
{
    const int start = node_start(m->level, node), end = node_start(m->level, node + 1);
    tridiagonal_leaf t = {{0}, {0}, end - start, cell(m->own, 0, start), m->own.ld};
    for (int j = 0; j < t.order; j++) {
        const double above = coupling_above(m->T, m->level, start + j);
        const double below = coupling_above(m->T, m->level, start + j + 1);
        const bool is_last = j == t.order - 1;
        t.d[j] = tamed(*cell(m->T, 0, start + j)) - (j == 0 ? fabs(above) : 0) - (is_last ? fabs(below) : 0);
        t.e[j] = is_last ? 0 : below;
        for (int i = OWN_LANE; i < t.order; i += LANES)
            t.Q[j * t.ld + i] = i == j;
    }
    if (!diagonalize(&t))
        *m->info = 1;
    for (int j = 0; j < t.order; j++) {
        if (OWN_LANE == 0) {
            *cell(m->result, EIGENVALUE, start + j) = t.d[j];
            *cell(m->result, FIRST_ELEMENT, start + j) = t.Q[j * t.ld];
        }
        if (OWN_LANE == (t.order - 1) % LANES)
            *cell(m->result, LAST_ELEMENT, start + j) = t.Q[j * t.ld + t.order - 1];
    }
}

#endif

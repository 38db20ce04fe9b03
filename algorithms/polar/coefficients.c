/* Each step is the odd quintic that is nearest to 1 on the interval that the steps before have left, as in Polar
 * Express (arXiv 2505.16932). */
#include "algorithms/polar/newton_schulz.h"

#include <math.h>
#include <string.h>

enum { UNKNOWNS = 4, EXCHANGES = 8 };
/* From the first number of steps to the second, more of them bring the result nearer to 1. Otherwise each widens the
 * range of singular values that get there. */
enum { FEW_STEPS = 5, ENOUGH_STEPS = 8 };

static const double USUAL_LEAST = 1e-3, GAIN_OF_A_STEP = 3.5;
/* The caller may have only estimated it. */
static const double LARGEST_GIVEN_NORM = 1.05;
/* A step for a wider interval would bring some large values near 0, where rounding errors tell. */
static const double WIDEST_RATIO = 40;
/* Of a narrower interval, the equations say nothing that rounding does not swamp. */
static const double NARROWEST = 4e-3;

typedef struct {
    double least, most;
} interval;

static double value_at(schulz_step p, double x)
{
    return x * (p.a + x * x * (p.b + x * x * p.c));
}

static schulz_step stretched(schulz_step p, double across, double up)
{
    const double square = across * across;
    return (schulz_step){up * p.a / across, up * p.b / across / square, up * p.c / across / square / square};
}

/* Whose distances from 1 at the points are equal, and alternate in sign. */
static schulz_step alternating_at(const double points[UNKNOWNS])
{
    double rows[UNKNOWNS][UNKNOWNS + 1];
    for (int i = 0; i < UNKNOWNS; i++) {
        const double x = points[i], cube = x * x * x;
        memcpy(rows[i], (const double[]){x, cube, cube * x * x, i % 2 ? -1 : 1, 1}, sizeof rows[i]);
    }
    for (int k = 0; k < UNKNOWNS; k++) {
        for (int i = 0; i < UNKNOWNS; i++) {
            const double factor = i == k ? 0 : rows[i][k] / rows[k][k];
            for (int j = k; j <= UNKNOWNS; j++)
                rows[i][j] -= factor * rows[k][j];
        }
    }
    return (schulz_step){rows[0][UNKNOWNS] / rows[0][0], rows[1][UNKNOWNS] / rows[1][1],
                         rows[2][UNKNOWNS] / rows[2][2]};
}

/* By Remez's exchange. */
static schulz_step nearest_to_one(interval on)
{
    const double middle = (on.least + on.most) / 2, radius = (on.most - on.least) / 2;
    schulz_step p = stretched((schulz_step){15.0 / 8, -10.0 / 8, 3.0 / 8}, middle, 1);
    double points[UNKNOWNS] = {on.least, middle - radius / 2, middle + radius / 2, on.most};
    for (int i = 0; i < EXCHANGES && radius > NARROWEST * middle; i++) {
        p = alternating_at(points);
        const double root = sqrt(9 * p.b * p.b - 20 * p.a * p.c);
        points[1] = sqrt((-3 * p.b - root) / (10 * p.c));
        points[2] = sqrt((-3 * p.b + root) / (10 * p.c));
    }
    return p;
}

void choose_coefficients(tg_type type, schulz_steps *steps)
{
    /* For what rounding adds to the largest values, which would grow from step to step. */
    const double margin = type == TG_DOUBLE ? 1e-6 : type == TG_FLOAT ? 1e-3 : 2e-2;
    const int spare = steps->count - clamped(steps->count, FEW_STEPS, ENOUGH_STEPS);
    interval now = {fmax(USUAL_LEAST / pow(GAIN_OF_A_STEP, spare), fmin(epsilon_of(type), USUAL_LEAST)),
                    steps->normalizes ? 1 : LARGEST_GIVEN_NORM};
    for (int i = 0; i < steps->count; i++) {
        now.most *= 1 + margin;
        const schulz_step p = nearest_to_one((interval){fmax(now.least, now.most / WIDEST_RATIO), now.most});
        steps->each[i] = stretched(p, 1, 2 / (value_at(p, now.least) + value_at(p, now.most)));
        now = (interval){value_at(steps->each[i], now.least), value_at(steps->each[i], now.most)};
    }
}

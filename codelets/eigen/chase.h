/* What the chase of bulges shares between a core and a GPU. */
#ifndef CODELETS_EIGEN_CHASE_H
#define CODELETS_EIGEN_CHASE_H

#include "codelets/eigen/band.h"
#include "codelets/elements/element.h"

#include <math.h>

/* A step takes the first row of the next step of the sweep before. */
enum { STEPS_BEHIND = 2, SWEEP_IS_DONE = INT32_MAX };

typedef struct {
    operand band, reflectors; /* these have no data unless they are kept */
    sweep_batch batch;
    int order, first_sweep, sweeps;
} chase;

/* H = I - tau v v^H, with H^H x = (beta, 0, ...) for a real beta. v starts with 1, and the rest is x times `factor`. */
typedef struct {
    number tau, factor;
    double beta;
} reflector;

/* From x's first element and the squares of the others. The matrix has a norm near 1, so no square overflows, and a
 * column whose squares underflow counts as zeros. */
HOST_AND_GPU reflector reflector_for(number first, double other_squares)
{
    const double unwanted = other_squares + first.im * first.im, square = unwanted + first.re * first.re;
    if (unwanted == 0 || square < 0x1p-900) {
        const reflector none = {{0, 0}, {0, 0}, first.re};
        return none;
    }
    const double beta = -copysign(sqrt(square), first.re), pivot = first.re - beta;
    const double over_beta = 1 / beta, over_square = 1 / (pivot * pivot + first.im * first.im);
    const reflector h = {
        {-pivot * over_beta, -first.im * over_beta}, {pivot * over_square, -first.im * over_square}, beta};
    return h;
}

HOST_AND_GPU int64_t place_of_reflector(const chase *p, int sweep, int step)
{
    return reflector_at(&p->reflectors, block_of_step(p->batch, sweep / BAND, step), sweep % BAND);
}

/* Returns the step's tau. v has the reflector of the step before, with `tau_before`, and gets this one's. */
number take_chase_step(const operand *band, int row, bool is_first, number tau_before, double v[2 * BAND]);

C_LINKAGE void launch_chase(job *j, const chase *p);

#endif

/* What a few random vectors show of a matrix, for n^2 operations. */
#include "algorithms/polar/core.h"
#include "runtime/log.h"

#include <math.h>

enum { POWERS = 4, BOUNDING_SEED = 0, JUDGING_SEED = 1 };

/* The length of the probes' components along any one vector. It is shorter once in millions of draws. */
static const double LEAST_COMPONENT = 0.2;

static tiles room_for_probes(call *c, tiles like)
{
    return cut(temporary(c, like.whole.type, like.whole.rows, THIN_COLUMNS, like.nb), like.nb);
}

static tiles new_probes(call *c, tiles like, int64_t seed)
{
    const tiles Z = room_for_probes(c, like);
    randomize(c, (noise){seed, .spread = 1}, Z.whole);
    return Z;
}

static view length_of(call *c, view A)
{
    return norm_by_columns(c, EUCLIDEAN, EUCLIDEAN, A);
}

static view length_of_power(call *c, triangular_algorithm *apply, tiles R)
{
    const tiles Z = new_probes(c, R, BOUNDING_SEED);
    for (int power = 0; power < POWERS; power++)
        apply(c, 1, power % 2 ? adjoint_tiles(R) : R, Z);
    return length_of(c, Z.whole);
}

singular_bounds bound_singular_values(call *c, tiles R)
{
    enum { NORM, GROWN, SOLVED, COUNT };
    view numbers[COUNT];
    numbers[NORM] = length_of(c, R.whole);
    numbers[GROWN] = length_of_power(c, trmm, R);
    numbers[SOLVED] = length_of_power(c, trsm, R);
    /* A dry run goes by these, of a matrix that is all but singular. */
    double lengths[COUNT] = {1, 1, LEAST_COMPONENT * pow(4 * epsilon_of(R.whole.type), -POWERS)};
    await_numbers(c, numbers, COUNT, lengths);
    const double least = pow(LEAST_COMPONENT / lengths[SOLVED], 1.0 / POWERS);
    const double most = fmin(lengths[NORM], pow(lengths[GROWN] / LEAST_COMPONENT, 1.0 / POWERS));
    return (singular_bounds){lengths[NORM], isfinite(least) ? fmin(least, most) : 0, most};
}

static tiles times_probes(call *c, tiles A, tiles Z)
{
    const tiles product = room_for_probes(c, Z);
    gemm(c, 1, 1, A, Z, 0, product);
    return product;
}

/* For the polar factor, X^H X = I, and H = M^H X makes X H = M. */
polar_verdict judge_polar_factor(call *c, const polar_core *p, double norm_of_m)
{
    enum { PROBED, RESIDUAL, LOSS, COUNT };
    view numbers[COUNT];
    const tiles Z = new_probes(c, p->M, JUDGING_SEED), XZ = times_probes(c, p->X, Z), MZ = times_probes(c, p->M, Z);
    numbers[PROBED] = length_of(c, Z.whole);
    gemm(c, 1, -1, p->X, times_probes(c, adjoint_tiles(p->M), XZ), 1, MZ);
    gemm(c, 1, -1, adjoint_tiles(p->X), XZ, 1, Z);
    numbers[RESIDUAL] = length_of(c, MZ.whole);
    numbers[LOSS] = length_of(c, Z.whole);
    double lengths[COUNT] = {1, 0, 0};
    await_numbers(c, numbers, COUNT, lengths);

    /* As Frobenius norms, in epsilons. */
    const double n = (double)p->M.whole.rows, unit = epsilon_of(p->M.whole.type) * lengths[PROBED] / sqrt(n);
    const double residual = lengths[RESIDUAL] / norm_of_m / unit, loss = lengths[LOSS] / unit;
    log_line(TG_LOG_DECISIONS, "%s: the polar factor has a residual of %.3g epsilons, and is %.3g from orthonormal",
             c->routine, residual, loss);
    return (polar_verdict){residual / (24 + 2 * sqrt(n)), loss / (24 + 2 * n)};
}

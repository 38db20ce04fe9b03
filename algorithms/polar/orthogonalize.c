/* QDWH leaves zero singular values as they are. And its QR has no pivoting, so it is not backward stable where early
 * columns are small or dependent. A singular M, or one that fails the verdict, is therefore shaken: a unitary W brings
 * its large singular values into the early columns, and noise as large as its rounding errors makes it regular. */
#include "algorithms/polar/core.h"
#include "runtime/log.h"
#include "runtime/options.h"

#include <math.h>

enum { MOST_SHAKES = 3, FIRST_SEED = 2 };
enum { VALUES_FAILED = 1, VECTORS_FAILED = 2 };

/* In epsilons: a lower bound from which M counts as singular, and the noise. */
static const double SINGULAR_BOUND = 2, NOISE = 2;
/* Likewise, by which equal rows are told apart, lest their rounding errors in a QR all add up. */
static const double DITHER = 64;
/* That the noise leaves a singular value below the bound that is assumed for it, or its square on later tries. */
static const double CHANCE_OF_LESS = 1e-3;

/* A verdict above 1 is worth another try, and after the last one above this is a failure. */
static const double WORST_VERDICT = 4;

typedef struct {
    const polar_core *core;
    double norm, most;      /* of M, and of its singular values */
    int64_t allowed, taken; /* iterations */
} progress;

/* Too few iterations are best spent on the largest singular values. */
static void iterate(call *c, progress *so_far, double least, double most)
{
    const polar_core *p = so_far->core;
    const tg_type type = p->M.whole.type;
    least /= most;
    while (qdwh_iterations(type, least) > so_far->allowed - so_far->taken)
        least = least < 0.25 ? 2 * least : (1 + least) / 2;
    so_far->taken += qdwh_iterations(type, least);
    log_line(TG_LOG_DECISIONS, "%s: %d iterations, for singular values within a factor of %.3g", c->routine,
             qdwh_iterations(type, least), 1 / least);
    add(c, 1 / most, p->M.whole, 0, p->X.whole);
    qdwh(c, p, least);
}

/* The Q of M^H G, for a random G. That of G alone would leave the columns before a gap in the singular values as
 * ill-conditioned as a random square, which now and then costs three digits. */
static qr_factors revealing_unitary(call *c, const polar_core *p, int64_t seed)
{
    const int64_t nb = p->M.nb;
    const qr_factors W = {cut(temporary_like(c, p->top.whole, p->T.type, nb), nb),
                          .T = temporary_like(c, p->T, p->T.type, nb)};
    randomize(c, (noise){seed, .spread = 1}, p->top.whole);
    gemm(c, 1, 1, adjoint_tiles(p->M), p->top, 0, W.packed);
    randomize(c, (noise){seed + 2, .relative_spread = DITHER * epsilon_of(p->T.type)}, W.packed.whole);
    geqrf(c, W);
    return W;
}

static void iterate_shaken(call *c, progress *so_far, int number)
{
    const polar_core *p = so_far->core;
    const double n = (double)p->M.whole.rows, spread = NOISE * epsilon_of(p->M.whole.type);
    const int64_t seed = FIRST_SEED + 3 * number;
    log_line(TG_LOG_DECISIONS, "%s: the columns are mixed, and noise is added", c->routine);
    const storage *earlier = c->temporaries;
    const qr_factors W = revealing_unitary(c, p, seed);
    ormqr(c, W, true, adjoint_tiles(p->M));
    randomize(c, (noise){seed + 1, spread * so_far->norm / n, .relative_spread = spread}, p->M.whole);
    iterate(c, so_far, pow(CHANCE_OF_LESS, number > 0 ? 2 : 1) * spread * so_far->norm / (n * sqrt(3 * n)),
            so_far->most + 8 * spread * so_far->norm);
    ormqr(c, W, false, adjoint_tiles(p->M));
    ormqr(c, W, false, adjoint_tiles(p->X));
    drop_temporaries_after(c, earlier);
}

static bool is_enough(polar_verdict verdict, bool needs_null_space)
{
    return verdict.residual <= 1 && (verdict.loss <= 1 || !needs_null_space);
}

int orthogonalize(call *c, const polar_core *p, tiles R, bool needs_null_space)
{
    const singular_bounds bounds = bound_singular_values(c, R);
    if (!(bounds.norm > 0)) {
        set_identity(c, p->X.whole);
        return 0;
    }
    const int64_t asked = option_number(c->ctx, OPTION_MAX_ITERATIONS);
    progress so_far = {p, bounds.norm, bounds.most, .allowed = asked == AUTO ? INT64_MAX : asked};
    polar_verdict verdict = {INFINITY, INFINITY};
    if (bounds.least > SINGULAR_BOUND * epsilon_of(R.whole.type) * bounds.most) {
        iterate(c, &so_far, bounds.least, bounds.most);
        verdict = judge_polar_factor(c, p, bounds.norm);
    }
    for (int shake = 0; shake < MOST_SHAKES && so_far.taken < so_far.allowed && !is_enough(verdict, needs_null_space);
         shake++) {
        iterate_shaken(c, &so_far, shake);
        verdict = judge_polar_factor(c, p, bounds.norm);
    }
    if (!(verdict.residual <= WORST_VERDICT))
        call_fail(c, TG_NO_CONVERGENCE, VALUES_FAILED,
                  "the iteration reached its bound, and none of the results holds");
    else if (needs_null_space && !(verdict.loss <= WORST_VERDICT))
        call_fail(c, TG_NO_CONVERGENCE, VECTORS_FAILED,
                  "the iteration reached its bound; the singular values or H hold, but the vectors do not");
    return (int)so_far.taken;
}

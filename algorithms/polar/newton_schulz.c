#include "algorithms/polar/newton_schulz.h"

#include "algorithms/qr/panels.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool suits_one_task(call *c, view A)
{
    if (suits_one_gpu_task(c, schulz_scratch_bytes(A)))
        return true;
    return !c->grid && !has_gpu(c) && A.rows <= largest_common_tile(c) &&
           cutting_for_stage(c, work_on(GEMM, A.type, A.rows, A.cols, A.cols)).tile >= A.rows;
}

static void conform_and_iterate(call *c, const schulz_steps *steps, view A, view X)
{
    work all = work_on(GEMM, A.type, A.cols, A.cols, schulz_depth(steps, A.rows, A.cols));
    all.arithmetic = arithmetic_for(c, A.type);
    if (!suits_one_task(c, A)) {
        newton_schulz_in_tiles(c, steps, all, A, X);
        return;
    }
    plan_in_tiles(c, all, A.rows, task_time(main_processor(c), all));
    const bool is_in_place = are_one_view(A, X);
    const view result = conform(c, X, is_in_place ? UPDATES : OVERWRITES, A.rows).whole;
    task_newton_schulz(c, steps, is_in_place ? result : conform(c, A, READS, A.rows).whole, result);
}

static bool require_coefficients(call *c, int64_t steps, const double *coefficients)
{
    double digest = 0;
    for (int64_t i = 0; coefficients && i < 3 * steps; i++) {
        if (!require_that(c, 3, coefficients, isfinite(coefficients[i]), "has %g for step %" PRId64 ", counted from 0",
                          coefficients[i], i / 3))
            return false;
        digest += (double)(i + 1) * coefficients[i];
    }
    call_note(c, "coefficients", digest);
    return true;
}

static bool require_real_matrices(call *c, tg_matrix A, tg_matrix X)
{
    return require(c, 4, A, FULL | FLOATING) &&
           (!is_complex(tg_type_of(A)) ||
            refuse(c, TG_UNSUPPORTED, 4, "A", "is complex, but this routine takes real types; tg_polar takes it")) &&
           require(c, 5, X, FULL | STORED_DIAGONAL | FLOATING) && require_type_like(c, 5, X, A) &&
           require_shape(c, 5, X, A.rows, A.cols) &&
           (are_one_view(view_of(A), view_of(X)) || require_apart(c, 5, X, A));
}

/* Either way up is tall for a square, which takes the one that it is stored in. */
static view upright(view A, view like)
{
    const bool is_turned = A.rows == A.cols ? like.look.transposed : A.rows < A.cols;
    A.look.conjugated = false;
    return is_turned ? transposed(A) : A;
}

tg_status tg_newton_schulz(tg_context *ctx, unsigned flags, int64_t steps, const double *coefficients, tg_matrix A,
                           tg_matrix X)
{
    call *c = call_begin(ctx, __func__);
    call_note(c, "flags", flags);
    call_note(c, "steps", (double)steps);
    if (!require_real_matrices(c, A, X) ||
        !require_that(c, 1, flags, (flags & ~(unsigned)(TG_NORMALIZED | TG_NARROW_SUMS)) == 0,
                      "is %u, but must be 0, TG_NORMALIZED, TG_NARROW_SUMS or both", flags) ||
        !require_that(c, 2, steps, steps >= 0 && steps <= MOST_SCHULZ_STEPS, "is %" PRId64 ", but must be from 0 to %d",
                      steps, MOST_SCHULZ_STEPS) ||
        !require_coefficients(c, steps, coefficients) || A.rows == 0 || A.cols == 0)
        return call_end(c);
    schulz_steps all = {!(flags & TG_NORMALIZED), .count = (int)steps};
    if (coefficients)
        memcpy(all.each, coefficients, (size_t)steps * sizeof *all.each);
    else
        choose_coefficients(tg_type_of(A), &all);
    c->sums_in_half = (flags & TG_NARROW_SUMS) && working_type(tg_type_of(A)) == TG_HALF;
    conform_and_iterate(c, &all, upright(view_of(A), view_of(X)), upright(view_of(X), view_of(X)));
    return call_end(c);
}

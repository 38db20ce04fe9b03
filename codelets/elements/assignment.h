/* The one loop behind copy, laset, fill, add, scale and divide. In the target's band,
 * target = alpha (source, perhaps times or over the weights) + beta target. */
#ifndef CODELETS_ELEMENTS_ASSIGNMENT_H
#define CODELETS_ELEMENTS_ASSIGNMENT_H

#include "codelets/elements/run.h"

#include <math.h>

typedef enum { UNWEIGHTED, TIMES_WEIGHTS, OVER_WEIGHTS } weighting;

typedef struct {
    strided source, weights, target;
    int64_t rows, cols;
    number alpha, beta;
    weighting weighting;
    bool real_diagonal;
} assignment;

ALWAYS_INLINE bool is_exactly(number value, double real)
{
    return value.re == real && value.im == 0;
}

static inline bool only_copies(const assignment *a)
{
    return a->weighting == UNWEIGHTED && is_exactly(a->alpha, 1) && is_exactly(a->beta, 0) && !a->real_diagonal;
}

static inline bool has_imaginary_parts(const assignment *a)
{
    return is_complex_format(a->source.format) || is_complex_format(a->weights.format) ||
           is_complex_format(a->target.format);
}

/* By Smith's method, which squares neither part of the divisor. */
ALWAYS_INLINE number over(number x, number divisor)
{
    /* Or the length would overflow, and make a zero of any quotient. */
    const number shrink = make_number(fabs(divisor.re) + fabs(divisor.im) > 0x1p1023 ? 0.5 : 1, 0);
    x = times(shrink, x);
    divisor = times(shrink, divisor);
    const bool is_steep = fabs(divisor.im) > fabs(divisor.re);
    const number top = is_steep ? make_number(x.im, -x.re) : x;
    const number bottom = is_steep ? make_number(divisor.im, -divisor.re) : divisor;
    const double slope = bottom.im == 0 ? 0 : bottom.im / bottom.re, length = bottom.re + bottom.im * slope;
    const number turned = times(make_number(1, -slope), top);
    return make_number(turned.re / length, turned.im / length);
}

ALWAYS_INLINE void scale_run(number factor, run_values *x, bool has_im)
{
    if (is_exactly(factor, 1))
        return;
    FOR_EACH_IN_RUN (k)
        set_value(x, k, times(make_number(factor.re, has_im ? factor.im : 0), value_in(x, k, has_im)), has_im);
}

ALWAYS_INLINE void weigh_run(const assignment *a, run r, run_values *x, bool has_im)
{
    run_values w;
    load_run(&a->weights, r, &w, has_im);
    if (a->weighting == TIMES_WEIGHTS) {
        FOR_EACH_IN_RUN (k)
            set_value(x, k, times(value_in(&w, k, has_im), value_in(x, k, has_im)), has_im);
    } else {
        FOR_EACH_IN_RUN (k)
            set_value(x, k,
                      has_im ? over(value_in(x, k, true), value_in(&w, k, true)) : make_number(x->re[k] / w.re[k], 0),
                      has_im);
    }
}

ALWAYS_INLINE void add_target_to_run(const assignment *a, run r, run_values *x, bool has_im)
{
    run_values old;
    load_run(&a->target, r, &old, has_im);
    scale_run(a->beta, &old, has_im);
    FOR_EACH_IN_RUN (k)
        set_value(x, k, plus(value_in(x, k, has_im), value_in(&old, k, has_im)), has_im);
}

/* Each element is loaded before it is stored, so an input may be the target itself. */
ALWAYS_INLINE void assign_run(const assignment *a, run r, bool has_im)
{
    const stretch written = stretch_in_band(r, &a->target.seen);
    if (written.first > written.last)
        return;
    run_values x;
    load_run(&a->source, r, &x, has_im);
    if (a->weighting != UNWEIGHTED)
        weigh_run(a, r, &x, has_im);
    scale_run(a->alpha, &x, has_im);
    if (!is_exactly(a->beta, 0))
        add_target_to_run(a, r, &x, has_im);
    if (has_im && a->real_diagonal) {
        const int real_row = row_on_diagonal(r, &a->target.seen);
        FOR_EACH_IN_RUN (k)
            x.im[k] = k * r.step == real_row ? 0 : x.im[k];
    }
    store_run(&a->target, r, &x, has_im);
}

/* Within a running job, wherever that is. */
void assign(const job *j, assignment a);
C_LINKAGE void launch_assignment(const assignment *a, void *stream);
/* Launches nothing, and says so, unless it is a plain one. */
C_LINKAGE bool launch_on_rectangle(const assignment *a, void *stream);

#endif

/* A column's measure while it is being taken. NaN always wins. */
#ifndef CODELETS_ELEMENTS_TALLY_H
#define CODELETS_ELEMENTS_TALLY_H

#include "codelets/elements/measure.h"
#include "codelets/elements/run.h"

#include <math.h>

typedef struct {
    column_measure measure;
    strided tile, other;
    int64_t rows, cols;
    operand totals; /* a plain column of doubles, real or complex */
    bool replaces;  /* the totals, which may then have any type */
    bool has_im;
} measurement;

/* Squares are summed in three ranges, as Blue proposed, so that none overflows or underflows. */
typedef struct {
    number value;
    double small, large;
} tally;

#define TALLY_SMALL 0x1p-480
#define TALLY_LARGE 0x1p480
#define TALLY_SCALE 0x1p600

ALWAYS_INLINE double larger(double a, double b)
{
    return b > a || b != b ? b : a;
}

HOST_AND_GPU double length_of(double a, double b)
{
    return isnan(a) || isnan(b) ? a + b : hypot(a, b);
}

/* Then whatever underflowed on the way to it was too small to matter. */
ALWAYS_INLINE bool is_safe_square(double sum)
{
    return sum >= TALLY_SMALL * TALLY_SMALL && sum <= TALLY_LARGE * TALLY_LARGE;
}

ALWAYS_INLINE double square_of(number x, bool has_im)
{
    return has_im ? x.re * x.re + x.im * x.im : x.re * x.re;
}

ALWAYS_INLINE double magnitude_of(number x, bool has_im)
{
    if (!has_im)
        return fabs(x.re);
    const double square = square_of(x, true);
    return is_safe_square(square) ? sqrt(square) : length_of(x.re, x.im);
}

/* In several chains, so that an addition need not wait for the one before. */
ALWAYS_INLINE double sum_of_run(const double terms[RUN_LENGTH])
{
    double a = terms[0], b = terms[1], c = terms[2], d = terms[3];
    for (int k = 4; k < RUN_LENGTH; k += 4) {
        a += terms[k];
        b += terms[k + 1];
        c += terms[k + 2];
        d += terms[k + 3];
    }
    return (a + c) + (b + d);
}

ALWAYS_INLINE void tally_square(tally *t, double value)
{
    const double size = fabs(value);
    if (size > TALLY_LARGE)
        t->large += (size * (1 / TALLY_SCALE)) * (size * (1 / TALLY_SCALE));
    else if (size < TALLY_SMALL)
        t->small += (size * TALLY_SCALE) * (size * TALLY_SCALE);
    else
        t->value.re += size * size;
}

ALWAYS_INLINE void tally_squares(tally *t, const run_values *x, bool has_im)
{
    double squares[RUN_LENGTH];
    FOR_EACH_IN_RUN (k)
        squares[k] = square_of(value_in(x, k, has_im), has_im);
    const double sum = sum_of_run(squares);
    if (is_safe_square(sum)) {
        t->value.re += sum;
        return;
    }
    FOR_EACH_IN_RUN (k) {
        tally_square(t, x->re[k]);
        if (has_im)
            tally_square(t, x->im[k]);
    }
}

ALWAYS_INLINE void tally_magnitudes(tally *t, column_measure measure, const run_values *x, bool has_im)
{
    double sizes[RUN_LENGTH];
    FOR_EACH_IN_RUN (k)
        sizes[k] = magnitude_of(value_in(x, k, has_im), has_im);
    if (measure == SUM) {
        t->value.re += sum_of_run(sizes);
        return;
    }
    FOR_EACH_IN_RUN (k)
        t->value.re = larger(t->value.re, sizes[k]);
}

ALWAYS_INLINE void tally_total(tally *t, const measurement *m, run r, run_values *x, bool has_im)
{
    if (m->measure == PRODUCTS) {
        run_values y;
        load_run(&m->other, r, &y, has_im);
        FOR_EACH_IN_RUN (k)
            set_value(x, k, times(make_number(x->re[k], has_im ? -x->im[k] : 0), value_in(&y, k, has_im)), has_im);
    }
    t->value = plus(t->value, make_number(sum_of_run(x->re), has_im ? sum_of_run(x->im) : 0));
}

/* Of the rows first, first + step, ... of column j, below `end`. */
ALWAYS_INLINE tally tally_of_rows(const measurement *m, int64_t j, int64_t first, int step, int64_t end, bool has_im)
{
    tally t = {{0, 0}, 0, 0};
    for (int64_t i = first; i < end; i += (int64_t)step * RUN_LENGTH) {
        const run r = run_from(i, j, step, end);
        run_values x;
        load_run(&m->tile, r, &x, has_im);
        if (m->measure == EUCLIDEAN)
            tally_squares(&t, &x, has_im);
        else if (m->measure == LARGEST || m->measure == SUM)
            tally_magnitudes(&t, m->measure, &x, has_im);
        else
            tally_total(&t, m, r, &x, has_im);
    }
    return t;
}

HOST_AND_GPU tally merged(column_measure measure, tally a, tally b)
{
    const tally both = {measure == LARGEST ? make_number(larger(a.value.re, b.value.re), 0) : plus(a.value, b.value),
                        a.small + b.small, a.large + b.large};
    return both;
}

HOST_AND_GPU void extend_total(const measurement *m, int64_t j, tally t)
{
    const element_format format = (element_format)m->totals.type;
    const tally before = {m->replaces ? make_number(0, 0) : load_as(format, m->totals.data, j), 0, 0};
    if (m->measure == EUCLIDEAN) {
        tally_square(&t, before.value.re);
        t.value.re = length_of(length_of(sqrt(t.large) * TALLY_SCALE, sqrt(t.value.re)), sqrt(t.small) / TALLY_SCALE);
    } else {
        t = merged(m->measure, before, t);
    }
    store_as(format, m->totals.data, j, t.value);
}

/* task_measure within a running job, wherever that is. */
void measure_operand(const job *j, column_measure measure, operand A, operand totals);
/* A GPU cuts tall columns into so many parts, and needs room for their tallies if there are several. */
C_LINKAGE int parts_of_a_column(const measurement *m);
C_LINKAGE void launch_measurement(const measurement *m, int parts, tally *of_parts, void *stream);

#endif

/* The largest magnitude in a column, the sum of its magnitudes, or its Euclidean length. NaN always wins. */
#ifndef CODELETS_ELEMENTS_MEASURE_H
#define CODELETS_ELEMENTS_MEASURE_H

#include "codelets/elements/element.h"

#include <math.h>

typedef enum { LARGEST, SUM, EUCLIDEAN } column_measure;

/* Squares are summed in three ranges, as Blue proposed, so that none overflows or underflows. */
typedef struct {
    double small, middle, large;
} tally;

#define TALLY_SMALL 0x1p-480
#define TALLY_LARGE 0x1p480
#define TALLY_SCALE 0x1p600

HOST_AND_GPU double combined(column_measure measure, double a, double b)
{
    if (measure == SUM || isnan(a) || isnan(b))
        return a + b;
    return measure == LARGEST ? fmax(a, b) : hypot(a, b);
}

HOST_AND_GPU void tally_square(tally *t, double value)
{
    const double size = fabs(value);
    if (size > TALLY_LARGE)
        t->large += (size * (1 / TALLY_SCALE)) * (size * (1 / TALLY_SCALE));
    else if (size < TALLY_SMALL)
        t->small += (size * TALLY_SCALE) * (size * TALLY_SCALE);
    else
        t->middle += size * size;
}

/* Of the rows first, first + step, ... of column j. */
HOST_AND_GPU double measure_rows(column_measure measure, const operand *A, int64_t j, int64_t first, int64_t step)
{
    tally t = {0, 0, 0};
    for (int64_t i = first; i < A->rows; i += step) {
        number value = make_number(1, 0);
        if (!on_unit_diagonal(&A->seen, i, j))
            value = in_band(&A->seen, i, j) ? load(A, i, j) : make_number(0, 0);
        if (measure == EUCLIDEAN) {
            tally_square(&t, value.re);
            tally_square(&t, value.im);
        } else {
            const double size = is_complex(A->type) ? combined(EUCLIDEAN, value.re, value.im) : fabs(value.re);
            t.middle = combined(measure, t.middle, size);
        }
    }
    if (measure != EUCLIDEAN)
        return t.middle;
    return combined(EUCLIDEAN, combined(EUCLIDEAN, sqrt(t.large) * TALLY_SCALE, sqrt(t.middle)),
                    sqrt(t.small) / TALLY_SCALE);
}

C_LINKAGE void launch_measure(column_measure measure, const operand *A, double *totals, void *stream);

#endif

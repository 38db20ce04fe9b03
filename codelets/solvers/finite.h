/* Looks for NaN and infinities in a column. */
#ifndef CODELETS_SOLVERS_FINITE_H
#define CODELETS_SOLVERS_FINITE_H

#include "codelets/elements/element.h"

#include <math.h>

/* Of the rows first, first + step, ... */
HOST_AND_GPU bool are_finite(const operand *x, int first, int step)
{
    for (int64_t i = first; i < x->rows; i += step) {
        const number value = load(x, i, 0);
        if (!isfinite(value.re) || !isfinite(value.im))
            return false;
    }
    return true;
}

/* Within a running job, wherever that is. It sets the info. */
void check_finite(const job *j, operand x);
C_LINKAGE void launch_finite_check(const operand *x, int *info, void *stream);

#endif

/* The vendors' factorizations let a pivot that is NaN or infinite pass, so their diagonal is checked after them. */
#ifndef CODELETS_SOLVERS_POTRF_H
#define CODELETS_SOLVERS_POTRF_H

#include "codelets/elements/element.h"

#include <math.h>

/* The first column, counted from 1, that failed among first, first + step, ... given the vendor's info; or 0. */
HOST_AND_GPU int first_failure(const operand *L, int vendor_info, int first, int step)
{
    for (int j = first; j < (vendor_info > 0 ? vendor_info - 1 : L->rows); j += step) {
        const double pivot = load(L, j, j).re;
        if (!(pivot > 0) || isinf(pivot))
            return j + 1;
    }
    return vendor_info > 0 ? vendor_info : 0;
}

C_LINKAGE void launch_pivot_check(const operand *L, const int *vendor_info, int *info, void *stream);

#endif

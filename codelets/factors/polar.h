/* A number as its sign and the logarithm of its magnitude, neither of which overflows. */
#ifndef CODELETS_FACTORS_POLAR_H
#define CODELETS_FACTORS_POLAR_H

#include "codelets/elements/element.h"

#include <math.h>

HOST_AND_GPU double larger_part(number x)
{
    return fabs(x.re) < fabs(x.im) ? fabs(x.im) : fabs(x.re);
}

HOST_AND_GPU double log_magnitude_of(number x)
{
    const double scale = larger_part(x);
    return log(scale) + (scale == 0 ? 0 : log(hypot(x.re / scale, x.im / scale)));
}

/* Of modulus 1, but 0 for 0. */
HOST_AND_GPU number sign_of(number x)
{
    const double scale = larger_part(x);
    if (scale == 0)
        return make_number(0, 0);
    const double re = x.re / scale, im = x.im / scale, length = hypot(re, im);
    return make_number(re / length, im / length);
}

#endif

/* Brings a matrix to a norm near 1 by a power of two, and its eigenvalues back. */
#ifndef CODELETS_EIGEN_SCALING_H
#define CODELETS_EIGEN_SCALING_H

#include "codelets/elements/element.h"

#include <float.h>
#include <math.h>

#define EIGENVALUES_OVERFLOW "the eigenvalues overflow"

typedef struct {
    operand A;             /* as stored */
    const double *largest; /* of the magnitudes that the matrix came with */
    double limit;          /* of what is restored, or 0 on the way there */
    double least_coupling; /* on the way there, smaller elements off the diagonal become zeros */
    bool is_negated;       /* on the way back, and then raised to 0 */
    int *info;
} rescaling;

/* In the rows first, first + step, ... A matrix that is not finite becomes zeros, and its eigenvalues NaN. */
HOST_AND_GPU void rescale_column(const rescaling *r, int64_t col, int first, int step)
{
    const bool is_finite = isfinite(*r->largest), restores = r->limit > 0;
    const int exponent = is_finite && *r->largest > 0 ? (restores ? 1 : -1) * ilogb(*r->largest) : 0;
    const double half = ldexp(1.0, exponent / 2), rest = ldexp(1.0, exponent - exponent / 2);
    const bool stays = is_finite && exponent == 0 && r->least_coupling == 0 && !r->is_negated;
    const int64_t end = stays ? 0 : min64(r->A.rows, col - r->A.seen.lowest + 1);
    for (int64_t i = max64(0, col - r->A.seen.highest) + first; i < end; i += step) {
        const number stored = load(&r->A, i, col);
        const number old = r->is_negated ? make_number(stored.re >= 0 ? 0 : -stored.re, 0) : stored;
        const number scaled = is_finite ? make_number(old.re * half * rest, old.im * half * rest)
                                        : make_number(restores ? (double)NAN : 0, 0);
        const bool is_dropped = i != col && fabs(scaled.re) + fabs(scaled.im) < r->least_coupling;
        store_as((element_format)r->A.type, r->A.data, offset_in(&r->A, i, col),
                 is_dropped ? make_number(0, 0) : scaled);
        if (restores && !(fabs(scaled.re) <= r->limit && fabs(scaled.im) <= r->limit))
            *r->info = 1;
    }
}

static inline double largest_of_type(tg_type type)
{
    const double largest_half = 65504, largest_bfloat16 = 0x1.fep127;
    if (type == TG_HALF || type == TG_BFLOAT16)
        return type == TG_HALF ? largest_half : largest_bfloat16;
    return is_single(type) ? (double)FLT_MAX : DBL_MAX;
}

/* Within a running job, wherever that is, and with its info. */
void rescale(const job *j, rescaling r);
C_LINKAGE void launch_rescaling(const rescaling *r, void *stream);

#endif

/* Single elements of any type, as pairs of doubles, for code that is shared by CPU and GPU bodies. */
#ifndef CODELETS_ELEMENTS_ELEMENT_H
#define CODELETS_ELEMENTS_ELEMENT_H

#include "runtime/job.h"

typedef struct {
    double re, im;
} number;

HOST_AND_GPU number make_number(double re, double im)
{
    const number made = {re, im};
    return made;
}

HOST_AND_GPU number load_at(const operand *A, int64_t at)
{
    const float *singles = (const float *)A->data;
    const double *doubles = (const double *)A->data;
    switch (A->type) {
    case TG_FLOAT:
        return make_number((double)singles[at], 0);
    case TG_DOUBLE:
        return make_number(doubles[at], 0);
    case TG_COMPLEX_FLOAT:
        return make_number((double)singles[2 * at], (double)singles[2 * at + 1]);
    case TG_INT32:
        return make_number(((const int32_t *)A->data)[at], 0);
    case TG_INT64:
        return make_number((double)((const int64_t *)A->data)[at], 0);
    default:
        return make_number(doubles[2 * at], doubles[2 * at + 1]);
    }
}

HOST_AND_GPU void store_at(const operand *A, int64_t at, number value)
{
    float *singles = (float *)A->data;
    double *doubles = (double *)A->data;
    switch (A->type) {
    case TG_FLOAT:
        singles[at] = (float)value.re;
        break;
    case TG_DOUBLE:
        doubles[at] = value.re;
        break;
    case TG_COMPLEX_FLOAT:
        singles[2 * at] = (float)value.re;
        singles[2 * at + 1] = (float)value.im;
        break;
    case TG_INT32:
        ((int32_t *)A->data)[at] = value.re >= INT32_MAX  ? INT32_MAX
                                   : value.re > INT32_MIN ? (int32_t)value.re
                                                          : INT32_MIN;
        break;
    case TG_INT64:
        ((int64_t *)A->data)[at] = value.re >= 0x1p63 ? INT64_MAX : value.re > -0x1p63 ? (int64_t)value.re : INT64_MIN;
        break;
    default:
        doubles[2 * at] = value.re;
        doubles[2 * at + 1] = value.im;
    }
}

HOST_AND_GPU bool in_band(const look *seen, int64_t i, int64_t j)
{
    return j - i >= seen->lowest && j - i <= seen->highest;
}

HOST_AND_GPU bool on_unit_diagonal(const look *seen, int64_t i, int64_t j)
{
    return seen->unit && j - i == seen->diagonal;
}

/* Element (i, j) as seen, which must be a stored one. */
HOST_AND_GPU number load(const operand *A, int64_t i, int64_t j)
{
    const number value = load_at(A, A->seen.transposed ? i * A->ld + j : j * A->ld + i);
    return A->seen.conjugated ? make_number(value.re, -value.im) : value;
}

HOST_AND_GPU void store(const operand *A, int64_t i, int64_t j, number value)
{
    store_at(A, A->seen.transposed ? i * A->ld + j : j * A->ld + i,
             A->seen.conjugated ? make_number(value.re, -value.im) : value);
}

#endif

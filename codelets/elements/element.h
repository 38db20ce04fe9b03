/* Single elements of any type, as pairs of doubles, for code that is shared by CPU and GPU bodies. */
#ifndef CODELETS_ELEMENTS_ELEMENT_H
#define CODELETS_ELEMENTS_ELEMENT_H

#include "codelets/elements/narrow.h"
#include "runtime/job.h"

typedef struct {
    double re, im;
} number;

ALWAYS_INLINE number make_number(double re, double im)
{
    const number made = {re, im};
    return made;
}

/* How an element is loaded and stored: as a tg_type or, to be copied exactly, as bits that ride in a real part. */
typedef int element_format;
enum { BITS_16 = -2, BITS_32 = -4, BITS_64 = -8 };

/* A GPU loads a complex number whole. On the host it is aligned like its parts. */
#ifdef __CUDACC__
typedef float2 two_floats;
typedef double2 two_doubles;
typedef uint64_t eight_bytes;
#else
typedef struct {
    float x, y;
} two_floats;
typedef struct {
    double x, y;
} two_doubles;
typedef uint64_t eight_bytes __attribute__((aligned(4)));
#endif

ALWAYS_INLINE number load_as(element_format format, const void *data, int64_t at)
{
    switch (format) {
    case BITS_16:
        return make_number(double_of_bits(((const uint16_t *)data)[at]), 0);
    case BITS_32:
        return make_number(double_of_bits(((const uint32_t *)data)[at]), 0);
    case BITS_64:
        return make_number(double_of_bits(((const eight_bytes *)data)[at]), 0);
    case TG_FLOAT:
        return make_number((double)((const float *)data)[at], 0);
    case TG_DOUBLE:
        return make_number(((const double *)data)[at], 0);
    case TG_HALF:
        return make_number(widened(((const uint16_t *)data)[at], HALF_FRACTION), 0);
    case TG_BFLOAT16:
        return make_number(widened(((const uint16_t *)data)[at], BFLOAT16_FRACTION), 0);
    case TG_INT32:
        return make_number(((const int32_t *)data)[at], 0);
    case TG_INT64:
        return make_number((double)((const int64_t *)data)[at], 0);
    case TG_COMPLEX_FLOAT: {
        const two_floats parts = ((const two_floats *)data)[at];
        return make_number((double)parts.x, (double)parts.y);
    }
    default: {
        const two_doubles parts = ((const two_doubles *)data)[at];
        return make_number(parts.x, parts.y);
    }
    }
}

ALWAYS_INLINE void store_as(element_format format, void *data, int64_t at, number value)
{
    const double re = value.re;
    switch (format) {
    case BITS_16:
        ((uint16_t *)data)[at] = (uint16_t)bits_of_double(re);
        break;
    case BITS_32:
        ((uint32_t *)data)[at] = (uint32_t)bits_of_double(re);
        break;
    case BITS_64:
        ((eight_bytes *)data)[at] = bits_of_double(re);
        break;
    case TG_FLOAT:
        ((float *)data)[at] = (float)re;
        break;
    case TG_DOUBLE:
        ((double *)data)[at] = re;
        break;
    case TG_HALF:
        ((uint16_t *)data)[at] = narrowed(re, HALF_FRACTION);
        break;
    case TG_BFLOAT16:
        ((uint16_t *)data)[at] = narrowed(re, BFLOAT16_FRACTION);
        break;
    case TG_INT32:
        ((int32_t *)data)[at] = re >= INT32_MAX ? INT32_MAX : re > INT32_MIN ? (int32_t)re : INT32_MIN;
        break;
    case TG_INT64:
        ((int64_t *)data)[at] = re >= 0x1p63 ? INT64_MAX : re > -0x1p63 ? (int64_t)re : INT64_MIN;
        break;
    case TG_COMPLEX_FLOAT: {
        const two_floats parts = {(float)re, (float)value.im};
        ((two_floats *)data)[at] = parts;
        break;
    }
    default: {
        const two_doubles parts = {re, value.im};
        ((two_doubles *)data)[at] = parts;
    }
    }
}

/* A complex double is a number already. */
static inline element_format exact_format(tg_type type)
{
    return type == TG_COMPLEX_DOUBLE ? (element_format)type : -(element_format)type_size(type);
}

/* What a 1 of that type is loaded as, in its exact format. */
static inline number exact_one(tg_type type)
{
    union {
        two_floats complex_float;
        eight_bytes bits;
    } const pair = {{1, 0}};
    const uint64_t ones[] = {0x3f800000, bits_of_double(1), pair.bits, bits_of_double(1), 0x3c00, 0x3f80, 1, 1};
    return make_number(double_of_bits(ones[type]), 0);
}

static inline bool is_complex_format(element_format format)
{
    return format >= 0 && is_complex((tg_type)format);
}

static inline int64_t format_size(element_format format)
{
    return format < 0 ? -format : type_size((tg_type)format);
}

ALWAYS_INLINE number plus(number a, number b)
{
    return make_number(a.re + b.re, a.im + b.im);
}

ALWAYS_INLINE number times(number factor, number value)
{
    /* A real factor must not turn an infinite part into NaN. */
    if (factor.im == 0)
        return make_number(factor.re * value.re, factor.re * value.im);
    return make_number(factor.re * value.re - factor.im * value.im, factor.re * value.im + factor.im * value.re);
}

HOST_AND_GPU bool in_band(const look *seen, int64_t i, int64_t j)
{
    return j - i >= seen->lowest && j - i <= seen->highest;
}

HOST_AND_GPU bool on_unit_diagonal(const look *seen, int64_t i, int64_t j)
{
    return seen->unit && j - i == seen->diagonal;
}

HOST_AND_GPU int64_t offset_in(const operand *A, int64_t i, int64_t j)
{
    return A->seen.transposed ? i * A->ld + j : j * A->ld + i;
}

/* Element (i, j) as seen, which must be a stored one. */
HOST_AND_GPU number load(const operand *A, int64_t i, int64_t j)
{
    const number value = load_as((element_format)A->type, A->data, offset_in(A, i, j));
    return A->seen.conjugated ? make_number(value.re, -value.im) : value;
}

#endif

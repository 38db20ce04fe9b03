/* Half and bfloat16, which differ only in how many of their bits are the fraction's. */
#ifndef CODELETS_ELEMENTS_NARROW_H
#define CODELETS_ELEMENTS_NARROW_H

#include "runtime/types.h"

#include <string.h>

enum { HALF_FRACTION = 10, BFLOAT16_FRACTION = 7, DOUBLE_FRACTION = 52, DOUBLE_BIAS = 1023 };

ALWAYS_INLINE uint64_t bits_of_double(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

ALWAYS_INLINE double double_of_bits(uint64_t bits)
{
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ALWAYS_INLINE int narrow_bias(int fraction)
{
    return (1 << (14 - fraction)) - 1;
}

ALWAYS_INLINE int narrow_infinity(int fraction)
{
    return 0x7fff >> fraction << fraction;
}

ALWAYS_INLINE double widened(uint16_t narrow, int fraction)
{
    const int size = narrow & 0x7fff, rebias = DOUBLE_BIAS - narrow_bias(fraction);
    const int added_exponent = size >= narrow_infinity(fraction) ? 2 * rebias : rebias;
    const double least = double_of_bits((uint64_t)(rebias + 1 - fraction) << DOUBLE_FRACTION);
    const uint64_t normal =
        ((uint64_t)size << (DOUBLE_FRACTION - fraction)) + ((uint64_t)added_exponent << DOUBLE_FRACTION);
    const uint64_t sign = (uint64_t)(narrow & 0x8000) << 48;
    return double_of_bits(sign | (size >> fraction ? normal : bits_of_double(size * least)));
}

/* To nearest, and ties to even, in one step: going through float would round twice. */
ALWAYS_INLINE uint16_t narrowed(double value, int fraction)
{
    const uint64_t bits = bits_of_double(value), one = (uint64_t)1 << DOUBLE_FRACTION;
    const int infinity = narrow_infinity(fraction), sign = (int)(bits >> 48) & 0x8000;
    const int binade = (int)(bits >> DOUBLE_FRACTION & 0x7ff) - DOUBLE_BIAS + narrow_bias(fraction) - 1;
    const int dropped = DOUBLE_FRACTION - fraction + clamped(-binade, 0, fraction + 2);
    const uint64_t significand = one | (bits & (one - 1));
    const uint64_t nudge = ((uint64_t)1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
    /* The leading one, and a carry, count into the exponent. */
    const int size = ((binade > 0 ? binade : 0) << fraction) + (int)((significand + nudge) >> dropped);
    return (uint16_t)(sign | (value != value ? infinity | 1 << (fraction - 1) : clamped(size, 0, infinity)));
}

#endif

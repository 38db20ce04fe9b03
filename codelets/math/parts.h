/* A float as three bfloat16 parts: high + middle / 2^8 + low / 2^16, exactly. The factors keep the smaller parts from
 * underflowing. */
#ifndef CODELETS_MATH_PARTS_H
#define CODELETS_MATH_PARTS_H

#include "runtime/types.h"

#include <math.h>
#include <string.h>

enum { PARTS_OF_A_FLOAT = 3, PART_FACTOR = 256 };

/* The lower half of each one's bits is zero. */
typedef struct {
    float high, middle, low;
} float_parts;

ALWAYS_INLINE uint32_t bits_of_float(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

ALWAYS_INLINE float nearest_bfloat16(float value)
{
    const uint32_t bits = (bits_of_float(value) + 0x8000) & 0xffff0000;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Outside this range a part would be denormal or infinite. */
ALWAYS_INLINE bool has_parts(float value)
{
    const uint32_t size = bits_of_float(fabsf(value)), least = bits_of_float(0x1p-111F);
    return size == 0 || size - least < bits_of_float(0x1.ffp127F) - least;
}

/* A value that has none gets NaN, which marks every sum that it enters. */
ALWAYS_INLINE float_parts parts_of(float value)
{
    const float high = nearest_bfloat16(value), rest = (value - high) * PART_FACTOR, middle = nearest_bfloat16(rest);
    const float_parts parts = {has_parts(value) ? high : NAN, middle, (rest - middle) * PART_FACTOR};
    return parts;
}

#endif

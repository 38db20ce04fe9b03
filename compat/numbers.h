/* The caller's integers and numbers, whose types are known only at run time. */
#ifndef COMPAT_NUMBERS_H
#define COMPAT_NUMBERS_H

#include <tegula.h>

static inline int64_t integer_at(tg_type type, const void *array, int64_t index)
{
    return type == TG_INT64 ? ((const int64_t *)array)[index] : ((const int32_t *)array)[index];
}

static inline void set_integer(tg_type type, void *address, int64_t value)
{
    if (type == TG_INT64)
        *(int64_t *)address = value;
    else
        *(int32_t *)address = (int32_t)value;
}

static inline tg_scalar number_at(tg_type type, const void *array, int64_t index)
{
    switch (type) {
    case TG_FLOAT:
        return ((const float *)array)[index];
    case TG_DOUBLE:
        return ((const double *)array)[index];
    case TG_COMPLEX_FLOAT:
        return ((const float _Complex *)array)[index];
    case TG_COMPLEX_DOUBLE:
        return ((const double _Complex *)array)[index];
    default:
        return (double)integer_at(type, array, index);
    }
}

static inline size_t bytes_of(tg_type type)
{
    return type == TG_COMPLEX_DOUBLE ? 16 : type == TG_FLOAT || type == TG_INT32 ? 4 : 8;
}

static inline int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif

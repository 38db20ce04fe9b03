#include "tools/tegula/types.h"

#include <float.h>

static const number_type types[] = {
    [TG_FLOAT] = {TG_FLOAT, "s", "float", false, false, FLT_EPSILON, FLT_MIN, FLT_MAX, FLT_DECIMAL_DIG},
    [TG_DOUBLE] = {TG_DOUBLE, "d", "double", false, true, DBL_EPSILON, DBL_MIN, DBL_MAX, DBL_DECIMAL_DIG},
    [TG_COMPLEX_FLOAT] = {TG_COMPLEX_FLOAT, "c", "complex float", true, false, FLT_EPSILON, FLT_MIN, FLT_MAX,
                          FLT_DECIMAL_DIG},
    [TG_COMPLEX_DOUBLE] = {TG_COMPLEX_DOUBLE, "z", "complex double", true, true, DBL_EPSILON, DBL_MIN, DBL_MAX,
                           DBL_DECIMAL_DIG},
};

const number_type *type_at(int index)
{
    return &types[index];
}

const char *type_letter(int index)
{
    return (size_t)index < sizeof types / sizeof *types ? types[index].letter : NULL;
}

const number_type *type_with(bool is_complex, bool is_double)
{
    if (is_complex)
        return &types[is_double ? TG_COMPLEX_DOUBLE : TG_COMPLEX_FLOAT];
    return &types[is_double ? TG_DOUBLE : TG_FLOAT];
}

const number_type *asked_type(const arguments *given, int type_flag)
{
    return given->values[type_flag] ? type_at(given->choices[type_flag]) : NULL;
}

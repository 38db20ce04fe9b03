/* What a type tag means, and small integer helpers. */
#ifndef RUNTIME_TYPES_H
#define RUNTIME_TYPES_H

#include "tegula.h"

#include <float.h>

#ifdef __CUDACC__
#define HOST_AND_GPU static inline __host__ __device__
#define C_LINKAGE extern "C"
#else
#define HOST_AND_GPU static inline
#define C_LINKAGE
#endif

/* For a function whose constant arguments must fold, or whose arrays must stay in registers. */
#define ALWAYS_INLINE HOST_AND_GPU __attribute__((always_inline))

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

HOST_AND_GPU int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

HOST_AND_GPU int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

HOST_AND_GPU int clamped(int value, int least, int most)
{
    const int raised = value > least ? value : least;
    return raised < most ? raised : most;
}

HOST_AND_GPU int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline bool is_type(tg_type type)
{
    return (unsigned)type <= TG_INT64;
}

static inline bool is_blas_type(tg_type type)
{
    return (unsigned)type <= TG_COMPLEX_DOUBLE;
}

HOST_AND_GPU bool is_complex(tg_type type)
{
    return type == TG_COMPLEX_FLOAT || type == TG_COMPLEX_DOUBLE;
}

HOST_AND_GPU bool is_integer(tg_type type)
{
    return type == TG_INT32 || type == TG_INT64;
}

static inline bool is_single(tg_type type)
{
    return type == TG_FLOAT || type == TG_COMPLEX_FLOAT;
}

/* Sums of half and bfloat16 are floats, and so is a copy of them that BLAS can take. */
static inline tg_type widened_type(tg_type type)
{
    return is_blas_type(type) ? type : TG_FLOAT;
}

/* The distance from 1 to the next number. */
static inline double epsilon_of(tg_type type)
{
    return is_single(type)       ? (double)FLT_EPSILON
           : type == TG_HALF     ? 0x1p-10
           : type == TG_BFLOAT16 ? 0x1p-7
                                 : DBL_EPSILON;
}

static inline int64_t type_size(tg_type type)
{
    static const int64_t sizes[] = {4, 8, 8, 16, 2, 2, 4, 8};
    return sizes[type];
}

static inline const char *type_name(tg_type type)
{
    static const char *const names[] = {"float", "double",   "complex float", "complex double",
                                        "half",  "bfloat16", "int32",         "int64"};
    return names[type];
}

#endif

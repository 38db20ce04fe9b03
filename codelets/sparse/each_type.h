/* Includes the file LOOPS once for each of the four types, as NUMBER. Its names are to go through TYPED, and FOR_TYPE
 * then picks among them. No include guard, on purpose. */
#include "codelets/elements/element.h"

#include <complex.h>

#define FOR_TYPE(type, name) \
    ((type) == TG_FLOAT ? name##_s : (type) == TG_DOUBLE ? name##_d : (type) == TG_COMPLEX_FLOAT ? name##_c : name##_z)

/* Of the vectors that real loops work on. */
enum { VECTOR_BYTES = 32 };

#define IS_REAL 1
#define SCALAR(value) ((NUMBER)(value).re)

#define NUMBER float
#define TYPED(name) name##_s
#include LOOPS
#undef NUMBER
#undef TYPED

#define NUMBER double
#define TYPED(name) name##_d
#include LOOPS
#undef NUMBER
#undef TYPED

#undef IS_REAL
#undef SCALAR
#define IS_REAL 0
#define SCALAR(value) ((NUMBER)CMPLX((value).re, (value).im))

#define NUMBER float complex
#define TYPED(name) name##_c
#include LOOPS
#undef NUMBER
#undef TYPED

#define NUMBER double complex
#define TYPED(name) name##_z
#include LOOPS
#undef NUMBER
#undef TYPED

/* The sums among which a product deals the tiles of its inner size, in turn. They are added up in a fixed order. */
#ifndef ALGORITHMS_BLAS_PARTIAL_SUMS_H
#define ALGORITHMS_BLAS_PARTIAL_SUMS_H

#include "runtime/call.h"

typedef struct {
    tiles result;
    tg_scalar beta;
    int64_t count;
    tiles *sums; /* NULL when the result is the only one */
} partial_sums;

/* Where step k adds its products, after multiplying by the factor. Steps of one round run side by side. */
typedef struct {
    tiles sum;
    tg_scalar factor;
    int64_t round;
} term;

/* For C = beta C plus so many steps. A C of half or bfloat16 gets sums in float, unless there is only one step. */
partial_sums begin_sums(call *c, int64_t count, int64_t steps, tg_scalar beta, tiles C);
term term_of(const call *c, partial_sums s, int64_t k);
void end_sums(call *c, partial_sums s);

#endif

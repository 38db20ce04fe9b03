/* Products of half or bfloat16 on a core, which BLAS does not have. */
#ifndef CODELETS_MATH_WIDENED_PRODUCT_H
#define CODELETS_MATH_WIDENED_PRODUCT_H

#include "codelets/leaf.h"

/* C has the type of A and B, or float. The sums are floats, and are rounded once. */
void multiply_widened(job *j, tg_scalar alpha, operand A, operand B, tg_scalar beta, operand C);

#endif

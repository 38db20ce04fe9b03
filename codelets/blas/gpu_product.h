/* One product on a GPU, in the configuration that the heuristics pick. */
#ifndef CODELETS_BLAS_GPU_PRODUCT_H
#define CODELETS_BLAS_GPU_PRODUCT_H

#include "codelets/leaf.h"

/* A and B are BLAS inputs of one type. For half and bfloat16, C has that type or float, and the scalars and the sums
 * are floats. */
void gpu_product(const job *j, bool in_tf32, scalar alpha, operand A, operand B, scalar beta, operand C);
/* C = alpha A B + beta addend, which is laid out and aligned like C. False, with nothing done, without a kernel. */
bool gpu_product_plus(const job *j, scalar alpha, operand A, operand B, scalar beta, const void *addend, operand C);

#endif

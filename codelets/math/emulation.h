/* Products of floats, real or complex, from their bfloat16 parts on a GPU's matrix units. */
#ifndef CODELETS_MATH_EMULATION_H
#define CODELETS_MATH_EMULATION_H

#include "codelets/leaf.h"

/* Whether the job's math moves a product of floats with a result of m x n there, in TF32 or in parts. The job runs on a
 * GPU. */
bool takes_matrix_units(const job *j, tg_type type, int m, int n, int k);
/* Like multiply. Returns false, having done nothing, when the GPU has no room. */
bool multiply_emulated(job *j, scalar alpha, operand A, operand B, scalar beta, operand C);

#endif
